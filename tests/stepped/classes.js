class Point {
  #x;
  y = 2;
  constructor(x) {
    this.#x = x;
  }
  get sum() {
    return this.#x + this.y;
  }
  static of(x) {
    return new this(x);
  }
}
class Scaled extends Point {
  constructor(x, by = x & 3) {
    const doubled = x * 2;
    super(doubled);
    this.by = by;
  }
  get sum() {
    const scale = () => super.sum * this.by;
    return scale();
  }
}
function work(n) {
  return Scaled.of(n).sum + eval("Point.of(n).sum");
}
