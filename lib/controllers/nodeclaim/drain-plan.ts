import type { NodeClaim } from '../../model/api/node-claim.ts';
import { byCreationTime, isCreatedSince, isDeleting, keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { PodDisruptionBudget } from '../../model/objects/workloads.ts';
import { isPodReady } from '../../model/pods.ts';
import { isHeldInDrain, terminationGraceMs } from '../../model/protection.ts';
import { groupBy } from '../../model/values/collections.ts';
import { MINUTE, SECOND } from '../../model/values/duration.ts';
import { ignoredCordon, isDrainable, waveOf } from '../../planning/disruption/rules/drain-waves.ts';
import { PdbIndex } from '../../planning/disruption/rules/pdbs.ts';

/** A pod this far past its deletion time has a kubelet that will never confirm it. */
const STUCK_AFTER_MS = MINUTE;
const FIRST_RETRY_AFTER_MS = 2 * MINUTE;

export interface DrainPlan {
  /** The pods that must be gone before the instance is terminated. */
  remaining: Pod[];
  evict: Pod[];
  /** Pods of the current wave that ask not to be evicted, or are left to finish. */
  protectedPods: Pod[];
  /** Pods that need all the time that is left of the termination grace period. They are deleted, whatever guards them. */
  overdue: { pod: Pod; gracePeriodSeconds: number }[];
  /** Ready pods that came in spite of the cordon. Waiting for them to go would only let their successors come. */
  returned: Pod[];
}

export interface Drain {
  claim?: NodeClaim;
  startedAt: number;
  /** When the node must be empty. */
  deadline: number;
}

/** What to do now with the pods of a draining node. */
export function planDrain(pods: readonly Pod[], { claim, startedAt, deadline }: Drain, now: number): DrainPlan {
  const isHeld = (pod: Pod): boolean => isHeldInDrain(pod, claim, now);
  const drainable = pods.filter((pod) => isDrainable(pod) && !isStuck(pod, now));
  const hasReturned = (pod: Pod): boolean => ignoredCordon(pod, startedAt) && !isHeld(pod);
  const remaining = drainable.filter((pod) => !hasReturned(pod));
  const active = remaining.filter((pod) => !isDeleting(pod));
  const isOverdue = (pod: Pod): boolean => now >= deadline - terminationGraceMs(pod);
  const wave = Math.min(...remaining.map(waveOf));
  const due = active.filter((pod) => waveOf(pod) === wave && !isOverdue(pod));
  const gracePeriodSeconds = Math.max(1, Math.floor((deadline - now) / SECOND));
  return {
    remaining,
    evict: due.filter((pod) => !isHeld(pod)),
    protectedPods: due.filter((pod) => isHeld(pod)),
    // A pod that came after the deadline stops with the node. Deleting it would bring its successor, without end.
    overdue: active
      .filter((pod) => isOverdue(pod) && !isCreatedSince(pod, Math.max(startedAt, deadline)))
      .map((pod) => ({ pod, gracePeriodSeconds })),
    returned: drainable.filter((pod) => hasReturned(pod) && isPodReady(pod) && !isDeleting(pod)),
  };
}

/** Each PDB that cannot spare all of its pods among those that returned. They stop together. */
export function pdbViolations(
  returned: Pod[],
  podDisruptionBudgets: PodDisruptionBudget[],
): { pods: Pod[]; message: string }[] {
  const pdbs = new PdbIndex({ podDisruptionBudgets, pods: returned });
  const covers = returned.flatMap((pod) => pdbs.covering(pod).map((pdb) => ({ pod, pdb })));
  return [...groupBy(covers, ({ pdb }) => pdb)]
    .filter(([pdb, { length }]) => length > pdbs.statusOf(pdb).disruptionsAllowed)
    .map(([pdb, covered]) => ({
      pods: covered.map(({ pod }) => pod),
      message: `PDB ${keyOf(pdb)} cannot spare the pods that came back in spite of the cordon.`,
    }));
}

/**
 * The oldest of each group of returned pods, once the youngest has run for half of the drain. So the tries come ever
 * further apart. The first waits until the node that was bought for the pods can have opened.
 */
export function podsToRetry(groups: readonly (readonly Pod[])[], drainingMs: number, now: number): Pod[] {
  const lastTryBefore = now - Math.max(FIRST_RETRY_AFTER_MS, drainingMs / 2);
  const rested = groups.filter((pods) => !pods.some((pod) => isCreatedSince(pod, lastTryBefore)));
  return [...new Set(rested.flatMap((pods) => pods.toSorted(byCreationTime).slice(0, 1)))];
}

function isStuck({ metadata: { deletionTimestamp } }: Pod, now: number): boolean {
  return deletionTimestamp !== undefined && now > Date.parse(deletionTimestamp) + STUCK_AFTER_MS;
}
