import { copiesIn } from '../offerings/vectors.ts';
import type { Draft } from './draft.ts';
import type { Demand } from './pod-groups.ts';

/** Puts pods on nodes that exist or are on their way, and says whether any went. */
export function seatOnExisting(draft: Draft, demand: Demand): boolean {
  const before = demand.count;
  while (demand.count > 0) {
    const vacancy = draft.existing.vacancyFor(demand);
    if (!vacancy) break;
    draft.seat(demand, vacancy);
  }
  return demand.count < before;
}

/** Puts pods into the room that is left on planned nodes, and says whether any went. */
export function fillPlanned(draft: Draft, demand: Demand): boolean {
  if (draft.nodes.size === 0) return false;
  const before = demand.count;
  const needs = draft.needsOf(demand.shape);
  for (const node of draft.nodes) {
    if (demand.count === 0) break;
    const copies = copiesIn(needs.size, node.group.room, node.used);
    if (copies === 0 || !needs.allowed.has(node.group)) continue;
    const count = Math.min(copies, demand.count, draft.admittance(node, needs));
    if (count > 0 && draft.allowedWith(node, needs).has(node.group)) draft.put(node, demand, demand.level, count);
  }
  return demand.count < before;
}
