// Suspending in the middle of expressions, loops and `finally`, and the disposal of resources.
const log = console.log;

function* middle() {
  const parts = [1, yield "a", { key: yield "b" }];
  for (let i = 0; i < 2; i++) {
    for (const j of "xy") {
      const captured = () => i + j;
      parts.push(captured() + (yield captured()));
    }
  }
  const [found = yield "default"] = [];
  return [...parts, found];
}
for (let generator = middle(), sent = 0, step; !step?.done; ) log((step = generator.next(sent++)));

function* inner() {
  try {
    yield 1;
  } catch (error) {
    yield `caught ${error}`;
  } finally {
    yield "cleaning";
  }
}
const outer = (function* () {
  return 1 + (yield* inner());
})();
log(outer.next(), outer.throw("it"), outer.return(5), outer.next(), outer.next());

function* naturals() {
  for (let n = 0; ; ) yield n++;
}
let total = 0;
for (const n of naturals()) if ((total += n) > 2e6) break;
log(total);

const resource = (name, fails, key = Symbol.dispose) => ({
  [key]() {
    log("dispose", name);
    if (fails) throw new Error(name);
  },
});
try {
  using a = resource("a", true), none = null, b = resource("b");
  throw new Error("body");
} catch (error) {
  log(error.name, error.error.message, error.suppressed.message);
}
for (using each of [resource(1), resource(2)]) log("turn");

async function* source() {
  try {
    yield* [1, Promise.resolve(2)];
    yield await 3;
  } finally {
    log("closed", await "source");
  }
}
(async () => {
  for await (const item of source()) {
    log(item, Math.max(0, await item, 1));
    if (item === 2) break;
  }
  {
    await using a = resource("sync"), b = resource("async", false, Symbol.asyncDispose), c = null;
  }
  await (async (a = missing) => {})().catch((error) => log(error.name));
  return "end";
})().then(log);
Promise.resolve().then(() => log("tick 1")).then(() => log("tick 2")).then(() => log("tick 3"));
