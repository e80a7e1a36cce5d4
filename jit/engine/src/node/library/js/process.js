// The parts of `process` that are made when one of them is first used, and `navigator`.
function load({ Array, BigInt, Error, Math, Number, Object }, require, native) {
  const { checkString, unsupported } = require('internal/checks');
  const process = require('process');
  const execPath = native.commandLine()[0];
  let folder;

  const nanoseconds = () => Math.round(native.elapsed() * 1e6);

  function hrtime(start) {
    if (start !== undefined && !Array.isArray(start)) throw native.invalidType('time', 'an instance of Array', start);
    const time = nanoseconds() - (start ? start[0] * 1e9 + start[1] : 0);
    const seconds = Math.floor(time / 1e9);
    return [seconds, time - seconds * 1e9];
  }
  hrtime.bigint = () => BigInt(nanoseconds());

  function memoryUsage() {
    const [rss, heapUsed] = native.memory();
    return { rss, heapTotal: Math.max(rss, heapUsed), heapUsed, external: 0, arrayBuffers: 0 };
  }
  memoryUsage.rss = () => native.memory()[0];

  function emitWarning(warning, type, code) {
    let detail;
    if (typeof type === 'object' && type !== null) ({ type, code, detail } = type);
    if (typeof warning === 'string') {
      warning = Object.assign(new Error(warning), { name: typeof type === 'string' ? type : 'Warning' });
      if (typeof code === 'string') warning.code = code;
      if (typeof detail === 'string') warning.detail = detail;
    } else if (!(warning instanceof Error)) {
      throw native.invalidType('warning', 'of type string or an instance of Error', warning);
    }
    const isDeprecation = warning.name === 'DeprecationWarning';
    if (isDeprecation && process.noDeprecation) return;
    native.nextTick(() => {
      if (isDeprecation && process.throwDeprecation) throw warning;
      if (process.env.NODE_NO_WARNINGS !== '1') {
        const label = warning.code ? `[${warning.code}] ` : '';
        const more = warning.detail ? `\n${warning.detail}` : '';
        process.stderr.write(`(node:${process.pid}) ${label}${Error.prototype.toString.call(warning)}${more}\n`);
      }
      process.emit('warning', warning);
    });
  }

  return {
    // Scripts read these to learn what they may use, so they are those of the release that is followed.
    versions: {
      node: process.version.slice(1),
      v8: '14.6.202.34-node.34',
      uv: '1.52.1',
      modules: '147',
      unicode: '17.0',
    },
    release: { name: 'node' },
    config: { variables: {} },
    features: { inspector: false, tls: false, require_module: true, typescript: false },
    get arch() {
      return native.architecture();
    },
    get pid() {
      return native.ids()[0];
    },
    get ppid() {
      return native.ids()[1];
    },
    get stdin() {
      return new (require('tty').ReadStream)(0);
    },
    get navigator() {
      const userAgent = `Node.js/${Number.parseInt(process.version.slice(1))}`;
      return {
        hardwareConcurrency: native.parallelism(),
        language: 'en-US',
        languages: ['en-US'],
        platform: `linux ${native.systemNames()[4]}`,
        userAgent,
      };
    },
    argv0: execPath,
    execPath,
    execArgv: [],
    getuid: () => native.ids()[2],
    getgid: () => native.ids()[3],
    geteuid: () => native.ids()[4],
    getegid: () => native.ids()[5],
    cwd: () => (folder ??= native.call('uv_cwd')),
    chdir(directory) {
      native.call('chdir', checkString(directory, 'directory'));
      folder = undefined;
    },
    umask: (mask) => native.umask(typeof mask === 'string' ? Number.parseInt(mask, 8) : mask),
    uptime: () => native.elapsed() / 1000,
    cpuUsage(start) {
      const [user, system] = native.cpuTime();
      return { user: Math.max(0, user - (start?.user ?? 0)), system: Math.max(0, system - (start?.system ?? 0)) };
    },
    hrtime,
    memoryUsage,
    emitWarning,
    getBuiltinModule: (name) =>
      require('module').isBuiltin(checkString(name, 'id')) ? require(name.replace(/^node:/, '')) : undefined,
    // A stack always names the code that ran.
    setSourceMapsEnabled() {},
    kill: unsupported('process.kill'),
    abort: unsupported('process.abort'),
    binding: unsupported('process.binding'),
    dlopen: unsupported('process.dlopen'),
  };
}
