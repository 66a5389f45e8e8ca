import { groupBy, sumBy } from '../../model/values/collections.ts';
import { copiesIn, plus, type Vector } from '../offerings/vectors.ts';
import { openNodesFor } from './bulk.ts';
import type { PlanDraft } from './draft.ts';
import type { NewNode } from './new-node.ts';
import { PendingGroup, type PodGroup } from './pod-groups.ts';
import { mergeIntoOthers } from './resizing.ts';

/*
 * Nothing records where headroom lies, so each plan must find it again. Were the packer's arrangement trusted, the next
 * plan might not rediscover it and buy more, and consolidation would undo that without end. So one simple rule says
 * whether the room is there, and nodes are added until that rule is content.
 */

/** A node's free room, and the cohorts that may use it. `node` is absent for one that exists or is on its way. */
interface Space {
  free: Vector;
  admits: readonly boolean[];
  node?: NewNode;
}

interface Seating {
  seats: { space: Space; index: number; count: number }[];
  /** By cohort. */
  left: number[];
}

const MOST_PURCHASES = 8;

/** Finds room for the stand-ins of headroom, and buys what is lacking. Returns the demands that are still short. */
export function keepRoom(draft: PlanDraft, groups: readonly PodGroup[]): PendingGroup[] {
  if (groups.length === 0) return [];
  const sizes = groups.map(({ shape }) => draft.needsOf(shape).size);
  const spaces = [...existingSpaces(draft, groups), ...[...draft.nodes].map((node) => spaceOn(draft, node, groups))];
  const bought: NewNode[] = [];
  let seating = seat(groups, sizes, spaces);
  for (let purchase = 0; purchase < MOST_PURCHASES; purchase++) {
    const buyers = shortOf(groups, seating).filter(({ group }) => !group.hold);
    const nodes = buyers.length > 0 ? openNodesFor(draft, buyers) : [];
    if (nodes.length === 0) break;
    bought.push(...nodes);
    spaces.push(...nodes.map((node) => spaceOn(draft, node, groups)));
    seating = seat(groups, sizes, spaces);
  }

  const pendingGroups = groups.map((group) => new PendingGroup(group, 0));
  for (const { space, index, count } of seating.seats) {
    if (space.node && pendingGroups[index]) draft.placeOnNew(space.node, pendingGroups[index], 0, count);
  }
  for (const node of bought) if (node.contents.length === 0) draft.removeNode(node);
  // Room of one size is found again however it is arranged.
  const isUniform = groupBy(groups, ({ shape }) => shape.nodeRules).size === groups.length;
  const kept = bought.filter((node) => draft.nodes.has(node));
  if (isUniform && !draft.index.expanders) mergeIntoOthers(draft, kept);
  return shortOf(groups, seating);
}

/** Each cohort in turn fills the spaces in which it wastes least. Only their sizes count, not their names or order. */
function seat(groups: readonly PodGroup[], sizes: readonly Vector[], spaces: readonly Space[]): Seating {
  const free = new Map(spaces.map((space) => [space, space.free]));
  const seats: Seating['seats'] = [];
  const left = groups.map(({ pods }, index) => {
    const size = sizes[index] ?? [];
    let wanted = pods.length;
    const fits = [...free]
      .filter(([space, room]) => space.admits[index] && copiesIn(size, room) > 0)
      .map(([space, room]) => ({ space, room, waste: wasteOf(size, room, wanted) }))
      .sort((a, b) => a.waste - b.waste || compare(a.room, b.room));
    for (const { space, room } of fits) {
      if (wanted === 0) break;
      const count = Math.min(wanted, copiesIn(size, room));
      seats.push({ space, index, count });
      free.set(space, plus(room, size, -count));
      wanted -= count;
    }
    return wanted;
  });
  return { seats, left };
}

/** The shares of CPU and of memory that stay free beside as many as fit. */
function wasteOf(size: Vector, room: Vector, wanted: number): number {
  const copies = Math.min(wanted, copiesIn(size, room));
  return sumBy([0, 1], (i) => 1 - (copies * (size[i] ?? 0)) / (room[i] || 1));
}

function compare(a: Vector, b: Vector): number {
  return plus(a, b, -1).find((difference) => difference !== 0) ?? 0;
}

function shortOf(groups: readonly PodGroup[], { left }: Seating): PendingGroup[] {
  return groups
    .map((group, index) => new PendingGroup({ ...group, pods: group.pods.slice(0, left[index]) }, 0))
    .filter(({ count }) => count > 0);
}

function existingSpaces({ existing, index }: PlanDraft, groups: readonly PodGroup[]): Space[] {
  return [...existing.nodes].map((node) => ({
    free: index.dimensions.resources.map((name) => node.free[name] ?? 0),
    admits: groups.map(({ shape }) => existing.fits(shape, node)),
  }));
}

function spaceOn(draft: PlanDraft, node: NewNode, groups: readonly PodGroup[]): Space {
  const admits = groups.map(({ shape }) => {
    const needs = draft.needsOf(shape);
    return draft.allowedWith(node, needs).has(node.offering) && draft.roomByTopology(node, needs) > 0;
  });
  return { free: plus(node.offering.room, node.used, -1), admits, node };
}
