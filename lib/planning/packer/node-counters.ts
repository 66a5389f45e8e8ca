import type { Shape, ShapeCount } from './model.ts';
import type { Item } from './problem.ts';

/*
 * Hostname spread, hostname anti-affinity and host ports all limit which pods share a node. They reach the packer as
 * counters: a pod increases some counters on its node, and its caps say how high some counters may be there.
 */

type Counted = Pick<Item, 'countedBy' | 'caps'>;

/** The counters of one node. */
export class NodeCounters {
  readonly counts = new Map<number, number>();
  /** By counter: the tightest cap among the shapes present. */
  readonly limits = new Map<number, number>();

  /** How many more pods of a shape the caps allow, both its own and those of the shapes present. */
  allowance({ countedBy, caps }: Counted): number {
    let allowed = Infinity;
    for (let i = 0; i < countedBy.length; i++) {
      const limit = this.limits.get(countedBy[i]!);
      if (limit !== undefined) allowed = Math.min(allowed, limit - (this.counts.get(countedBy[i]!) ?? 0));
    }
    for (let i = 0; i < caps.length; i++) {
      const { counter, most } = caps[i]!;
      const spare = most - (this.counts.get(counter) ?? 0);
      if (spare < 0) return 0;
      if (spare < allowed && countedBy.includes(counter)) allowed = spare;
    }
    return allowed;
  }

  add({ countedBy, caps }: Counted, count: number): void {
    for (let i = 0; i < countedBy.length; i++) {
      this.counts.set(countedBy[i]!, (this.counts.get(countedBy[i]!) ?? 0) + count);
    }
    for (let i = 0; i < caps.length; i++) {
      const { counter, most } = caps[i]!;
      this.limits.set(counter, Math.min(most, this.limits.get(counter) ?? most));
    }
  }
}

/** How many pods of a shape may share a node, by its own caps. */
export function maxPerNodeOf({ countedBy, caps }: Shape): number {
  let together = Infinity;
  for (let i = 0; i < caps.length; i++) {
    const { counter, most } = caps[i]!;
    if (most < 0) return 0;
    if (countedBy.includes(counter)) together = Math.min(together, most);
  }
  return together;
}

export function usesCounters({ countedBy, caps }: Shape): boolean {
  return countedBy.length > 0 || caps.length > 0;
}

/** Whether the caps let all of these share a node. */
export function mayShareNode(items: readonly ShapeCount[]): boolean {
  let counters: NodeCounters | undefined;
  for (let i = 0; i < items.length; i++) {
    const { shape, count } = items[i]!;
    if (!usesCounters(shape)) continue;
    counters ??= new NodeCounters();
    if (counters.allowance(shape) < count) return false;
    counters.add(shape, count);
  }
  return true;
}

/** Pods that allow at most `most` of themselves on a node, and so need a minimum of nodes whatever their size. */
export interface AntiAffinityGroup {
  counter: number;
  most: number;
  pods: number;
}

export function isInGroup({ countedBy, caps }: Shape, counter: number): boolean {
  return countedBy.includes(counter) && caps.some((cap) => cap.counter === counter);
}

/** By counter. */
export function antiAffinityGroupsOf(items: readonly ShapeCount[]): Map<number, AntiAffinityGroup> {
  const groups = new Map<number, AntiAffinityGroup>();
  for (let i = 0; i < items.length; i++) {
    const { shape, count } = items[i]!;
    for (let c = 0; c < shape.caps.length; c++) {
      const { counter, most } = shape.caps[c]!;
      if (!shape.countedBy.includes(counter)) continue;
      const group = groups.get(counter) ?? { counter, most, pods: 0 };
      group.most = Math.max(group.most, most);
      group.pods += count;
      groups.set(counter, group);
    }
  }
  return groups;
}
