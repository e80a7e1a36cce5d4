// What is out of scope. Such a module can be required, its names taken and its classes extended; a call throws, and names it.
function load({ Object }, require, native) {
  const { unsupported } = require('internal/checks');
  const LOOKUPS =
    'lookup lookupService resolve resolve4 resolve6 resolveMx resolveSrv resolveTxt reverse getServers setServers setDefaultResultOrder Resolver';
  const COMPRESSORS =
    'deflate inflate deflateRaw inflateRaw gzip gunzip unzip brotliCompress brotliDecompress zstdCompress zstdDecompress';
  const capitalized = (name) => name[0].toUpperCase() + name.slice(1);

  const FUNCTIONS = {
    async_hooks: 'AsyncLocalStorage AsyncResource createHook executionAsyncId executionAsyncResource triggerAsyncId',
    child_process: 'ChildProcess exec execFile execFileSync execSync fork spawn spawnSync',
    cluster: 'Worker disconnect fork on setupPrimary',
    dgram: 'Socket createSocket',
    dns: LOOKUPS,
    'dns/promises': LOOKUPS,
    domain: 'Domain create createDomain',
    fs: 'watch watchFile unwatchFile',
    http: 'Agent ClientRequest IncomingMessage OutgoingMessage Server ServerResponse createServer get request validateHeaderName validateHeaderValue',
    http2: 'Http2ServerRequest Http2ServerResponse connect createSecureServer createServer',
    https: 'Agent Server createServer get request',
    inspector: 'Session close open waitForDebugger',
    'inspector/promises': 'Session close open waitForDebugger',
    net: 'BlockList Server Socket SocketAddress Stream connect createConnection createServer isIP isIPv4 isIPv6',
    'path/win32': 'basename dirname extname format isAbsolute join normalize parse relative resolve toNamespacedPath',
    punycode: 'decode encode toASCII toUnicode',
    repl: 'REPLServer start',
    'stream/web': 'ReadableStream TransformStream WritableStream TextDecoderStream TextEncoderStream',
    tls: 'SecureContext Server TLSSocket checkServerIdentity connect createSecureContext createServer',
    trace_events: 'createTracing getEnabledCategories',
    v8: 'Deserializer Serializer deserialize getHeapSnapshot getHeapSpaceStatistics getHeapStatistics serialize setFlagsFromString writeHeapSnapshot',
    wasi: 'WASI',
    worker_threads:
      'BroadcastChannel MessageChannel MessagePort Worker getEnvironmentData markAsUntransferable receiveMessageOnPort setEnvironmentData',
    zlib: `crc32 ${COMPRESSORS.replace(/\w+/g, (name) => `${name} ${name}Sync ${capitalized(name)} create${capitalized(name)}`)}`,
  };

  // What code reads to learn that it has no need of the module.
  const FACTS = {
    cluster: { isPrimary: true, isMaster: true, isWorker: false },
    http: { METHODS: [], STATUS_CODES: {}, globalAgent: {} },
    http2: { constants: {} },
    https: { globalAgent: {} },
    inspector: { url: () => undefined },
    'path/win32': { sep: '\\', delimiter: ';' },
    v8: { startupSnapshot: { isBuildingSnapshot: () => false } },
    worker_threads: { isMainThread: true, parentPort: null, workerData: null, threadId: 0 },
    zlib: { constants: {} },
  };

  const GLOBALS =
    'fetch WebSocket Headers Request Response FormData Blob File ReadableStream WritableStream TransformStream ' +
    'MessageChannel MessagePort BroadcastChannel';
  const all = Object.fromEntries(GLOBALS.split(' ').map((name) => [name, unsupported(name)]));
  for (const [module, names] of Object.entries(FUNCTIONS)) {
    const make = () => ({
      ...Object.fromEntries(names.split(' ').map((name) => [name, unsupported(`${module}.${name}`)])),
      ...FACTS[module],
    });
    let made;
    Object.defineProperty(all, module, { get: () => (made ??= make()) });
  }
  all.dns.promises = all['dns/promises'];
  return Object.assign(all, { win32: all['path/win32'] });
}
