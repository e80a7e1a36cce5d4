export type Shape = { side: number };
export function area(shape: Shape): number;
export function area({ side }: Shape): number {
  return side ** 2;
}
