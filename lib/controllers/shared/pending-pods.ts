import type { NodeClaim } from '../../model/api/node-claim.ts';
import { conditionOf, isDeleting, keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isBound, isDaemonPod, isMarkedUnschedulable } from '../../model/pods.ts';
import { podRequests } from '../../model/requests.ts';
import { memoize } from '../../model/values/memoize.ts';

/** The unbound pods of a cluster, by what is known of them. */
export interface PendingPods {
  /** The scheduler found no node for them, or for a pod of the same shape. It marks only 50 pods a second. */
  provisionable: Pod[];
  /** The scheduler has yet to try them, and may well find them a node. */
  untried: Pod[];
  /** How many of `provisionable` the scheduler has marked itself. */
  marked: number;
}

export function pendingPodsOf(pods: readonly Pod[]): PendingPods {
  const unbound = pods.filter((pod) => !isBound(pod) && !isDeleting(pod) && !isDaemonPod(pod));
  const marked = unbound.filter(isMarkedUnschedulable);
  const failedShapes = new Set(marked.map(shapeKeyOf));
  const pending: PendingPods = { provisionable: [...marked], untried: [], marked: marked.length };
  for (const pod of unbound) {
    if (conditionOf(pod, 'PodScheduled') || pod.spec.schedulingGates?.length) continue;
    (failedShapes.has(shapeKeyOf(pod)) ? pending.provisionable : pending.untried).push(pod);
  }
  return pending;
}

/** Whether provisioning has anything to do: a pod assigned to no claim, pods on a draining node, or a claim left uncommitted. */
export function needsPass(provisionable: readonly Pod[], claims: readonly NodeClaim[]): boolean {
  const active = claims.filter((claim) => !isDeleting(claim));
  const assigned = new Set(active.flatMap(({ status }) => status.plannedPods ?? []));
  return (
    provisionable.some((pod) => !assigned.has(keyOf(pod))) ||
    claims.some(({ status }) => status.phase === 'Draining' && !status.drainedAt) ||
    active.some(({ status }) => !status.phase)
  );
}

const shapeKeyOf = memoize((pod: Pod): string => {
  const { nodeSelector, affinity, tolerations, topologySpreadConstraints, priority, schedulerName } = pod.spec;
  const ports = pod.spec.containers.flatMap((container) => container.ports ?? []).filter(({ hostPort }) => hostPort);
  const volumes = pod.spec.volumes?.flatMap((volume) => volume.persistentVolumeClaim ?? volume.ephemeral ?? []);
  const rules = [nodeSelector, affinity, tolerations, topologySpreadConstraints, ports, volumes];
  return JSON.stringify([pod.metadata.namespace, podRequests(pod), priority, schedulerName, rules]);
});
