import { HOUR, MINUTE } from '../../model/values/duration.ts';

const MAX_INTERVALS = 288;

/** Something that lasts, in milliseconds from the start. */
export interface Span {
  fromMs: number;
  untilMs: number;
}

export interface Rate extends Span {
  perHour: number;
}

export function totalOf({ fromMs, untilMs, perHour }: Rate): number {
  return ((untilMs - fromMs) / HOUR) * perHour;
}

/** Cuts a run into at most 288 intervals of whole minutes, and gives one figure for each. The last may be shorter. */
export class Intervals {
  readonly startsMs: number[];
  readonly #lengthMs: number;
  readonly #durationMs: number;

  constructor(durationMs: number) {
    this.#durationMs = durationMs;
    this.#lengthMs = Math.ceil(durationMs / MAX_INTERVALS / MINUTE) * MINUTE;
    this.startsMs = Array.from({ length: Math.ceil(durationMs / this.#lengthMs) }, (_, i) => i * this.#lengthMs);
  }

  counts(timesMs: readonly number[]): number[] {
    const counts = this.startsMs.map(() => 0);
    for (const atMs of timesMs) add(counts, this.#indexOf(atMs), 1);
    return counts;
  }

  /** The sum of the rates, averaged over each interval. */
  means(rates: readonly Rate[]): number[] {
    const means = this.startsMs.map(() => 0);
    for (const { fromMs, untilMs, perHour } of rates) {
      for (let index = this.#indexOf(fromMs); index <= this.#indexOf(untilMs); index++) {
        const startMs = index * this.#lengthMs;
        const endMs = Math.min(startMs + this.#lengthMs, this.#durationMs);
        add(means, index, (perHour * (Math.min(untilMs, endMs) - Math.max(fromMs, startMs))) / (endMs - startMs));
      }
    }
    return means;
  }

  /** The most spans that were under way at once. One that takes no time does not count. */
  peaks(spans: readonly Span[]): number[] {
    const changes = new Map(this.startsMs.map((atMs) => [atMs, 0]));
    for (const { fromMs, untilMs } of spans) {
      changes.set(fromMs, (changes.get(fromMs) ?? 0) + 1);
      changes.set(untilMs, (changes.get(untilMs) ?? 0) - 1);
    }
    const peaks = this.startsMs.map(() => 0);
    let level = 0;
    for (const [atMs, change] of [...changes].sort(([a], [b]) => a - b)) {
      const index = this.#indexOf(atMs);
      level += change;
      peaks[index] = Math.max(peaks[index] ?? 0, level);
    }
    return peaks;
  }

  #indexOf(atMs: number): number {
    return Math.min(Math.floor(atMs / this.#lengthMs), this.startsMs.length - 1);
  }
}

function add(values: number[], index: number, amount: number): void {
  values[index] = (values[index] ?? 0) + amount;
}
