// Runs one case of test262, and prints "passed" or what went wrong.
// Arguments: sloppy|strict, the name of the expected error or "nothing", the case, its harness files.
var fs = require('fs'), vm = require('vm'), log = console.log, toText = String;
var mode = process.argv[2], expected = process.argv[3];

function run(file, prefix) {
  vm.runInThisContext(prefix + fs.readFileSync(file, 'utf8'), { filename: file });
}

globalThis.print = log;
globalThis.$262 = {
  global: globalThis,
  evalScript: function (source) { return vm.runInThisContext(source); },
};

var thrown = 'nothing', message = '';
try {
  for (var i = 5; i < process.argv.length; i++) run(process.argv[i], '');
  run(process.argv[4], mode === 'strict' ? '"use strict";\n' : '');
} catch (error) {
  thrown = error && error.constructor ? error.constructor.name : toText(error);
  message = toText(error && error.message || error);
}
// The message comes first even for an expected error, as it may say that the syntax is not supported.
log(message);
log(thrown === expected ? 'passed' : '[threw ' + thrown + ', expected ' + expected + ']');
