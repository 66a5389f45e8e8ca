import type { NodeClaim } from '../../model/api/node-claim.ts';
import { conditionOf, isDeleting } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { hasHardSpread } from '../../model/pods.ts';
import { groupBy, sumBy } from '../../model/values/collections.ts';
import { SECOND } from '../../model/values/duration.ts';
import { LABEL } from '../../model/values/names.ts';

/*
 * A pod with a spread over zones can land only while its replicas land in the other zones. On a node that opens alone it
 * fails, loses its nomination, and other pods take its room. So nodes that were bought together open together.
 * So do those of a crowd: each node that opens makes the scheduler try every pod, and clear the others' nominations.
 */

/** The reason of a claim's `Ready` condition while its node could open, and waits for the others. */
export const AWAITING_GROUP = 'AwaitingGroup';

/** As many nodes as one invocation has the time to open. */
const LARGEST_GROUP = 100;
/** The scheduler gets through this many in the 2 s for which a lone node waits for quiet. */
const LARGE_BATCH_PODS = 100;
/** A later plan's nodes join a group this young, since they will be ready at about the same time. */
const JOINABLE_FOR_MS = 20 * SECOND;
/** How long the first node to be ready waits for the last. */
const LONGEST_WAIT_MS = 30 * SECOND;
/** Whoever should have opened the group has by then waited, and had a whole invocation. Sooner, all would steer at once. */
const TAKE_OVER_AFTER_MS = LONGEST_WAIT_MS + 60 * SECOND;

/** The group for `count` new claims: a young one that has room, or else a new one named `batch`. None if too many. */
export function groupFor(count: number, batch: string, claims: readonly NodeClaim[], now: number): string | undefined {
  if (count > LARGEST_GROUP) return undefined;
  const isYoung = (claim: NodeClaim): boolean =>
    isUnopened(claim) && now - Date.parse(claim.metadata.creationTimestamp ?? '') < JOINABLE_FOR_MS;
  const joinable = [...groupBy(claims, groupOf)].find(
    ([group, members]) => group && members.length + count <= LARGEST_GROUP && members.every(isYoung),
  );
  return joinable?.[0] ?? batch;
}

export function inGroup(claim: NodeClaim, group: string | undefined): NodeClaim {
  if (!group) return claim;
  return {
    ...claim,
    metadata: { ...claim.metadata, labels: { ...claim.metadata.labels, [LABEL.openingGroup]: group } },
  };
}

export function groupOf({ metadata }: NodeClaim): string | undefined {
  return metadata.labels?.[LABEL.openingGroup];
}

/** Whether the claims' pods are too many to stay nominated while the nodes open in turn. Replicas can swap seats freely. */
export function isLargeBatch(claims: readonly NodeClaim[]): boolean {
  const assignments = claims.flatMap(({ status }) => status.plannedWorkloads ?? []);
  return (
    sumBy(assignments, ({ pods }) => pods) > LARGE_BATCH_PODS &&
    groupBy(assignments, ({ workload }) => workload).size > 1
  );
}

/** Whether a pod's admission to one node depends on pods that land on others. */
export function needsOtherNodes({ spec }: Pod): boolean {
  const affinities = spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return hasHardSpread({ spec }) || affinities.some(({ topologyKey }) => topologyKey !== LABEL.hostname);
}

/** Since when a claim has waited for its group, if it does. */
export function waitingSince(claim: NodeClaim): number | undefined {
  const ready = conditionOf(claim, 'Ready');
  if (ready?.reason !== AWAITING_GROUP || !isUnopened(claim)) return undefined;
  return Date.parse(ready.lastTransitionTime ?? '') || 0;
}

/**
 * The claims whose nodes the visitor of a waiting claim is to open now, or else when to ask again. The job falls to
 * the claim that has waited longest, once no member is still on its way or its patience has run out.
 */
export function membersToOpen(
  reconciled: NodeClaim,
  group: readonly NodeClaim[],
  now: number,
): NodeClaim[] | { waitMs: number } {
  const others = group.filter((claim) => isUnopened(claim) && claim.metadata.name !== reconciled.metadata.name);
  const since = (claim: NodeClaim): number => waitingSince(claim) ?? now;
  const waiting = [reconciled, ...others.filter((claim) => waitingSince(claim) !== undefined)].sort(
    (a, b) => since(a) - since(b) || a.metadata.name.localeCompare(b.metadata.name),
  );
  const waitedMs = now - since(reconciled);
  const isComplete = waiting.length > others.length;
  if (waiting[0] !== reconciled) {
    // Each look lists the group, so the members of a large one look less often.
    const waitMs = Math.min(
      Math.max(10 * SECOND, waiting.length * SECOND),
      LONGEST_WAIT_MS,
      TAKE_OVER_AFTER_MS - waitedMs,
    );
    return waitMs > 0 ? { waitMs } : waiting;
  }
  return isComplete || waitedMs >= LONGEST_WAIT_MS ? waiting : { waitMs: SECOND };
}

/** Whether a claim's node has yet to open, and still may. */
export function isUnopened(claim: NodeClaim): boolean {
  const { phase } = claim.status;
  return !isDeleting(claim) && (phase === 'Committed' || phase === 'Launched' || phase === 'Registered');
}
