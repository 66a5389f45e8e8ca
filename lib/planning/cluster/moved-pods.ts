import { isCreatedSince, isDeleting } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isBound, isFinished, isWorkloadPod, workloadOf } from '../../model/pods.ts';
import { groupBy, indexBy } from '../../model/values/collections.ts';
import { type ClusterNode, isDrainStalled, isMoving } from './nodes.ts';

/* A move records its destinations by workload, because nobody knows the name of an evicted pod's successor in advance. */

/** Room for one pod of a workload on the node that a move has chosen for it. */
interface ReservedSlot {
  workload: string;
  from: string;
  to: string;
  /** A pod of the workload that was created at this time or later is a successor. */
  successorsSince: number;
}

/**
 * The destination of each pod on a moving node, and of each pending successor of such a pod. A successor that already
 * runs on a destination has used up one of its slots.
 */
export function moveDestinations(pods: readonly Pod[], nodes: readonly ClusterNode[], now: number): Map<Pod, string> {
  const destinations = new Map<Pod, string>();
  const slotsByWorkload = groupBy(heldSlots(pods, nodes, now), ({ workload }) => workload);
  if (slotsByWorkload.size === 0) return destinations;

  const active = pods.filter((pod) => !isFinished(pod) && !isDeleting(pod) && slotsByWorkload.has(workloadOf(pod)));
  for (const [workload, replicas] of groupBy(active, workloadOf)) {
    const free: ReservedSlot[] = slotsByWorkload.get(workload) ?? [];
    const take = (suits: (slot: ReservedSlot) => boolean): ReservedSlot | undefined => {
      const index = free.findIndex(suits);
      return index < 0 ? undefined : free.splice(index, 1)[0];
    };
    for (const pod of replicas)
      take((slot) => slot.to === pod.spec.nodeName && isCreatedSince(pod, slot.successorsSince));
    for (const pod of [...replicas.filter(isBound), ...replicas.filter((each) => !isBound(each))]) {
      const slot = take(({ from, successorsSince }) =>
        isBound(pod) ? from === pod.spec.nodeName : isCreatedSince(pod, successorsSince),
      );
      if (slot) destinations.set(pod, slot.to);
    }
  }
  return destinations;
}

/** A stalled drain gives up its room on nodes that are empty. Its pods are then placed like those of any other drain. */
function heldSlots(pods: readonly Pod[], nodes: readonly ClusterNode[], now: number): ReservedSlot[] {
  const slots = slotsOf(nodes);
  const stalled = new Set(nodes.filter((node) => isDrainStalled(node, now)).map(({ name }) => name));
  if (stalled.size === 0) return slots;
  const workloadPods = pods.filter(isWorkloadPod);
  const occupied = new Set(workloadPods.map(({ spec }) => spec.nodeName));
  return slots.filter(({ from, to }) => !stalled.has(from) || occupied.has(to));
}

function slotsOf(nodes: readonly ClusterNode[]): ReservedSlot[] {
  const moving = nodes.filter(isMoving);
  if (moving.length === 0) return [];
  const staying = nodes.filter(({ state }) => state !== 'Leaving');
  const byClaim = indexBy(staying, ({ claim }) => claim?.metadata.name);
  const byName = indexBy(staying, ({ name }) => name);
  return moving.flatMap(({ name: from, claim }) => {
    if (!claim?.status.move) return [];
    const { stage, since, destinations = [] } = claim.status.move;
    const hasSuccessors = stage === 'Surging' || isDeleting(claim);
    const successorsSince = hasSuccessors ? Date.parse(since) : Number.POSITIVE_INFINITY;
    return destinations.flatMap(({ node, workload, pods }) => {
      const to = (byName.get(node) ?? byClaim.get(node))?.name;
      return to ? Array.from({ length: pods }, () => ({ workload, from, to, successorsSince })) : [];
    });
  });
}
