import { type Random, seededRandom } from '../../lib/model/values/random.ts';

/** Seeded choices. */
export class Rng {
  readonly #random: Random;

  constructor(seed: number) {
    this.#random = seededRandom(seed);
  }

  /** Dice of their own for one concern, so that its rolls do not shift those of the others. */
  fork(): Rng {
    return new Rng(this.int(0, 2 ** 31));
  }

  chance(probability: number): boolean {
    return probability > 0 && this.#random() < probability;
  }

  /** Both ends included. */
  int(least: number, most: number): number {
    return least + Math.floor(this.#random() * (most - least + 1));
  }

  pick<T>(...choices: [T, ...T[]]): T {
    return choices[this.int(0, choices.length - 1)] as T;
  }

  /** Undefined if there are none. */
  pickFrom<T>(items: readonly T[]): T | undefined {
    return items[this.int(0, items.length - 1)];
  }
}
