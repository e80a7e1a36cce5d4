interface Shape {
  area(): number;
}
class Circle implements Shape {
  constructor(private radius: number) {}
  area(): number {
    return Math.PI * this.radius * this.radius;
  }
}
function totalArea(shapes: Shape[]): number {
  let sum = 0;
  for (const shape of shapes) {
    sum += shape.area();
  }
  return sum;
}
const makeCircle = (size: number) => new Circle(size);
const circles = [1, 2, 3].map(makeCircle);
console.log("é😀 =", Math.round(totalArea(circles)));
