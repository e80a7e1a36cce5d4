// The numbers of Linux that `fs`, `os` and `constants` offer.
function load({ Object }, require, native) {
  // The only two that differ between the targets.
  const [O_DIRECTORY, O_NOFOLLOW] = native.architecture() === 'x64' ? [0o200000, 0o400000] : [0o40000, 0o100000];
  const fs = {
    __proto__: null,
    O_RDONLY: 0,
    O_WRONLY: 1,
    O_RDWR: 2,
    O_CREAT: 0o100,
    O_EXCL: 0o200,
    O_NOCTTY: 0o400,
    O_TRUNC: 0o1000,
    O_APPEND: 0o2000,
    O_NONBLOCK: 0o4000,
    O_DSYNC: 0o10000,
    O_SYNC: 0o4010000,
    O_DIRECTORY,
    O_NOFOLLOW,
    S_IFMT: 0o170000,
    S_IFREG: 0o100000,
    S_IFDIR: 0o40000,
    S_IFCHR: 0o20000,
    S_IFBLK: 0o60000,
    S_IFIFO: 0o10000,
    S_IFLNK: 0o120000,
    S_IFSOCK: 0o140000,
    S_IRWXU: 0o700,
    S_IRUSR: 0o400,
    S_IWUSR: 0o200,
    S_IXUSR: 0o100,
    S_IRWXG: 0o70,
    S_IRGRP: 0o40,
    S_IWGRP: 0o20,
    S_IXGRP: 0o10,
    S_IRWXO: 7,
    S_IROTH: 4,
    S_IWOTH: 2,
    S_IXOTH: 1,
    F_OK: 0,
    R_OK: 4,
    W_OK: 2,
    X_OK: 1,
    COPYFILE_EXCL: 1,
    COPYFILE_FICLONE: 2,
    COPYFILE_FICLONE_FORCE: 4,
  };
  const SIGNALS =
    'HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU ' +
    'URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS';
  const signals = Object.fromEntries(SIGNALS.split(' ').map((name, index) => [`SIG${name}`, index + 1]));
  const errno = Object.fromEntries(native.systemErrors().map(([number, code]) => [code, number]));
  return { fs, os: { errno, signals }, all: { ...errno, ...signals, ...fs } };
}
