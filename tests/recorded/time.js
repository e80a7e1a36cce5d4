// Clocks, zones, random numbers and the order of timers.
const start = Date.now();
let spins = 0;
while (Date.now() - start < 5) spins++;
console.log(start, spins, performance.now(), process.hrtime.bigint());
console.log(new Date().toString(), new Date(2020, 5, 1).getTime(), new Date().toLocaleString('en-US'));
console.log(Math.random(), require('crypto').randomUUID(), process.pid, process.arch);
console.log(process.memoryUsage().heapUsed, process.cpuUsage().user);
for (let i = 0; i < 8; i++) setTimeout(() => console.log('timer', i, performance.now()), Math.random() * 12);
const ticker = setInterval(() => console.log('interval', Date.now()), 3);
setTimeout(() => clearInterval(ticker), 14);
setImmediate(() => console.log('immediate'));
process.exitCode = 3;
