import type { Cause } from '../../model/plan.ts';
import { groupBy, sumBy } from '../../model/values/collections.ts';
import { type Resources, sumResources } from '../../model/values/resources.ts';
import type { NodeState } from '../../scheduling/node-state.ts';
import type { Scheduler } from '../../scheduling/scheduler/scheduler.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import { CPU, type Dimensions, MEMORY } from '../offerings/dimensions.ts';
import { copiesIn, plus, type Vector } from '../offerings/vectors.ts';

/*
 * Spare room is capacity that is kept free on purpose. Nothing records on which nodes it lies, so each plan has to find
 * it again. If a plan trusted the packer's arrangement, the next one might not find the same, and buy more, which
 * consolidation would then remove, without end. So one simple rule, `fitSpareRoom`, says whether the room is there,
 * and nodes are added until it says so.
 */

/** `count` units of room, each as large as `shape` and on a node that `shape` may use. */
export type SpareRoom = {
  shape: PodShape;
  count: number;
  /** Why no node is bought for it, though it may use room that exists. */
  hold?: Cause;
} & ({ kind: 'Headroom'; provisioner: string } | { kind: 'Slack' });

/** What is free on one node, and whether a shape may use it. */
export interface FreeSpace<Node> {
  node: Node;
  free: Vector;
  admits(shape: PodShape): boolean;
}

export interface SpareRoomFit<Node> {
  kept: { node: Node; room: SpareRoom }[];
  missing: SpareRoom[];
}

/**
 * Each room in turn fills the spaces in which it wastes least. Only the sizes of the spaces decide, not their names or
 * their order, so every plan comes to the same answer.
 */
export function fitSpareRoom<Node>(
  rooms: readonly SpareRoom[],
  spaces: readonly FreeSpace<Node>[],
  dimensions: Dimensions,
): SpareRoomFit<Node> {
  const fit: SpareRoomFit<Node> = { kept: [], missing: [] };
  const left = spaces.map((space) => ({ ...space }));
  for (const room of largestFirst(rooms)) {
    const size = dimensions.sizeOf(room.shape);
    let wanted = room.count;
    const usable = left
      .filter(({ free, admits }) => copiesIn(size, free) > 0 && admits(room.shape))
      .map((space) => ({ space, waste: wasteOf(size, space.free, wanted) }))
      .sort((a, b) => a.waste - b.waste || compare(a.space.free, b.space.free));
    for (const { space } of usable) {
      if (wanted === 0) break;
      const count = Math.min(wanted, copiesIn(size, space.free));
      fit.kept.push({ node: space.node, room: { ...room, count } });
      space.free = plus(space.free, size, -count);
      wanted -= count;
    }
    if (wanted > 0) fit.missing.push({ ...room, count: wanted });
  }
  return fit;
}

/** The free space of a node that exists or is in flight. */
export function spaceOn(node: NodeState, scheduler: Scheduler, { resources }: Dimensions): FreeSpace<NodeState> {
  return { node, free: resources.map((name) => node.free[name] ?? 0), admits: (shape) => scheduler.fits(shape, node) };
}

/** The requests of all these rooms together. */
export function totalRequests(rooms: readonly SpareRoom[]): Resources {
  return sumResources(rooms.flatMap(({ shape, count }) => Array<Resources>(count).fill(shape.requests)));
}

/** Parts of one room, such as those from several nodes, are joined first. */
function largestFirst(rooms: readonly SpareRoom[]): SpareRoom[] {
  const bySize = ({ shape: { requests: a } }: SpareRoom, { shape: { requests: b } }: SpareRoom): number =>
    (b.cpu ?? 0) - (a.cpu ?? 0) || (b.memory ?? 0) - (a.memory ?? 0);
  return [...groupBy(rooms, ({ shape }) => shape).values()]
    .map((parts) => ({ ...parts[0], count: sumBy(parts, ({ count }) => count) }))
    .sort(bySize);
}

/** The share of the free CPU plus the share of the free memory that stay unused once as many units as fit are there. */
function wasteOf(size: Vector, free: Vector, wanted: number): number {
  const copies = Math.min(wanted, copiesIn(size, free));
  return sumBy([CPU, MEMORY], (i) => 1 - (copies * (size[i] ?? 0)) / (free[i] || 1));
}

function compare(a: Vector, b: Vector): number {
  return plus(a, b, -1).find((difference) => difference !== 0) ?? 0;
}
