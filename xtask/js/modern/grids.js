// Grids and tables: life, flood fill, matrices, a sieve, and hashes on unsigned integers.
const grid = (rows, columns, make) => Array.from({ length: rows }, (_, y) => Array.from({ length: columns }, (_, x) => make(x, y)));
const AROUND = [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];
let world = grid(64, 64, (x, y) => ((x * x + y * 7) % 5 < 2 ? 1 : 0));
for (let generation = 0; generation < 400; generation++) {
  world = world.map((row, y) => row.map((alive, x) => {
    let near = 0;
    for (const [dx, dy] of AROUND) near += world[y + dy]?.[x + dx] ?? 0;
    return near === 3 || (alive && near === 2) ? 1 : 0;
  }));
}
function flood(size) {
  const seen = new Set(['0,0']), queue = [[0, 0]];
  while (queue.length) {
    const [x, y] = queue.shift();
    for (const [dx, dy] of [[0, 1], [1, 0], [0, -1], [-1, 0]]) {
      const [nx, ny] = [x + dx, y + dy], key = `${nx},${ny}`;
      if (nx >= 0 && ny >= 0 && nx < size && ny < size && (nx * ny) % 7 !== 3 && !seen.has(key)) { seen.add(key); queue.push([nx, ny]); }
    }
  }
  return seen.size;
}
const multiply = (a, b) => a.map((row) => b[0].map((_, j) => row.reduce((sum, value, k) => sum + value * b[k][j], 0)));
let matrix = grid(60, 60, (x, y) => (x + y) / 3600);
for (let power = 0; power < 40; power++) matrix = multiply(matrix, grid(60, 60, (x, y) => ((x ^ y) & 3) / 90));
const rotate = (n, by) => (n << by) | (n >>> (32 - by));
let hash = 0x811c9dc5;
for (let n = 0; n < 2e7; n++) hash = (Math.imul(rotate(hash, 5) ^ n, 0x01000193) + Math.clz32(n) + Math.trunc(n / 10) + Math.floor(n / 7)) >>> 0;
console.log(world.flat().reduce((a, b) => a + b), flood(400), matrix[3][4].toFixed(6), hash);
