import { copiesIn } from '../offerings/vectors.ts';
import type { PlanDraft } from './draft.ts';
import type { PendingGroup } from './pod-groups.ts';

/** Puts pods on nodes that exist or are on their way, and says whether any went. */
export function fillExisting(draft: PlanDraft, pending: PendingGroup): boolean {
  const before = pending.count;
  while (pending.count > 0) {
    const fit = draft.existing.findFit(pending);
    if (!fit) break;
    draft.placeOnExisting(pending, fit);
  }
  return pending.count < before;
}

/** Puts pods into the room that is left on planned nodes, and says whether any went. */
export function fillPlanned(draft: PlanDraft, pending: PendingGroup): boolean {
  if (draft.nodes.size === 0) return false;
  const before = pending.count;
  const needs = draft.needsOf(pending.shape);
  for (const node of draft.nodes) {
    if (pending.count === 0) break;
    const copies = copiesIn(needs.size, node.offering.room, node.used);
    if (copies === 0 || !needs.allowed.has(node.offering)) continue;
    const count = Math.min(copies, pending.count, draft.roomByTopology(node, needs));
    if (count > 0 && draft.allowedWith(node, needs).has(node.offering))
      draft.placeOnNew(node, pending, pending.level, count);
  }
  return pending.count < before;
}
