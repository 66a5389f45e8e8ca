import { groupBy, sumBy } from '../../model/values/collections.ts';
import type { NodeState } from '../../scheduling/node-state.ts';
import { packOntoNewNodes } from './bulk.ts';
import type { PlanDraft } from './draft.ts';
import type { NewNode } from './new-node.ts';
import { mergeIntoOthers } from './resizing.ts';
import { type FreeSpace, fitSpareRoom, type SpareRoom } from './spare-room.ts';

/** A purchase nearly always settles it. More are needed only if rooms of several sizes take each other's space. */
const MOST_PURCHASES = 8;

/**
 * Keeps room free on the nodes of a draft, and buys nodes for what does not fit, for up to `maxCost` dollars an hour.
 * Returns the room that is still missing.
 */
export function keepSpareRoom(draft: PlanDraft, rooms: readonly SpareRoom[], maxCost = Infinity): SpareRoom[] {
  if (rooms.length === 0) return [];
  const { dimensions, expanders } = draft.index;
  const spaces: FreeSpace<NodeState | NewNode>[] = [
    ...draft.existing.spaces(dimensions),
    ...[...draft.nodes].map((node) => spaceOnNew(draft, node)),
  ];
  const bought: NewNode[] = [];
  let fit = fitSpareRoom(rooms, spaces, dimensions);
  for (let purchase = 0; purchase < MOST_PURCHASES; purchase++) {
    const nodes = buyNodes(draft, fit.missing, maxCost - sumBy(bought, ({ offering }) => offering.cost));
    if (nodes.length === 0) break;
    bought.push(...nodes);
    spaces.push(...nodes.map((node) => spaceOnNew(draft, node)));
    fit = fitSpareRoom(rooms, spaces, dimensions);
  }

  for (const { node, room } of fit.kept) draft.keepFree(node, room);
  for (const node of bought) if (node.spareRoom.length === 0) draft.removeNode(node);
  // Merging nodes rearranges the room. The next plan is sure to find it again only if each node holds one size of it.
  const shapes = new Set(rooms.map(({ shape }) => shape));
  const hasOneSize = groupBy(shapes, ({ nodeRules }) => nodeRules).size === shapes.size;
  if (hasOneSize && !expanders)
    mergeIntoOthers(
      draft,
      bought.filter((node) => draft.nodes.has(node)),
    );
  return fit.missing;
}

/** Adds empty nodes that would hold these rooms. If they cost too much together, only the cheapest are kept. */
function buyNodes(draft: PlanDraft, rooms: readonly SpareRoom[], maxCost: number): NewNode[] {
  const wanted = rooms
    .filter(({ hold }) => !hold)
    .map(({ shape, count }) => {
      const needs = draft.needsOf(shape);
      return { needs, count, offerings: draft.index.purchasable(needs.allowed, needs.size) };
    });
  const nodes = packOntoNewNodes(draft, wanted).nodes.sort((a, b) => a.offering.cost - b.offering.cost);
  let cost = 0;
  return nodes.filter((node) => {
    cost += node.offering.cost;
    if (cost > maxCost) draft.removeNode(node);
    return cost <= maxCost;
  });
}

function spaceOnNew(draft: PlanDraft, node: NewNode): FreeSpace<NewNode> {
  return {
    node,
    free: node.free,
    admits: (shape) => draft.needsOf(shape).allowed.has(node.offering),
  };
}
