import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../../lib/controllers/ports/clock.ts';
import { required } from '../../lib/model/values/assert.ts';

interface Sleeper {
  wakeAt: number;
  wake(): void;
}

/** A clock that jumps to the next sleeper whenever all work is waiting on it, so that hours pass in milliseconds. */
export class VirtualClock implements Clock {
  #now: number;
  /** Latest first, so that the next to wake is at the end. */
  readonly #sleepers: Sleeper[] = [];
  readonly #holds = new Set<Promise<unknown>>();

  constructor(startAt: number) {
    this.#now = startAt;
  }

  now(): number {
    return this.#now;
  }

  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = (): void => {
        signal?.removeEventListener('abort', wake);
        this.#sleepers.splice(this.#sleepers.indexOf(sleeper, this.#countLaterThan(sleeper.wakeAt)), 1);
        resolve();
      };
      const sleeper = { wakeAt: this.#now + Math.max(0, ms), wake };
      signal?.addEventListener('abort', wake);
      this.#sleepers.splice(this.#countLaterThan(sleeper.wakeAt), 0, sleeper);
    });
  }

  /** Keeps time still until real I/O has finished. */
  hold<T>(work: Promise<T>): Promise<T> {
    const held = work.finally(() => this.#holds.delete(held));
    this.#holds.add(held);
    return held;
  }

  /** Lets time pass until `done` holds, which it returns, or until `ms` have gone by. */
  async run(ms: number, done: () => boolean = () => false): Promise<boolean> {
    const end = this.#now + ms;
    for (;;) {
      await this.#waitUntilIdle();
      if (done()) return true;
      const next = this.#sleepers.at(-1);
      if (!next || next.wakeAt > end) break;
      this.#now = next.wakeAt;
      next.wake();
    }
    this.#now = end;
    return done();
  }

  /** Lets time pass for as long as `work` needs. */
  async finish<T>(work: Promise<T>, withinMs = 3_600_000): Promise<T> {
    let settled = false;
    void Promise.allSettled([work]).then(() => {
      settled = true;
    });
    if (!(await this.run(withinMs, () => settled))) throw new Error(`Still unfinished after ${withinMs} virtual ms`);
    return work;
  }

  /** By binary search, since a large cluster has thousands of sleepers. */
  #countLaterThan(time: number): number {
    let [low, high] = [0, this.#sleepers.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (required(this.#sleepers[middle], 'a sleeper').wakeAt > time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  async #waitUntilIdle(): Promise<void> {
    await nextTurn();
    while (this.#holds.size > 0) {
      await Promise.allSettled(this.#holds);
      await nextTurn();
    }
  }
}
