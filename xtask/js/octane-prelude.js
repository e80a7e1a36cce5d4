// The globals of a JavaScript shell, which Octane expects. jsc has its own `print`, and no `console`.
if (typeof print !== 'function') print = console.log.bind(console);
read = function () {};
performance = { now: Date.now };

// Without `iterations`, each benchmark runs as often as it asks for.
function runFixedWork(iterations) {
  BenchmarkSuite.ResetRNG();
  BenchmarkSuite.suites[0].benchmarks.forEach(function (benchmark) {
    benchmark.Setup();
    for (var i = iterations || benchmark.deterministicIterations; i > 0; i--) benchmark.run();
    benchmark.TearDown();
  });
}

