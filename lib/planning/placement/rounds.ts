import { sumBy } from '../../model/values/collections.ts';
import { buyInBulk } from './bulk.ts';
import type { Draft } from './draft.ts';
import { fillPlanned, seatOnExisting } from './free-room.ts';
import type { Demand } from './pod-groups.ts';
import { repack } from './repacking.ts';
import { mergeIntoOthers } from './resizing.ts';
import { placeSingly } from './singly.ts';

const countOf = (demands: readonly Demand[]): number => sumBy(demands, ({ count }) => count);
const unfinished = (demands: readonly Demand[]): Demand[] => demands.filter(({ count }) => count > 0);

/** Places pods round after round, giving up preferences whenever a round places none. Returns the demands left. */
export function placeAll(draft: Draft, demands: readonly Demand[]): Demand[] {
  const waiting = placeWhileRelaxing(draft, demands);
  const choosy = [...draft.nodes].filter(({ contents }) => contents.some(({ shape, hard }) => shape !== hard));
  if (waiting.length === 0 || choosy.length === 0 || draft.market.limits.length === 0) return waiting;
  // Pods that would like a node to themselves may hold all that a limit allows.
  for (const node of choosy) node.waivePreferences();
  return placeWhileRelaxing(draft, waiting);
}

function placeWhileRelaxing(draft: Draft, demands: readonly Demand[]): Demand[] {
  let waiting = unfinished(demands);
  while (waiting.length > 0) {
    const before = countOf(waiting);
    const levels = sumBy(waiting, ({ level }) => level);
    round(draft, waiting);
    const hasMoved = countOf(waiting) < before || sumBy(waiting, ({ level }) => level) > levels;
    waiting = unfinished(waiting);
    if (!hasMoved && waiting.filter((demand) => demand.relax()).length === 0) break;
  }
  return waiting;
}

function round(draft: Draft, demands: readonly Demand[]): void {
  for (const demand of demands) useFreeRoom(draft, demand);
  const buyers = unfinished(demands).filter(({ cohort }) => !cohort.hold);
  const isFirstPurchase = draft.nodes.size === 0;
  const packed = buyInBulk(draft, buyers);
  const changed = unfinished(buyers).flatMap((demand) => placeSingly(draft, demand));
  // An expander's choice is not to be undone.
  if (draft.market.chain) return;
  repack(draft, [...new Set(changed)]);
  // The packer has already weighed its own nodes against each other.
  const mergeable = new Set(isFirstPurchase ? changed : [...packed, ...changed]);
  mergeIntoOthers(
    draft,
    [...mergeable].filter((node) => draft.nodes.has(node)),
  );
}

/** A spread lets a pod onto one node only after another has gone elsewhere, hence the loop. */
function useFreeRoom(draft: Draft, demand: Demand): void {
  const mayFill = draft.nodes.size > 0 && !demand.cohort.hold && !draft.needsOf(demand.shape).leads;
  do seatOnExisting(draft, demand);
  while (mayFill && demand.count > 0 && fillPlanned(draft, demand));
}
