// `fs/promises`, and its `FileHandle`.
function load({ ArrayBuffer, Promise, Symbol }, require, native) {
  const fs = require('fs');
  const operations = fs[Symbol.for('nodejs.fs.operations')];

  // Does the work now, and settles in a later turn of the event loop.
  const later = (work) =>
    new Promise((resolve, reject) => {
      try {
        native.complete(resolve, work());
      } catch (error) {
        native.complete(reject, error);
      }
    });

  const writer = (name) => async (file, data, options) => {
    if (
      typeof data === 'object' &&
      !ArrayBuffer.isView(data) &&
      (data?.[Symbol.asyncIterator] || data?.[Symbol.iterator])
    ) {
      const { Buffer } = require('buffer'),
        chunks = [];
      for await (const chunk of data) chunks.push(Buffer.from(chunk, options?.encoding ?? options));
      data = Buffer.concat(chunks);
    }
    return later(() => operations[name](file, data, options));
  };
  const writeFile = writer('writeFile'),
    appendFile = writer('appendFile');

  class FileHandle {
    #fd;

    constructor(fd) {
      this.#fd = fd;
    }

    get fd() {
      return this.#fd;
    }

    #do(name, ...args) {
      return later(() => {
        if (this.#fd < 0) throw native.error('EBADF', 'file closed');
        return operations[name](this.#fd, ...args);
      });
    }

    async read(...args) {
      if (!ArrayBuffer.isView(args[0])) args.unshift(args[0]?.buffer ?? require('buffer').Buffer.alloc(16384));
      return { __proto__: null, bytesRead: await this.#do('read', ...args), buffer: args[0] };
    }

    async write(buffer, ...rest) {
      return { __proto__: null, bytesWritten: await this.#do('write', buffer, ...rest), buffer };
    }
    async writev(buffers, position) {
      return { __proto__: null, bytesWritten: await this.#do('writev', buffers, position), buffers };
    }
    readFile(options) {
      return this.#do('readFile', options);
    }
    writeFile(data, options) {
      return writeFile(this, data, options);
    }
    appendFile(data, options) {
      return appendFile(this, data, options);
    }
    stat(options) {
      return this.#do('fstat', options);
    }
    truncate(length) {
      return this.#do('ftruncate', length);
    }
    chmod(mode) {
      return this.#do('fchmod', mode);
    }
    chown(user, group) {
      return this.#do('fchown', user, group);
    }
    utimes(accessed, modified) {
      return this.#do('futimes', accessed, modified);
    }
    sync() {
      return this.#do('fsync');
    }
    datasync() {
      return this.#do('fdatasync');
    }
    createReadStream(options) {
      return fs.createReadStream(undefined, { ...options, fd: this });
    }
    createWriteStream(options) {
      return fs.createWriteStream(undefined, { ...options, fd: this });
    }
    readLines(options) {
      return require('readline').createInterface({ input: this.createReadStream(options) });
    }

    close() {
      const closing = this.#fd < 0 ? Promise.resolve() : this.#do('close');
      this.#fd = -1;
      return closing;
    }

    [Symbol.asyncDispose]() {
      return this.close();
    }
  }

  const promises = {
    writeFile,
    appendFile,
    open: (path, flags, mode) => later(() => new FileHandle(operations.open(path, flags, mode))),
    watch: require('internal/checks').unsupported('fs.promises.watch'),
    constants: fs.constants,
  };
  const PLAIN =
    'access chmod chown copyFile cp lchown link lstat lutimes mkdir mkdtemp opendir readFile readdir readlink realpath ' +
    'rename rm rmdir stat symlink truncate unlink utimes';
  for (const name of PLAIN.split(' ')) promises[name] = (...args) => later(() => operations[name](...args));
  return promises;
}
