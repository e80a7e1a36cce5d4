// `os`. What has no system call of its own is read from `/proc`.
function load({ Number }, require, native) {
  const { unsupported } = require('internal/checks');
  const process = require('process');

  function read(path) {
    const fs = require('fs');
    return fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : '';
  }

  const field = (text, name) =>
    text
      .split('\n')
      .find((line) => line.startsWith(name))
      ?.replace(/^[^:]*:\s*/, '');
  const memory = (name) => Number.parseInt(field(read('/proc/meminfo'), name) ?? 0) * 1024;

  function cpus() {
    const descriptions = read('/proc/cpuinfo').split('\n\n');
    return (read('/proc/stat').match(/^cpu\d.*/gm) ?? []).map((line, index) => {
      const [, user, nice, sys, idle, , irq] = line.split(' ').map((ticks) => ticks * 10),
        text = descriptions[index] ?? '';
      return {
        model: field(text, 'model name') ?? 'unknown',
        speed: Number.parseInt(field(text, 'cpu MHz') ?? 0),
        times: { user, nice, sys, idle, irq },
      };
    });
  }

  function userInfo() {
    const [, , , gid, uid] = native.ids();
    const entry = read('/etc/passwd')
      .split('\n')
      .map((line) => line.split(':'))
      .find((fields) => fields[2] === `${uid}`);
    if (!entry)
      throw native.error(
        'ERR_SYSTEM_ERROR',
        'A system error occurred: uv_os_get_passwd returned ENOENT (no such file or directory)',
      );
    return { __proto__: null, uid, gid, username: entry[0], homedir: entry[5], shell: entry[6] };
  }

  return {
    EOL: '\n',
    devNull: '/dev/null',
    get constants() {
      return require('internal/constants').os;
    },
    arch: () => native.architecture(),
    platform: () => 'linux',
    endianness: () => 'LE',
    type: () => native.systemNames()[0],
    hostname: () => native.systemNames()[1],
    release: () => native.systemNames()[2],
    version: () => native.systemNames()[3],
    machine: () => native.systemNames()[4],
    availableParallelism: () => native.parallelism(),
    tmpdir: () => (process.env.TMPDIR || process.env.TMP || process.env.TEMP || '/tmp').replace(/(?<=.)\/$/, ''),
    homedir: () => process.env.HOME ?? userInfo().homedir,
    totalmem: () => memory('MemTotal'),
    freemem: () => memory('MemAvailable'),
    uptime: () => Number.parseFloat(read('/proc/uptime')) || 0,
    loadavg: () => (read('/proc/loadavg') || '0 0 0').split(' ', 3).map(Number),
    cpus,
    userInfo,
    networkInterfaces: unsupported('os.networkInterfaces'),
  };
}
