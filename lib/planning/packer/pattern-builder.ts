import type { Offer } from './model.ts';
import type { Kind } from './pattern-rows.ts';
import type { Column } from './simplex.ts';

/** An offer as patterns see it. */
export interface Frame {
  offer: Offer;
  /** The offer's, followed by its places in each tight crowd. */
  room: readonly number[];
  /** The indexes of the kinds that it can hold. */
  kinds: readonly number[];
}

/** One way to fill a node: `amounts[i]` pods of the kind `rows[i]`. */
export interface Pattern extends Column {
  frame: Frame;
}

/** The share of the room that one step may give away. */
const STEP_SHARE = 0.5;

/** A pattern in the making. One sketch is drawn over thousands of times, so it keeps to flat arrays that it reuses. */
export class Sketch {
  readonly #dimensions: number;
  /** Kind after kind. */
  readonly #sizes: Float64Array;
  readonly #most: Int32Array;
  readonly #counts: Int32Array;
  readonly #room: Float64Array;
  readonly #candidates: Int32Array;
  #present: number[] = [];

  constructor(kinds: readonly Kind[]) {
    this.#dimensions = kinds[0]!.size.length;
    this.#sizes = new Float64Array(kinds.flatMap(({ size }) => size));
    this.#most = new Int32Array(kinds.map(({ mostPerNode }) => mostPerNode));
    this.#counts = new Int32Array(kinds.length);
    this.#room = new Float64Array(this.#dimensions);
    this.#candidates = new Int32Array(kinds.length);
  }

  clear({ room }: Frame): void {
    this.#counts.fill(0);
    this.#present = [];
    this.#room.set(room);
  }

  /** Adds pods that are known to fit, or as many of them as may share a node. */
  add(kind: number, wanted: number): void {
    const count = Math.min(wanted, this.#most[kind]! - this.#counts[kind]!);
    if (count <= 0) return;
    if (this.#counts[kind] === 0) this.#present.push(kind);
    this.#counts[kind]! += count;
    const dimensions = this.#dimensions;
    for (let d = 0; d < dimensions; d++) this.#room[d]! -= count * this.#sizes[kind * dimensions + d]!;
  }

  /**
   * Fills the room that is left, each time with some of the kind that would make most of it. The fraction of a pod
   * that would not fit counts by `optimism`, from 0 to 1, since a smaller kind may use that room.
   */
  complete({ kinds }: Frame, prices: Float64Array, optimism: number): void {
    const dimensions = this.#dimensions;
    const sizes = this.#sizes;
    const room = this.#room;
    const candidates = this.#candidates;
    candidates.set(kinds);
    for (let left = kinds.length; ; ) {
      let best = -1;
      let highest = 0;
      let bestTimes = 0;
      for (let i = 0; i < left; i++) {
        const kind = candidates[i]!;
        const times = timesWithin(sizes, kind * dimensions, room);
        if (times < 1 || this.#counts[kind] === this.#most[kind]) {
          candidates[i--] = candidates[--left]!;
          continue;
        }
        const whole = Math.floor(times);
        const score = prices[kind]! * (whole + (times - whole) * optimism);
        if (score > highest) {
          best = kind;
          highest = score;
          bestTimes = times;
        }
      }
      if (best < 0) return;
      this.add(best, Math.max(1, Math.floor(bestTimes * STEP_SHARE)));
    }
  }

  worth(prices: Float64Array): number {
    const present = this.#present;
    let worth = 0;
    for (let i = 0; i < present.length; i++) worth += prices[present[i]!]! * this.#counts[present[i]!]!;
    return worth;
  }

  toPattern(frame: Frame): Pattern {
    const rows = this.#present;
    return { cost: frame.offer.price, rows, amounts: rows.map((kind) => this.#counts[kind]!), frame };
  }
}

function timesWithin(sizes: Float64Array, start: number, room: Float64Array): number {
  let times = 1e9;
  for (let d = 0; d < room.length; d++) if (sizes[start + d]! * times > room[d]!) times = room[d]! / sizes[start + d]!;
  return times;
}
