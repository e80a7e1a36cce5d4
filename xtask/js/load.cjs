// Runs its argument as a classic script, in the global scope.
var file = process.argv[2];
require('vm').runInThisContext(require('fs').readFileSync(file, 'utf8'), { filename: file });
