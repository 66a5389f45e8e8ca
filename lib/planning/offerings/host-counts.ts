import { getOrCreate } from '../../model/values/collections.ts';
import { type NodeCaps, nodeCaps } from '../../scheduling/node-caps.ts';
import type { PodShape } from '../../scheduling/shapes.ts';

const NO_CAPS: NodeCaps = { countedBy: [], caps: [] };
const known = new WeakMap<PodShape, NodeCaps>();

export function capsOf(shape: PodShape): NodeCaps {
  if (shape.countedBy.length + shape.topologyRules.length + shape.hostPorts.length === 0) return NO_CAPS;
  return getOrCreate(known, shape, () => nodeCaps(shape));
}

/**
 * Host ports, hostname spread and hostname anti-affinity within one new node. Every pod's caps bind all the others,
 * so the node is valid in whatever order the scheduler takes its pods.
 */
export class HostCounts {
  readonly #counts = new Map<number, number>();
  readonly #caps = new Map<number, number>();

  get isEmpty(): boolean {
    return this.#counts.size + this.#caps.size === 0;
  }

  add(shape: PodShape, count: number): void {
    const { countedBy, caps } = capsOf(shape);
    for (const counter of countedBy) this.#counts.set(counter, this.#countOf(counter) + count);
    for (const { counter, most } of caps) this.#caps.set(counter, Math.min(most, this.#capOf(counter)));
  }

  /** How many more pods of this shape may join. */
  roomFor(shape: PodShape): number {
    const { countedBy, caps } = capsOf(shape);
    let room = Infinity;
    for (const counter of countedBy) room = Math.min(room, this.#capOf(counter) - this.#countOf(counter));
    for (const { counter, most } of caps) {
      const left = most - this.#countOf(counter);
      if (left < 0 || countedBy.includes(counter)) room = Math.min(room, left);
    }
    return Math.max(0, room);
  }

  /** Whether the pods of both could share a node. */
  canShareNodeWith(other: HostCounts): boolean {
    for (const [counter, most] of [...this.#caps, ...other.#caps]) {
      if (this.#countOf(counter) + other.#countOf(counter) > most) return false;
    }
    return true;
  }

  /** The rules of these pods as those of a single one. It counts once, so where they count more it admits no other. */
  asOneItem(): NodeCaps {
    const caps = [...this.#caps].map(([counter, most]) => ({ counter, most: this.#countOf(counter) > 1 ? 1 : most }));
    return { countedBy: [...this.#counts.keys()], caps };
  }

  #countOf(counter: number): number {
    return this.#counts.get(counter) ?? 0;
  }

  #capOf(counter: number): number {
    return this.#caps.get(counter) ?? Infinity;
  }
}
