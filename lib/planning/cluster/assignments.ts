import type { NodeClaim, NodeClaimStatus } from '../../model/api/node-claim.ts';
import { isDeleting, keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isBound, workloadOf } from '../../model/pods.ts';
import { groupBy, indexBy } from '../../model/values/collections.ts';

export type PodAssignments = Required<Pick<NodeClaimStatus, 'plannedPods' | 'plannedWorkloads'>>;

/** What a claim records of the pods that a plan put on its node. `pods` are by `NAMESPACE/NAME`. */
export function assignmentsFor(keys: readonly string[], pods: ReadonlyMap<string, Pod>): PodAssignments {
  const planned = keys.flatMap((key) => pods.get(key) ?? []);
  return {
    plannedPods: [...keys],
    plannedWorkloads: [...groupBy(planned, workloadOf)].map(([workload, { length }]) => ({ workload, pods: length })),
  };
}

/**
 * The claims, with the assignment of each pod that is gone passed to a pending pod of the same workload. An evicted pod's
 * successor has another name, and placing it afresh would undo a tight plan. `pods` must hold every planned pod that exists.
 */
export function withReplacementPods(claims: readonly NodeClaim[], pods: readonly Pod[]): NodeClaim[] {
  const withAssignments = new Set(claims.filter((claim) => !isDeleting(claim) && claim.status.plannedPods?.length));
  if (withAssignments.size === 0) return [...claims];
  const active = indexBy(
    pods.filter((pod) => !isDeleting(pod)),
    keyOf,
  );
  const assigned = new Set([...withAssignments].flatMap(({ status }) => status.plannedPods ?? []));
  const unassigned = [...active].flatMap(([key, pod]) => (isBound(pod) || assigned.has(key) ? [] : pod));
  const replacements: Map<string, Pod[]> = groupBy(unassigned, workloadOf);

  return claims.map((claim) => {
    if (!withAssignments.has(claim)) return claim;
    const { plannedPods = [], plannedWorkloads = [] } = claim.status;
    const kept = plannedPods.flatMap((key) => active.get(key) ?? []);
    const taken = groupBy(kept, workloadOf);
    const successors = plannedWorkloads.flatMap(
      ({ workload, pods: count }) =>
        replacements.get(workload)?.splice(0, count - (taken.get(workload)?.length ?? 0)) ?? [],
    );
    if (successors.length === 0) return claim;
    return { ...claim, status: { ...claim.status, plannedPods: [...kept, ...successors].map(keyOf) } };
  });
}
