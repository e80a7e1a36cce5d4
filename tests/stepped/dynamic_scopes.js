function inWith(object, x) {
  var y = 1;
  with (object) {
    y = x + y;
    x = 5;
  }
  return x + y;
}
function inEval(x) {
  let seen = x;
  eval('var added = x + 1; seen += added;');
  return seen + added;
}
function work(n) {
  return inWith({ x: 2 }, n) + inEval(n);
}
