// Reads an export with the code of Chrome's DevTools, and prints each function's share of the time.
// Usage: node devtools.mjs NODE_MODULES cpuprofile|perfetto FILE
import { readFileSync } from 'node:fs';

const [modules, format, file] = process.argv.slice(2);
const load = (path) => import(`${modules}/@paulirish/trace_engine/models/${path}`);
const data = JSON.parse(readFileSync(file, 'utf8'));
const times = new Map();
const add = (name, time) => times.set(name, (times.get(name) ?? 0) + time);

if (format === 'cpuprofile') {
  const { CPUProfileDataModel } = await load('cpu_profile/CPUProfileDataModel.js');
  for (const node of new CPUProfileDataModel(data).nodes()) add(node.functionName, node.self);
} else {
  // It is written for a browser.
  globalThis.DOMRect ??= class {};
  const { TraceModel } = await load('trace/trace.js');
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(data.traceEvents);
  for (const [event, node] of model.parsedTrace().data.Renderer.entryToNode) add(event.name, node.selfTime);
}

const all = [...times.values()].reduce((a, b) => a + b);
for (const [name, time] of [...times].sort((a, b) => b[1] - a[1]).slice(0, 2)) {
  console.log(`${name} has ${Math.round((4 * time) / all)}/4`);
}
