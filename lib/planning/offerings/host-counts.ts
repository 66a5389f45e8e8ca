import { memoize } from '../../model/values/memoize.ts';
import { type NodeCaps, nodeCaps } from '../../scheduling/node-caps.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import { NodeCounters } from '../packer/node-counters.ts';

const NO_CAPS: NodeCaps = { countedBy: [], caps: [] };
const memoizedCaps = memoize(nodeCaps);

export function capsOf(shape: PodShape): NodeCaps {
  if (shape.countedBy.length + shape.topologyRules.length + shape.hostPorts.length === 0) return NO_CAPS;
  return memoizedCaps(shape);
}

/**
 * Host ports, hostname spread and hostname anti-affinity within one new node. Every pod's caps bind all the others,
 * so the node is valid in whatever order the scheduler takes its pods.
 */
export class HostCounts {
  readonly #node = new NodeCounters();

  get isEmpty(): boolean {
    return this.#node.counts.size + this.#node.limits.size === 0;
  }

  add(shape: PodShape, count: number): void {
    this.#node.add(capsOf(shape), count);
  }

  /** How many more pods of this shape may join. */
  roomFor(shape: PodShape): number {
    return Math.max(0, this.#node.allowance(capsOf(shape)));
  }

  /** Whether the pods of both could share a node. */
  canShareNodeWith(other: HostCounts): boolean {
    const limits = [...this.#node.limits, ...other.#node.limits];
    return limits.every(([counter, most]) => this.#countOf(counter) + other.#countOf(counter) <= most);
  }

  /** The rules of these pods as those of a single one. It counts once, so where they count more it admits no other. */
  asOneItem(): NodeCaps {
    const { counts, limits } = this.#node;
    const caps = [...limits].map(([counter, most]) => ({ counter, most: this.#countOf(counter) > 1 ? 1 : most }));
    return { countedBy: [...counts.keys()], caps };
  }

  #countOf(counter: number): number {
    return this.#node.counts.get(counter) ?? 0;
  }
}
