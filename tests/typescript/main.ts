// Every kind of syntax that stripping erases. `main.out` is what node prints.
import type { Stats } from 'node:fs';
import { type Shape, area, type Unused as Other, } from './shapes.mts';
import { createRequire } from 'node:module';
export type { Shape };
export type * from './missing.ts';
export { type Other, area };
export interface Größe<in out T = '😀'> extends Array<T> { [key: string]: unknown }
export default interface Nothing {}
declare global { var answer: number }
declare module 'elsewhere' { export const x: 1 }
declare const injected: number, other: string;
declare function external(a: number): void;
declare class Ambient { x: number }
export declare enum Gone { A }
namespace OnlyTypes.Inner { export type A = 1; interface B {} }

const place = (): string => /main\.ts:\d+:\d+/.exec(new Error().stack!.split('\n')[2])![0];
let größe: '😀' | undefined, late!: number; console.log(place());

function pick(a: string): string;
function pick<const T extends readonly unknown[]>(this: void, a: T, b?: number, ...rest: T[]): T;
function pick(this: void /* , */, a: any, b /* ? */ ?: number, { c = 1 }: { c?: number } = {}): unknown {
  return [a, b, c];
}
console.log(pick<[1]>([1]), pick.length, (pick<[2]>).name);

abstract class Base<T> implements Iterable<T>, Object {
  [key: string]: unknown;
  abstract size(): number;
  protected abstract readonly tag: string
  declare kind: string;
  private static readonly made: number = 0
  public ['com' + 'puted']?: number = 1
  private *[Symbol.iterator]<U>(): Iterator<T> { yield 1 as T; }
  get: number
  readonly?: boolean;
  public!: string;
  #secret?: number = 2;
  constructor();
  constructor(a?: number) {}
  public static async make?<U>(): Promise<void> {}
  protected get secret(): number { return this.#secret!; }
}
const Derived = class extends Base<number> implements Object {
  override size(): number { return super.secret; }
};
const derived = new Derived();
console.log({ ...derived }, [...derived], derived.size(), String(derived.size), Base.made);

const generic = async <
  T,
>(value: T): Promise<
  T
> => value;
function guard() { return <
  T>(x: T): x is T => true }
console.log(await generic<number>(1), guard()(0));

let total = 1 as number
(console.log)('no call', total)
total = 2 satisfies number
type Between = 1
[3].forEach((it) => console.log(it! + total));
(total as any)++, total! += 1, [total!] = [total * 2 as number as any + 1];
if (total) type Dangling = 1; else console.log('never');
try { (null as any)!.x; } catch (error: unknown) { console.log(total, derived?.size!(), String.raw<any>`a${1 as 1}`); }
for (const [key, value] of Object.entries<number>({ a: 1 } as const) as [string, number][]) console.log(key, value < 2);
console.log(area({ side: 3 }), createRequire(import.meta.url)('./sum.cts')(1, 2));
