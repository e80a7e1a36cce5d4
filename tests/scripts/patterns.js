// Parameters, destructuring, spread and `for … of`, also where iteration can be observed.
const log = console.log;
const failure = (f) => {
  try {
    f();
  } catch (error) {
    return `${error.name}: ${error.message}`;
  }
};

function defaults(a, b = a + 1, { c = b * 2, ...others } = {}, ...rest) {
  return [a, b, c, others, rest, arguments.length];
}
log(defaults(1), defaults(1, 5, { d: 4 }, 6, 7), defaults.length);
log(failure(() => ((a = b, b) => a)()));
function apart(read = () => x, x = "parameter") {
  var x = "body";
  return [read(), x];
}
log(apart(), ((x, y = 0) => { var x; return x; })(3));
log(((a = eval("var hidden = 1; hidden")) => [a, hidden])());

const [first, , third = "default", ...tail] = [1, 2, undefined, 4, 5];
const { ["ke" + "y"]: computed, nested: [{ deep }] = [{ deep: 0 }] } = { key: 1 };
log(first, third, tail, computed, deep);
let left = 1, right = 2;
const target = {};
log(([left, right, target.x = 3] = [right, left]), left, right, target);
log(failure(() => { const { p } = null; }));
log(failure(() => { for (const item of target); }));

const events = [];
const counting = (limit) => ({
  [Symbol.iterator]() {
    let count = 0;
    return {
      next: () => (events.push("next"), { done: ++count > limit, value: count }),
      return: () => (events.push("return"), {}),
    };
  },
});
const observe = (f) => log(failure(f), events.splice(0).join());
observe(() => { const [a] = counting(3); });
observe(() => { const [a, b, c] = counting(1); });
observe(() => { [{}.a.b] = counting(1); });
observe(() => { outer: for (const a of counting(2)) for (const b of counting(2)) continue outer; });
observe(() => { for (const a of counting(2)) throw new RangeError("inside"); });

const growing = [1, 2];
for (const item of growing) if (item < 3) growing.push(item + 2);
const closures = [];
for (let [key, value] of Object.entries({ a: 1, b: 2 })) closures.push(() => key + value);
log(growing, closures.map((f) => f()));
log([0, ..."ab", , ...new Set([1])], Math.max(...growing, 0), new Array(...growing), { a: 0, ...{ a: 1, b: 2 }, c: 3 });

const pass = (...list) => [Array.of(...list), new Array(0, ...list).length].join(";");
log([0, 1, 4, 5].map((length) => pass(...Array(length).keys())));

// Code that has counted through arrays must notice that their iterators change.
function sum(items) {
  let total = 0;
  for (const item of items) total += item;
  const [head] = items;
  return total + head;
}
for (let i = 0; i < 2000; i++) sum(growing);
const iterators = Object.getPrototypeOf([].values());
const next = iterators.next;
iterators.next = function () {
  const result = next.call(this);
  result.value *= 10;
  return result;
};
const changed = sum(growing);
iterators.next = next;
log(changed, sum(growing));

const tag = (strings, ...values) => [strings, strings.raw, values];
const site = () => tag`a\n${1}\unicode`;
log(site(), site()[0] === site()[0], 2 ** 3 ** 2, 2n ** 70n);
const symbol = Symbol("s");
log({ [symbol]: () => {}, [1 + 1]: class {}, get ["a" + "b"]() {} });
