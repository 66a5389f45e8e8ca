import type { Part, Shape } from './model.ts';

/** The counters of one node, which keep pods apart: hostname spread, anti-affinity and host ports. */
export class Tallies {
  readonly #counts = new Map<number, number>();
  /** By counter: the tightest cap among the shapes present. */
  readonly #limits = new Map<number, number>();

  /** How many more copies of a shape the caps allow, both its own and those of the shapes present. */
  allowance({ tallies, caps }: Shape): number {
    let allowed = Infinity;
    for (let i = 0; i < tallies.length; i++) {
      const limit = this.#limits.get(tallies[i]!);
      if (limit !== undefined) allowed = Math.min(allowed, limit - (this.#counts.get(tallies[i]!) ?? 0));
    }
    for (let i = 0; i < caps.length; i++) {
      const { counter, most } = caps[i]!;
      const spare = most - (this.#counts.get(counter) ?? 0);
      if (spare < 0) return 0;
      if (spare < allowed && tallies.includes(counter)) allowed = spare;
    }
    return allowed;
  }

  add({ tallies, caps }: Shape, count: number): void {
    for (let i = 0; i < tallies.length; i++) {
      this.#counts.set(tallies[i]!, (this.#counts.get(tallies[i]!) ?? 0) + count);
    }
    for (let i = 0; i < caps.length; i++) {
      const { counter, most } = caps[i]!;
      this.#limits.set(counter, Math.min(most, this.#limits.get(counter) ?? most));
    }
  }
}

/** How many copies of a shape may share a node, by its own caps. */
export function mostTogether({ tallies, caps }: Shape): number {
  let together = Infinity;
  for (let i = 0; i < caps.length; i++) {
    const { counter, most } = caps[i]!;
    if (most < 0) return 0;
    if (tallies.includes(counter)) together = Math.min(together, most);
  }
  return together;
}

export function isCounted({ tallies, caps }: Shape): boolean {
  return tallies.length > 0 || caps.length > 0;
}

/** Whether the caps let all of these share a node. */
export function mayShareNode(parts: readonly Part[]): boolean {
  let tallies: Tallies | undefined;
  for (let i = 0; i < parts.length; i++) {
    const { shape, count } = parts[i]!;
    if (!isCounted(shape)) continue;
    tallies ??= new Tallies();
    if (tallies.allowance(shape) < count) return false;
    tallies.add(shape, count);
  }
  return true;
}

/** Pods that limit one another to `most` on a node, and so force a number of nodes whatever their size. */
export interface Crowd {
  counter: number;
  most: number;
  pods: number;
}

export function isInCrowd({ tallies, caps }: Shape, counter: number): boolean {
  return tallies.includes(counter) && caps.some((cap) => cap.counter === counter);
}

/** By counter. */
export function crowdsOf(parts: readonly Part[]): Map<number, Crowd> {
  const crowds = new Map<number, Crowd>();
  for (let i = 0; i < parts.length; i++) {
    const { shape, count } = parts[i]!;
    for (let c = 0; c < shape.caps.length; c++) {
      const { counter, most } = shape.caps[c]!;
      if (!shape.tallies.includes(counter)) continue;
      const crowd = crowds.get(counter) ?? { counter, most, pods: 0 };
      crowd.most = Math.max(crowd.most, most);
      crowd.pods += count;
      crowds.set(counter, crowd);
    }
  }
  return crowds;
}
