import { sumBy } from '../../model/values/collections.ts';
import { buyInBulk } from './bulk.ts';
import type { PlanDraft } from './draft.ts';
import { fillExisting, fillPlanned } from './free-room.ts';
import type { PendingGroup } from './pod-groups.ts';
import { packTogether } from './repacking.ts';
import { mergeIntoOthers } from './resizing.ts';
import { placeSingly } from './singly.ts';

const countOf = (pendingGroups: readonly PendingGroup[]): number => sumBy(pendingGroups, ({ count }) => count);
const unfinished = (pendingGroups: readonly PendingGroup[]): PendingGroup[] =>
  pendingGroups.filter(({ count }) => count > 0);

/** Places pods round after round, giving up preferences whenever a round places none. Returns the groups that still have pods. */
export function placeAll(draft: PlanDraft, pendingGroups: readonly PendingGroup[]): PendingGroup[] {
  const waiting = placeWhileRelaxing(draft, pendingGroups);
  const withPreferences = [...draft.nodes].filter(({ contents }) =>
    contents.some(({ shape, hardShape }) => shape !== hardShape),
  );
  if (waiting.length === 0 || withPreferences.length === 0 || draft.limits.length === 0) return waiting;
  // Pods that prefer a node to themselves may have used up a limit, so their nodes now take other pods too.
  for (const node of withPreferences) node.waivePreferences();
  return placeWhileRelaxing(draft, waiting);
}

function placeWhileRelaxing(draft: PlanDraft, pendingGroups: readonly PendingGroup[]): PendingGroup[] {
  let waiting = unfinished(pendingGroups);
  while (waiting.length > 0) {
    const before = countOf(waiting);
    const levels = sumBy(waiting, ({ level }) => level);
    round(draft, waiting);
    const hasMoved = countOf(waiting) < before || sumBy(waiting, ({ level }) => level) > levels;
    waiting = unfinished(waiting);
    if (!hasMoved && waiting.filter((pending) => pending.relax()).length === 0) break;
  }
  return waiting;
}

function round(draft: PlanDraft, pendingGroups: readonly PendingGroup[]): void {
  for (const pending of pendingGroups) useFreeRoom(draft, pending);
  const needingNodes = unfinished(pendingGroups).filter(({ group }) => !group.hold);
  const isFirstPurchase = draft.nodes.size === 0;
  const packed = buyInBulk(draft, needingNodes);
  const changed = unfinished(needingNodes).flatMap((pending) => placeSingly(draft, pending));
  // An expander's choice is not to be undone.
  if (draft.index.expanders) return;
  packTogether(draft, [...new Set(changed)]);
  // The packer has already weighed its own nodes against each other.
  const mergeable = new Set(isFirstPurchase ? changed : [...packed, ...changed]);
  mergeIntoOthers(
    draft,
    [...mergeable].filter((node) => draft.nodes.has(node)),
  );
}

/** A spread lets a pod onto one node only after another has gone elsewhere, hence the loop. */
function useFreeRoom(draft: PlanDraft, pending: PendingGroup): void {
  const mayFill = draft.nodes.size > 0 && !pending.group.hold && !draft.needsOf(pending.shape).isHostAffinityTarget;
  do fillExisting(draft, pending);
  while (mayFill && pending.count > 0 && fillPlanned(draft, pending));
}
