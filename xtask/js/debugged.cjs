// A tight loop to set breakpoints in: `debugged.cjs ROUNDS [LINE [CONDITION]]`. Given a line, it sets one there itself,
// through node's inspector.
const [rounds, line, condition] = process.argv.slice(2);
const state = { deep: { count: 0 } };
const isHuge = (n) => n > 1e12;
function spin(n, point, seen) {
  let total = 0;
  for (let i = 0; i < n; i++) {
    total = (total + (i ^ point.x)) | 0; // every pass
    if (total === 0.5)
      state.deep.count += isHuge(seen.size); // never
  }
  return total;
}
if (line) {
  const session = new (require('inspector').Session)();
  session.connect();
  session.post('Debugger.enable');
  session.post('Debugger.setBreakpointByUrl', { urlRegex: 'debugged', lineNumber: line - 1, condition }, (error, set) => {
    if (error || set.locations.length === 0) throw new Error('the breakpoint was not set');
  });
}
console.log(spin(Number(rounds), { x: 3 }, new Map([[-1, 0]])));
