// The operations of `fs` that work on whole folders.
function load({ Object, Promise, Symbol }, require, native) {
  const fs = require('fs')[Symbol.for('nodejs.fs.operations')];
  const { dirname, resolve } = require('path');
  const find = (path) => fs.lstat(path, { throwIfNoEntry: false });

  function rm(path, options) {
    const found = options?.force ? find(path) : fs.lstat(path);
    if (!found?.isDirectory()) return found && fs.unlink(path);
    if (!options?.recursive) {
      const error = native.error('ERR_FS_EISDIR', `Path is a directory: rm returned EISDIR (is a directory) ${path}`);
      throw Object.assign(error, { name: 'SystemError', errno: 21, syscall: 'rm', path });
    }
    for (const name of fs.readdir(path)) rm(`${path}/${name}`, options);
    fs.rmdir(path);
  }

  function copyEntry(from, to, options) {
    if (options.filter && !options.filter(from, to)) return;
    const source = options.dereference ? fs.stat(from) : fs.lstat(from),
      target = find(to);
    if (target && source.isDirectory() !== target.isDirectory()) {
      if (target.isDirectory())
        throw native.error('ERR_FS_CP_NON_DIR_TO_DIR', `Cannot overwrite directory ${to} with non-directory ${from}`);
      throw native.error('ERR_FS_CP_DIR_TO_NON_DIR', `Cannot overwrite non-directory ${to} with directory ${from}`);
    }
    if (source.isDirectory()) {
      if (!options.recursive)
        throw native.error('ERR_FS_EISDIR', `Recursive option not enabled, cannot copy a directory: ${from}`);
      if (!target) fs.mkdir(to);
      for (const name of fs.readdir(from)) copyEntry(`${from}/${name}`, `${to}/${name}`, options);
      if (!target) fs.chmod(to, source.mode);
    } else if (target && options.force === false) {
      if (options.errorOnExist) throw native.error('ERR_FS_CP_EEXIST', `${to} already exists`);
    } else {
      if (target) fs.unlink(to);
      if (source.isSymbolicLink())
        return fs.symlink(options.verbatimSymlinks ? fs.readlink(from) : resolve(dirname(from), fs.readlink(from)), to);
      fs.copyFile(from, to);
      if (options.preserveTimestamps) fs.utimes(to, source.atime, source.mtime);
    }
  }

  function cp(from, to, options) {
    const source = fs.lstat(from),
      target = find(to);
    if (source.ino === target?.ino && source.dev === target.dev)
      throw native.error('ERR_FS_CP_EINVAL', `src and dest cannot be the same ${to}`);
    if (source.isDirectory() && resolve(to).startsWith(`${resolve(from)}/`)) {
      throw native.error('ERR_FS_CP_EINVAL', `Cannot copy ${from}/ to a subdirectory of self ${to}`);
    }
    fs.mkdir(dirname(to), { recursive: true });
    copyEntry(from, to, options ?? {});
  }

  const later = (value, callback) =>
    callback ? native.complete(callback, null, value) : new Promise((resolve) => native.complete(resolve, value));

  class Dir {
    #entries;

    constructor(path, options) {
      this.path = path;
      this.#entries = fs.readdir(path, { ...options, withFileTypes: true }).reverse();
    }

    readSync() {
      if (!this.#entries) throw native.error('ERR_DIR_CLOSED', 'Directory handle was closed');
      return this.#entries.pop() ?? null;
    }

    closeSync() {
      this.#entries = undefined;
    }
    read(callback) {
      return later(this.readSync(), callback);
    }
    close(callback) {
      return later(this.closeSync(), callback);
    }

    async *[Symbol.asyncIterator]() {
      try {
        for (let entry; (entry = await this.read());) yield entry;
      } finally {
        this.closeSync();
      }
    }
  }

  return { rm, cp, opendir: (path, options) => new Dir(path, options) };
}
