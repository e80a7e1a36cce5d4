function Point(x, y) {
  this.x = x;
  this.y = y;
}
Point.prototype = {
  get norm() { const square = this.x * this.x; return square + this.y; },
  set both(value) { this.x = this.y = value; },
  plus(other) { return new Point(this.x + other.x, this.y + other.y); },
  valueOf() { return this.x; },
};
function work(n) {
  const p = new Point(n & 15, 0.25);
  const q = p.plus(p);
  q.both = p.norm;
  return q + 1;
}
