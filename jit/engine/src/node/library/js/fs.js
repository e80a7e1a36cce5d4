// `fs`. Every operation is written once, synchronously. Its callback form does the work at once, and reports in a later turn.
function load({ ArrayBuffer, BigInt, Date, Math, Number, Object, Symbol, Uint8Array }, require, native) {
  const { checkFunction, checkInteger, invalidValue } = require('internal/checks');
  const { call, probe, invalidType } = native;
  const newBuffer = (...args) => require('buffer').Buffer.from(...args);

  const [READ, WRITE, BOTH, CREATE, EXCLUSIVE, TRUNCATE, APPEND, SYNCHRONOUS] = [
    0, 1, 2, 0o100, 0o200, 0o1000, 0o2000, 0o4010000,
  ];
  const TYPE_BITS = 0o170000,
    MAX_READ = 2 ** 30;

  function toPath(path, name = 'path') {
    if (path instanceof Uint8Array) path = native.decode(path);
    else if (path?.href && path.protocol) path = require('url').fileURLToPath(path);
    if (typeof path !== 'string') throw invalidType(name, 'of type string or an instance of Buffer or URL', path);
    if (path.includes('\0')) throw invalidValue(name, path, 'must be a string, Uint8Array, or URL without null bytes');
    return path;
  }

  const toFd = (fd) => checkInteger(fd, 'fd', 0, 2 ** 31 - 1);

  function toFlags(flags) {
    if (typeof flags === 'number') return flags;
    const access = flags?.includes?.('+') ? BOTH : WRITE;
    switch (typeof flags === 'string' && flags.replace(/\+$/, '')) {
      case 'r':
        return access & BOTH;
      case 'rs':
      case 'sr':
        return (access & BOTH) | SYNCHRONOUS;
      case 'w':
        return access | CREATE | TRUNCATE;
      case 'wx':
      case 'xw':
        return access | CREATE | TRUNCATE | EXCLUSIVE;
      case 'a':
        return access | CREATE | APPEND;
      case 'ax':
      case 'xa':
        return access | CREATE | APPEND | EXCLUSIVE;
      case 'as':
      case 'sa':
        return access | CREATE | APPEND | SYNCHRONOUS;
      default:
        throw invalidValue('flags', flags);
    }
  }

  function toMode(mode) {
    if (typeof mode !== 'string') return checkInteger(mode, 'mode', 0, 2 ** 32 - 1);
    if (!/^[0-7]+$/.test(mode))
      throw invalidValue('mode', mode, 'must be a 32-bit unsigned integer or an octal string');
    return Number.parseInt(mode, 8);
  }

  function toOptions(options) {
    if (typeof options === 'string') options = { encoding: options };
    else if (options == null || typeof options === 'function') options = {};
    else if (typeof options !== 'object') throw invalidType('options', 'one of type string or object', options);
    const { encoding, signal } = options;
    if (encoding && encoding !== 'buffer' && !native.encodingName(encoding))
      throw invalidValue('encoding', encoding, 'is invalid encoding');
    if (signal?.aborted) throw require('internal/checks').abortError(signal);
    return options;
  }

  function toSeconds(time) {
    if (time instanceof Date) return time.getTime() / 1000;
    if (typeof time === 'string' ? Number.isNaN(+time) : !Number.isFinite(time))
      throw invalidType('time', 'an instance of Date or an Time in seconds', time);
    return +time;
  }

  function toBytes(data, name, encoding) {
    if (typeof data === 'string') return native.encode(data, encoding);
    if (!ArrayBuffer.isView(data))
      throw invalidType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', data);
    return data;
  }

  const toPosition = (position) =>
    typeof position === 'number' || typeof position === 'bigint' ? Number(position) : -1;
  const named = (name, { encoding }) =>
    encoding === 'buffer' ? newBuffer(name) : encoding ? native.decode(native.encode(name), encoding) : name;

  function defineTypeTests(prototype, modeOf) {
    const types = {
      File: 0o100000,
      Directory: 0o40000,
      SymbolicLink: 0o120000,
      BlockDevice: 0o60000,
      CharacterDevice: 0o20000,
      FIFO: 0o10000,
      Socket: 0o140000,
    };
    for (const name of Object.keys(types)) {
      prototype[`is${name}`] = function () {
        return (modeOf(this) & TYPE_BITS) === types[name];
      };
    }
  }

  function Stats(figures) {
    [
      this.dev,
      this.mode,
      this.nlink,
      this.uid,
      this.gid,
      this.rdev,
      this.blksize,
      this.ino,
      this.size,
      this.blocks,
      this.atimeMs,
      this.mtimeMs,
      this.ctimeMs,
      this.birthtimeMs,
    ] = figures;
  }
  defineTypeTests(Stats.prototype, (stats) => Number(stats.mode));
  const TIMES = ['atime', 'mtime', 'ctime', 'birthtime'];
  TIMES.forEach((name) => {
    function set(value) {
      Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
    }
    function get() {
      return (this[name] = new Date(Math.round(Number(this[`${name}Ms`]))));
    }
    Object.defineProperty(Stats.prototype, name, { get, set, enumerable: true, configurable: true });
  });

  function toStats(figures, options) {
    if (!options?.bigint) return new Stats(figures);
    const stats = new Stats(figures.map((figure) => BigInt(Math.floor(figure))));
    TIMES.forEach((name, index) => (stats[`${name}Ns`] = BigInt(Math.round(figures[10 + index] * 1000)) * 1000n));
    return stats;
  }

  function status(name, path, options) {
    const found = options?.throwIfNoEntry === false ? probe(name, toPath(path)) : undefined;
    if (found === 'ENOENT' || found === 'ENOTDIR') return undefined;
    return toStats(typeof found === 'object' ? found : call(name, toPath(path)), options);
  }

  const type = Symbol('type');
  function Dirent(name, mode, parentPath) {
    this.name = name;
    this.parentPath = parentPath;
    Object.defineProperty(this, type, { value: mode });
  }
  defineTypeTests(Dirent.prototype, (entry) => entry[type]);

  const open = (path, flags, mode) => call('open', toPath(path), toFlags(flags ?? READ), toMode(mode ?? 0o666));

  // `file` is a path, a descriptor or a `FileHandle`.
  function withFile(file, flags, mode, action) {
    if (typeof file === 'number' || typeof file?.fd === 'number') return action(toFd(file.fd ?? file));
    const fd = open(file, flags, mode);
    try {
      return action(fd);
    } finally {
      call('close', fd);
    }
  }

  const fileWriter = (usualFlag) => (file, data, options) => {
    const { encoding, flag, mode } = toOptions(options),
      bytes = toBytes(data, 'data', encoding);
    withFile(file, flag ?? usualFlag, mode, (fd) => call('write', fd, bytes, -1));
  };

  // The part of a buffer that `(offset, length, position)`, or an object of those, selects.
  function select(buffer, offset, length, position) {
    if (!ArrayBuffer.isView(buffer))
      throw invalidType('buffer', 'an instance of Buffer, TypedArray, or DataView', buffer);
    if (typeof offset === 'object' && offset !== null) ({ offset, length, position } = offset);
    offset = checkInteger(offset ?? 0, 'offset', 0, buffer.byteLength);
    length = checkInteger(length ?? buffer.byteLength - offset, 'length', 0, buffer.byteLength - offset);
    return { bytes: new Uint8Array(buffer.buffer, buffer.byteOffset + offset, length), position: toPosition(position) };
  }

  function makeFolders(path, mode) {
    const failure = probe('mkdir', path, mode);
    if (failure === undefined) return path;
    if (failure === 'EEXIST' && status('stat', path).isDirectory()) return undefined;
    const parent = require('path').dirname(path);
    if (failure !== 'ENOENT' || parent === path) return call('mkdir', path, mode);
    const first = makeFolders(parent, mode);
    if (probe('mkdir', path, mode) === 'ENOENT') call('mkdir', path, mode);
    return first ?? makeFolders(path, mode);
  }

  function realpath(path, options) {
    return named(call('realpath', toPath(path) || '.'), toOptions(options));
  }

  const operations = {
    open,
    close: (fd) => call('close', toFd(fd)),
    readFile(file, options) {
      const { encoding, flag } = toOptions(options);
      return withFile(file, flag, undefined, (fd) =>
        encoding && encoding !== 'buffer' ? native.readText(fd, encoding) : newBuffer(call('read', fd, -1)),
      );
    },
    writeFile: fileWriter('w'),
    appendFile: fileWriter('a'),
    read(fd, ...place) {
      const { bytes, position } = select(...place);
      const read = new Uint8Array(call('read', toFd(fd), Math.min(bytes.length, MAX_READ), position));
      bytes.set(read);
      return read.length;
    },
    write(fd, data, ...rest) {
      const { bytes, position } =
        typeof data === 'string'
          ? { bytes: native.encode(data, rest[1]), position: toPosition(rest[0]) }
          : select(toBytes(data, 'buffer'), ...rest);
      call('write', toFd(fd), bytes, position);
      return bytes.byteLength;
    },
    writev: (fd, buffers, position) => operations.write(fd, require('buffer').Buffer.concat(buffers), { position }),
    stat: (path, options) => status('stat', path, options),
    lstat: (path, options) => status('lstat', path, options),
    fstat: (fd, options) => toStats(call('fstat', toFd(fd)), options),
    access: (path, mode) => call('access', toPath(path), checkInteger(mode ?? 0, 'mode', 0, 7)),
    readdir(path, options) {
      const { recursive, withFileTypes } = (options = toOptions(options));
      const found = [],
        folders = [{ folder: toPath(path), prefix: '' }];
      for (let next = 0; next < folders.length; next++) {
        const { folder, prefix } = folders[next],
          entries = call('scandir', folder);
        for (let i = 0; i < entries.length; i += 2) {
          const name = entries[i],
            mode = entries[i + 1];
          found.push(withFileTypes ? new Dirent(named(name, options), mode, folder) : named(prefix + name, options));
          if (recursive && mode === 0o40000)
            folders.push({ folder: require('path').join(folder, name), prefix: `${prefix}${name}/` });
        }
      }
      return found;
    },
    opendir: (path, options) => require('internal/fs_trees').opendir(toPath(path), options),
    mkdir(path, options) {
      const { recursive, mode = 0o777 } = typeof options === 'object' ? (options ?? {}) : { mode: options };
      return recursive ? makeFolders(toPath(path), toMode(mode)) : call('mkdir', toPath(path), toMode(mode));
    },
    mkdtemp(prefix, options) {
      const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
      for (;;) {
        const path = new Uint8Array(native.randomBytes(6)).reduce(
          (text, byte) => text + LETTERS[byte % LETTERS.length],
          toPath(prefix, 'prefix'),
        );
        const failure = probe('mkdtemp', path, 0o700);
        if (failure === 'EEXIST') continue;
        if (failure !== undefined) call('mkdtemp', path, 0o700);
        return named(path, toOptions(options));
      }
    },
    rmdir: (path) => call('rmdir', toPath(path)),
    unlink: (path) => call('unlink', toPath(path)),
    rm: (path, options) => require('internal/fs_trees').rm(toPath(path), options),
    cp: (from, to, options) => require('internal/fs_trees').cp(toPath(from, 'src'), toPath(to, 'dest'), options),
    rename: (from, to) => call('rename', toPath(from, 'oldPath'), toPath(to, 'newPath')),
    copyFile: (from, to, mode) => call('copyfile', toPath(from, 'src'), toPath(to, 'dest'), mode & 1),
    link: (from, to) => call('link', toPath(from, 'existingPath'), toPath(to, 'newPath')),
    symlink: (target, path) => call('symlink', toPath(target, 'target'), toPath(path)),
    readlink: (path, options) => named(call('readlink', toPath(path)), toOptions(options)),
    realpath,
    truncate: (path, length) => withFile(path, 'r+', undefined, (fd) => operations.ftruncate(fd, length)),
    ftruncate: (fd, length = 0) => call('ftruncate', toFd(fd), checkInteger(length, 'len')),
    fsync: (fd) => call('fsync', toFd(fd)),
    fdatasync: (fd) => call('fsync', toFd(fd)),
    chmod: (path, mode) => call('chmod', toPath(path), toMode(mode)),
    fchmod: (fd, mode) => call('fchmod', toFd(fd), toMode(mode)),
  };
  ['', 'l', 'f'].forEach((prefix) => {
    const toTarget = prefix === 'f' ? toFd : toPath;
    operations[`${prefix}utimes`] = (target, accessed, modified) =>
      call(`${prefix}utime`, toTarget(target), toSeconds(accessed), toSeconds(modified));
    operations[`${prefix}chown`] = (target, user, group) =>
      call(`${prefix}chown`, toTarget(target), checkInteger(user, 'uid', -1), checkInteger(group, 'gid', -1));
  });

  function existsSync(path) {
    try {
      return probe('access', toPath(path), 0) === undefined;
    } catch {
      return false;
    }
  }

  // A wrong argument is thrown at once, as node does. Only the system's refusal goes to the callback.
  const withCallback =
    (name, operation) =>
    (...args) => {
      const callback =
        name === 'close' && args.length < 2 ? () => {} : checkFunction(args.length > 1 ? args.pop() : undefined, 'cb');
      if (name === 'read' && !ArrayBuffer.isView(args[1]))
        args.splice(1, 0, args[1]?.buffer ?? newBuffer(new ArrayBuffer(16384)));
      let outcome;
      try {
        const result = operation(...args);
        outcome = /^(read|writev?)$/.test(name)
          ? [null, result, args[1]]
          : result === undefined
            ? [null]
            : [null, result];
      } catch (error) {
        if (error?.syscall === undefined && /^ERR_(INVALID_|OUT_OF)/.test(error?.code)) throw error;
        outcome = [error];
      }
      native.complete(callback, ...outcome);
    };

  const fs = {
    Stats,
    Dirent,
    existsSync,
    exists: (path, callback) => native.complete(checkFunction(callback, 'cb'), existsSync(path)),
  };
  Object.keys(operations).forEach((name) => {
    fs[name] = Object.defineProperty(withCallback(name, operations[name]), 'name', { value: name });
    fs[`${name}Sync`] = Object.defineProperty(operations[name], 'name', { value: `${name}Sync` });
  });
  fs.realpath.native = fs.realpath;
  fs.realpathSync.native = realpath;

  const promisified = Symbol.for('nodejs.util.promisify.custom');
  fs.exists[promisified] = async (path) => existsSync(path);
  const resultNames = Symbol.for('nodejs.util.promisify.results');
  fs.read[resultNames] = ['bytesRead', 'buffer'];
  fs.write[resultNames] = ['bytesWritten', 'buffer'];

  native.defer(fs, 'internal/fs_streams', 'createReadStream', 'createWriteStream', 'ReadStream', 'WriteStream');
  native.defer(fs, 'internal/unsupported:fs', 'watch', 'watchFile', 'unwatchFile');
  return Object.defineProperties(fs, {
    constants: { get: () => require('internal/constants').fs, enumerable: true, configurable: true },
    promises: { get: () => require('fs/promises'), enumerable: true, configurable: true },
    // For the modules that build on this one, whatever a script has replaced.
    [Symbol.for('nodejs.fs.operations')]: { value: operations },
  });
}
