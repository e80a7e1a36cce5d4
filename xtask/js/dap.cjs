// Drives `hotstep dap` with VS Code's test client. Arguments: the binary, the client's node_modules, and TypeScript's.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const [hotstep, clientModules, programs] = process.argv.slice(2);
const { DebugClient } = require(path.join(clientModules, '@vscode/debugadapter-testsupport'));
const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'hotstep-dap-')));
const example = path.join(__dirname, '../../examples/hot_stop.js');
const thread = { threadId: 1 };

function write(name, text) {
  const file = path.join(folder, name);
  fs.writeFileSync(file, text);
  return file;
}

class Editor extends DebugClient {
  defaultTimeout = 60000;

  constructor() {
    super(hotstep, 'dap', 'hotstep');
  }

  async ask(command, args) {
    return (await this.send(command, args)).body;
  }

  async top() {
    return (await this.ask('stackTrace', thread)).stackFrames[0];
  }

  /** Gives the frame that it stops in. */
  async go(command, reason, line, args) {
    const stopped = this.assertStoppedLocation(reason, { line });
    await this.send(command, { ...thread, ...args });
    return (await stopped).body.stackFrames[0];
  }

  /** Launches, and returns where breakpoints can be set. */
  async open(args) {
    await Promise.all([this.waitForEvent('initialized'), this.launch(args)]);
  }

  async value(expression, context) {
    return (await this.ask('evaluate', { expression, context, frameId: (await this.top()).id })).result;
  }

  async locals() {
    return (await this.ask('scopes', { frameId: (await this.top()).id })).scopes[0].variablesReference;
  }
}

const counter = write('counter.js', `const box = { total: 0, title: 'x' };
for (let i = 0; i < 9; i++) {
  box.total += i; box.title += i;
}
console.log(box.total);
throw new RangeError('too far');
`);

const tests = {
  async 'runs to the end, with its output'(editor) {
    const ended = Promise.all([editor.assertOutput('stdout', '42\n'), editor.waitForEvent('terminated')]);
    await Promise.all([editor.configurationSequence(), editor.launch({ program: write('a.js', 'console.log(42)') }), ended]);
  },

  async 'refuses what it does not know'(editor) {
    await assert.rejects(editor.send('nonsense'), /not supported/);
    await assert.rejects(editor.launch({ program: path.join(folder, 'none.js') }), /cannot open/);
  },

  async 'hits a breakpoint, and lists the places of a line'(editor) {
    await editor.hitBreakpoint({ program: counter }, { path: counter, line: 3 });
    const { breakpoints } = await editor.ask('breakpointLocations', { source: { path: counter }, line: 3 });
    assert.deepEqual(breakpoints.map(it => it.column), [3, 19]);
    assert.deepEqual((await editor.ask('loadedSources')).sources.map(it => it.path), [counter]);
  },

  async 'counts hits, and goes back'(editor) {
    await editor.open({ program: counter });
    await editor.ask('setBreakpoints', { source: { path: counter }, breakpoints: [{ line: 3, hitCondition: '% 4' }] });
    await editor.go('configurationDone', 'breakpoint', 3);
    assert.equal(await editor.value('i'), '3');
    await editor.go('continue', 'breakpoint', 3);
    assert.equal(await editor.value('i'), '7');
    await editor.ask('setBreakpoints', { source: { path: counter }, breakpoints: [{ line: 1 }] });
    await editor.go('stepBack', 'step', 2);
    await editor.go('reverseContinue', 'breakpoint', 1);
  },

  async 'watches data, completes names and explains an exception'(editor) {
    await editor.hitBreakpoint({ program: counter }, { path: counter, line: 3 });
    await editor.ask('setBreakpoints', { source: { path: counter }, breakpoints: [] });
    const { targets } = await editor.ask('completions', { text: '1 + box.t', column: 10, frameId: 1 });
    assert.deepEqual(targets.map(it => it.label).slice(0, 2), ['title', 'total']);
    const { variables } = await editor.ask('variables', { variablesReference: await editor.locals() });
    const { variablesReference } = variables.find(it => it.name === 'box');
    const { dataId } = await editor.ask('dataBreakpointInfo', { variablesReference, name: 'total' });
    await editor.ask('setDataBreakpoints', { breakpoints: [{ dataId }] });
    await editor.go('continue', 'data breakpoint', 3);
    assert.equal(await editor.value('box.total'), '1');
    await editor.ask('setDataBreakpoints', { breakpoints: [] });
    await editor.ask('setExceptionBreakpoints', { filters: ['uncaught'] });
    await editor.go('continue', 'exception', 6);
    const { exceptionId, breakMode, details } = await editor.ask('exceptionInfo', thread);
    assert.deepEqual([exceptionId, breakMode, details.message], ['RangeError', 'unhandled', 'too far']);
  },

  async 'steps by instruction in optimized code, and across a deopt'(editor) {
    await editor.open({ program: example });
    const { instructionPointerReference: pc, moduleId } = await editor.go('configurationDone', 'debugger statement', 7);
    assert.equal(moduleId, 'optimized, inlined');
    const { instructions } = await editor.ask('disassemble', { memoryReference: pc, instructionCount: 2 });
    assert.deepEqual([instructions[0].address, instructions[0].line, instructions[0].location.path], [pc, 7, example]);
    const next = await editor.go('stepIn', 'step', undefined, { granularity: 'instruction' });
    assert.equal(next.instructionPointerReference, instructions[1].address);
    await editor.ask('setExceptionBreakpoints', { filters: ['deopt'] });
    await editor.go('continue', 'deopt', 8);
    assert.match(await editor.value('.info function', 'repl'), /Tier history/);
    assert.equal((await editor.go('next', 'step', 8)).moduleId, 'baseline');
  },

  async 'stops in TypeScript, whether its file is there or only in the map'(editor) {
    const text = 'interface Unused {\n  a: number;\n}\nfunction twice(n: number) {\n  return n + n;\n}\ntwice(2);\ntwice(3);\n';
    const ts = require(path.join(programs, 'typescript'));
    const compilerOptions = { inlineSourceMap: true, inlineSources: true };
    const { outputText } = ts.transpileModule(text, { fileName: 'typed.ts', compilerOptions });
    const [original, program] = [write('typed.ts', text), write('typed.js', outputText)];
    await editor.hitBreakpoint({ program }, { path: original, line: 5 });
    fs.rmSync(original);
    const { source } = await editor.go('continue', 'breakpoint', 5);
    assert.ok(source.sourceReference < 2 ** 31);
    assert.equal((await editor.ask('source', { source, sourceReference: source.sourceReference })).content, text.trimEnd());
  },

  async 'replays a recording whose script has gone'(editor) {
    const [program, trace] = [write('gone.js', 'let n;\nn = 6 * 7;\ndebugger;\nconsole.log(n);\n'), path.join(folder, 'a.hst')];
    execFileSync(hotstep, ['record', '-o', trace, program], { stdio: 'ignore' });
    fs.rmSync(program);
    await editor.open({ trace });
    const { source } = await editor.go('configurationDone', 'debugger statement', 3);
    assert.equal(await editor.value('n'), '42');
    assert.match((await editor.ask('source', { sourceReference: source.sourceReference })).content, /6 \* 7/);
    await editor.go('stepBack', 'step', 2);
  },
};

(async () => {
  for (const [name, test] of Object.entries(tests)) {
    const editor = new Editor();
    await editor.start();
    try {
      await test(editor);
      console.log(`ok      ${name}`);
    } catch (error) {
      console.log(`FAILED  ${name}\n${error.stack}`);
      process.exitCode = 1;
    }
    await editor.stop();
  }
  fs.rmSync(folder, { recursive: true });
  // The client leaves the timers of its waits running.
  process.exit();
})();
