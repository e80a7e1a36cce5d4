// Properties through every way of storing them, and the messages of what is refused.
'use strict';
function attempt(f) {
  try { console.log(String(f())); } catch (e) { console.log(e.name + ': ' + e.message); }
}

const ordered = { b: 1, 2: 1, a: 1, 1: 1, 4294967295: 1, 4294967294: 1 };
delete ordered.b;
ordered.b = 2;
console.log(Object.keys(ordered).join());

const map = {};
for (let i = 0; i < 100; i++) map['k' + i] = i;
for (let i = 0; i < 97; i++) delete map['k' + i];
map.k0 = 'again';
const heir = Object.create(map);
heir.k98 = 'own';
let seen = '';
for (const key in heir) { seen += key + '=' + heir[key] + ' '; delete map.k99; }
console.log(seen);

const frozen = Object.freeze({ x: 1, get y() { return 2; }, 0: 3 });
attempt(() => { frozen.x = 2; });
attempt(() => { frozen.y = 2; });
attempt(() => { frozen.z = 2; });
attempt(() => delete frozen[0]);
attempt(() => Object.defineProperty(frozen, 'x', { value: 5 }));
attempt(() => { Object.create(frozen).x = 2; });
attempt(() => { 'abc'.x = 1; });
attempt(() => null.x);
attempt(() => { undefined[1] = 1; });
attempt(() => 'x' in 1);
attempt(() => ({}) instanceof ({}));
attempt(() => { const a = {}; a.__proto__ = Object.create(a); });
attempt(() => Object.create(null) + '');

const fixed = [1, 2, 3, 4];
Object.defineProperty(fixed, 1, { configurable: false });
try { fixed.length = 0; } catch (e) { console.log(e.name, fixed.length); }
attempt(() => { fixed.length = -1; });

// Caches must notice each change to a prototype.
function Point() { this.x = 1; }
Point.prototype.kind = 'first';
const point = new Point();
function kind(p) { return p.kind; }
function warm() { let last; for (let i = 0; i < 2000; i++) last = kind(point); console.log(last); }
warm();
Point.prototype.kind = 'second';
warm();
Object.defineProperty(Point.prototype, 'kind', { get: function () { return 'getter ' + this.x; } });
warm();
delete Point.prototype.kind;
warm();
Object.setPrototypeOf(Point.prototype, { kind: 'inherited' });
warm();
Point.prototype = {};
console.log(point instanceof Point, new Point() instanceof Point);

const Bound = Point.bind(null, 1);
console.log(Bound.name, Bound.length, new Bound() instanceof Point, new Point() instanceof Bound);
console.log([null, [], Point, new Error(), 1, Math, new Uint8Array(1)].map(v => Object.prototype.toString.call(v)).join(''));
