// Runs one case of test262, and prints "passed" or what went wrong.
// Arguments: sloppy|strict|module, sync|async, the name of the expected error or "nothing", the case, its harness files.
var fs = require('fs'), vm = require('vm'), log = console.log, toText = String, argv = process.argv;
var mode = argv[2], isAsync = argv[3] === 'async', expected = argv[4], file = argv[5];

function run(file, prefix) {
  vm.runInThisContext(prefix + fs.readFileSync(file, 'utf8'), { filename: file });
}

function end(thrown, message) {
  log(thrown === expected ? 'passed' : message + ' [threw ' + thrown + ', expected ' + expected + ']');
}

function ran() {
  if (!isAsync) end('nothing', '');
}

function threw(error) {
  end(error && error.constructor ? error.constructor.name : toText(error), toText(error && error.message || error));
}

globalThis.print = function (text) {
  log(text === 'Test262:AsyncTestComplete' ? 'passed' : text);
};
globalThis.$262 = {
  global: globalThis,
  evalScript: function (source) { return vm.runInThisContext(source); },
  detachArrayBuffer: function (buffer) { if (!buffer.detached) buffer.transfer(); },
};
// The language leaves an unhandled rejection to the host, and the suite has many.
if (process.on) process.on('unhandledRejection', function () {});
else process.emit = function (event) { return event === 'unhandledRejection'; };

try {
  for (var i = 6; i < argv.length; i++) run(argv[i], '');
  if (mode === 'module') {
    eval('import(file)').then(ran, threw);
  } else {
    run(file, mode === 'strict' ? '"use strict";\n' : '');
    ran();
  }
} catch (error) {
  threw(error);
}
