import type { ItemType } from './item-types.ts';
import type { BinType } from './model.ts';
import type { LpColumn } from './simplex.ts';

/*
 * Builds candidate patterns for column-generation.ts, by a greedy heuristic for the knapsack problem at the dual
 * prices.
 */

/** A bin type, prepared for building patterns. */
export interface PatternBin {
  binType: BinType;
  /** The bin type's room, followed by its slots for each tight anti-affinity group. */
  room: readonly number[];
  /** The indexes of the item types that it can hold. */
  types: readonly number[];
}

/** One way to fill a node: `amounts[i]` pods of the item type `rows[i]`. */
export interface Pattern extends LpColumn {
  bin: PatternBin;
}

/** The share of the free room that one step may fill. */
const STEP_SHARE = 0.5;

/** One builder makes thousands of patterns, so it reuses flat arrays. */
export class PatternBuilder {
  readonly #dimensions: number;
  /** The size of each item type, one after another. */
  readonly #sizes: Float64Array;
  readonly #maxPerNode: Int32Array;
  readonly #counts: Int32Array;
  readonly #room: Float64Array;
  readonly #candidates: Int32Array;
  #present: number[] = [];

  constructor(types: readonly ItemType[]) {
    this.#dimensions = types[0]!.size.length;
    this.#sizes = new Float64Array(types.flatMap(({ size }) => size));
    this.#maxPerNode = new Int32Array(types.map(({ maxPerNode }) => maxPerNode));
    this.#counts = new Int32Array(types.length);
    this.#room = new Float64Array(this.#dimensions);
    this.#candidates = new Int32Array(types.length);
  }

  clear({ room }: PatternBin): void {
    this.#counts.fill(0);
    this.#present = [];
    this.#room.set(room);
  }

  /** Adds pods that are known to fit, or as many of them as may share a node. */
  add(type: number, wanted: number): void {
    const count = Math.min(wanted, this.#maxPerNode[type]! - this.#counts[type]!);
    if (count <= 0) return;
    if (this.#counts[type] === 0) this.#present.push(type);
    this.#counts[type]! += count;
    const dimensions = this.#dimensions;
    for (let d = 0; d < dimensions; d++) this.#room[d]! -= count * this.#sizes[type * dimensions + d]!;
  }

  /**
   * Fills the free room, each time with some pods of the item type that would give it the highest value. The fraction
   * of a pod that would not fit is weighted by `optimism`, from 0 to 1, since a smaller type may use that room.
   */
  complete({ types }: PatternBin, prices: Float64Array, optimism: number): void {
    const dimensions = this.#dimensions;
    const sizes = this.#sizes;
    const room = this.#room;
    const candidates = this.#candidates;
    candidates.set(types);
    for (let remaining = types.length; ; ) {
      let best = -1;
      let highest = 0;
      let bestTimes = 0;
      for (let i = 0; i < remaining; i++) {
        const type = candidates[i]!;
        const times = timesWithin(sizes, type * dimensions, room);
        if (times < 1 || this.#counts[type] === this.#maxPerNode[type]) {
          candidates[i--] = candidates[--remaining]!;
          continue;
        }
        const whole = Math.floor(times);
        const score = prices[type]! * (whole + (times - whole) * optimism);
        if (score > highest) {
          best = type;
          highest = score;
          bestTimes = times;
        }
      }
      if (best < 0) return;
      this.add(best, Math.max(1, Math.floor(bestTimes * STEP_SHARE)));
    }
  }

  value(prices: Float64Array): number {
    const present = this.#present;
    let value = 0;
    for (let i = 0; i < present.length; i++) value += prices[present[i]!]! * this.#counts[present[i]!]!;
    return value;
  }

  toPattern(bin: PatternBin): Pattern {
    const rows = this.#present;
    return { cost: bin.binType.price, rows, amounts: rows.map((type) => this.#counts[type]!), bin };
  }
}

function timesWithin(sizes: Float64Array, start: number, room: Float64Array): number {
  let times = 1e9;
  for (let d = 0; d < room.length; d++) if (sizes[start + d]! * times > room[d]!) times = room[d]! / sizes[start + d]!;
  return times;
}
