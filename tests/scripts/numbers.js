function show(run) {
  try { console.log(run()); } catch (error) { console.log(error.name + ": " + error.message); }
}

show(() => [0.5, 1.5, 2.5, -2.5, 1.005, 0.000001, 999.996, -0, -0.001, 1e21].map(n => n.toFixed(n % 0.5 ? 2 : 0)).join());
show(() => [(0.1).toFixed(30), (0.05).toFixed(1), (0.004).toFixed(1), (0).toFixed(2), (123456789012345680000).toFixed(1)].join());
show(() => [25, 0, 99.9, 1e-7, 123456, 5e-324, 0.00001234].map(n => n.toPrecision(1) + " " + n.toPrecision(5)).join());
show(() => [25, 0, -99.9, 1.5e300, NaN].map(n => n.toExponential() + " " + n.toExponential(0) + " " + n.toExponential(3)).join());
show(() => [(255).toString(16), (-0.1).toString(3), (0.5).toString(2), (1e30).toString(36), (0).toString(2), Math.PI.toString(16)]);
show(() => [1234567.891234, -0.0005, 100, NaN].map(n => n.toLocaleString()));
show(() => (1).toFixed(101));
show(() => (1).toString(1));
show(() => [" 12px", "-0x1F", "", "1e3", "9007199254740993", "-0"].map(text => parseInt(text)).concat(parseInt("zz", 36), parseInt("1", 37)).join());
show(() => [" 1.5e3x", ".5.5", "-Infinityx", "1e", "+-1", "inf", "5.", "1e+400"].map(parseFloat).join());
show(() => [Number.isInteger(5.0), Number.isSafeInteger(9007199254740992), isNaN("x"), Number.isNaN("x"), isFinite("1"), Number.MIN_VALUE]);
show(() => [0.5, -0.5, 2.5, -2.5, 0.49999999999999994, 4503599627370497].map(Math.round));
show(() => [Math.max(), Math.min(0, -0), Math.max(-0, 0), Math.max(1, NaN, 2), Math.pow(-1, Infinity), Math.pow(NaN, 0)]);
show(() => [Math.hypot(3, 4), Math.hypot(NaN, Infinity), Math.clz32(1), Math.imul(-1, 1 << 31), Math.fround(0.1), Math.sign(-0)]);
show(() => { for (var i = 0, sum = 0; i < 2000; i++) sum += Math.random(); return sum > 800 && sum < 1200; });
