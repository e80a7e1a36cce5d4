// Fields, private members, `super`, and what a direct `eval` sees of them.
const log = console.log;
const failure = (f) => {
  try {
    f();
  } catch (error) {
    return `${error.name}: ${error.message}`;
  }
};

class Point {
  static count = 0;
  static #origin;
  static {
    Point.#origin = new this(0, 0);
  }
  #secret = Point.count++;
  ["la" + "bel"] = () => `#${this.#secret}`;
  constructor(x, y) {
    Object.assign(this, { x, y, made: new.target.name });
  }
  get #double() {
    return this.#secret * 2;
  }
  set #double(value) {
    this.#secret = value / 2;
  }
  #square() {
    return this.x ** 2 + this.y ** 2;
  }
  norm() {
    return Math.sqrt(this.#square());
  }
  get kind() {
    return `point at ${this.x}`;
  }
  bump() {
    return [(this.#double += 4), eval("this.#secret")];
  }
  static has = (object) => #secret in object;
  static write(object) {
    object.#secret = 1;
  }
}
class Pixel extends Point {
  color = super.kind;
  norm() {
    return (() => super.norm() + eval("super.norm()"))();
  }
}
const pixel = new Pixel(3, 4);
log(pixel, pixel.norm(), pixel.bump(), pixel.label(), Point.has(pixel), Point.has({}), Pixel);
log(failure(() => Point()));
log(failure(() => Point.prototype.norm.call({})));
log(failure(() => Point.write({})));

log(failure(() => class { [(undeclared = 1)]() {} }), failure(() => new (class Orphan extends null {})()));

class Late extends Point {
  constructor(how) {
    const start = () => super(1, 2);
    if (how === "early") this.x;
    if (how === "primitive") try { return 1; } catch {}
    start();
    if (how === "twice") start();
  }
}
for (const how of ["early", "primitive", "twice", "once"]) log(failure(() => new Late(how)));

class Stamp extends function (object) { return object; } {
  #mark;
}
const stamped = {};
new Stamp(stamped);
log(failure(() => new Stamp(stamped)));
log(new (class extends Array {})(1, 2, 3, 4, 5, 6).length, failure(() => class extends Math.abs {})?.slice(0, 9));

// Optimized code takes the parent for a constant, until it changes.
const base = { greet: () => "base" };
const child = { __proto__: base, greet() { return `child of ${super.greet()}`; } };
for (let i = 0; i < 2000; i++) child.greet(), new Pixel(i, i).norm;
base.greet = () => "new base";
log(child.greet());
Object.setPrototypeOf(child, { greet: () => "stranger" });
Object.setPrototypeOf(Pixel, class { other = true; });
log(child.greet(), Object.keys(new Pixel(1, 1)));
log(String(class A { static /* gone */ m() {} }.m));
