import type { MoveRecord } from '../../model/api/node-claim.ts';
import { isCreatedSince, isDeleting } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isBound, isDaemonPod, isFinished, workloadOf } from '../../model/pods.ts';
import { groupBy, indexBy } from '../../model/values/collections.ts';
import type { ClusterNode } from './nodes.ts';

/* A move records seats by workload, because an evicted pod's successor has a name that nobody knows beforehand. */

interface Seat {
  workload: string;
  /** The node that the pod leaves, and the one that it is meant for. */
  from: string;
  to: string;
  /** No successor is older than this. Creation times are whole seconds. */
  since: number;
}

/** Where the pods of moving nodes, and their pending successors, are meant to go. A successor that has landed used a seat. */
export function movedSeats(pods: readonly Pod[], fleet: readonly ClusterNode[]): Map<Pod, string> {
  const seated = new Map<Pod, string>();
  const seatsByWorkload = groupBy(seatsOf(fleet), ({ workload }) => workload);
  if (seatsByWorkload.size === 0) return seated;
  const active = pods.filter((pod) => !isFinished(pod) && seatsByWorkload.has(workloadOf(pod)));
  for (const [workload, replicas] of groupBy(active, workloadOf)) {
    const free: Seat[] = seatsByWorkload.get(workload) ?? [];
    const take = (suits: (seat: Seat) => boolean): Seat | undefined => {
      const index = free.findIndex(suits);
      return index < 0 ? undefined : free.splice(index, 1)[0];
    };
    const standing = replicas.filter((pod) => !isDeleting(pod));
    for (const pod of standing) take((seat) => seat.to === pod.spec.nodeName && isCreatedSince(pod, seat.since));
    for (const pod of [...standing.filter(isBound), ...standing.filter((each) => !isBound(each))]) {
      const seat = take((each) => (isBound(pod) ? each.from === pod.spec.nodeName : isCreatedSince(pod, each.since)));
      if (seat) seated.set(pod, seat.to);
    }
  }
  return seated;
}

/**
 * The pods as provisioning should see them. Until a move's drain begins it can still be called off, so its pods hold
 * their room at their destinations, and nothing is bought for them even if that room is lost.
 */
export function withRoomHeld(pods: readonly Pod[], fleet: readonly ClusterNode[]): readonly Pod[] {
  const undecided = fleet.filter(({ state, claim }) => state === 'Leaving' && claim?.status.move && !isDeleting(claim));
  if (undecided.length === 0) return pods;
  const names = new Set<string | undefined>(undecided.map(({ name }) => name));
  const seats = movedSeats(pods, fleet);
  return pods.flatMap((pod) => {
    if (!names.has(pod.spec.nodeName) || isDaemonPod(pod)) return pod;
    const nodeName = seats.get(pod);
    return nodeName ? { ...pod, spec: { ...pod.spec, nodeName } } : [];
  });
}

function seatsOf(fleet: readonly ClusterNode[]): Seat[] {
  const moving = fleet.filter(({ claim }) => claim?.status.move && claim.status.move.stage !== 'CalledOff');
  if (moving.length === 0) return [];
  const staying = fleet.filter(({ state }) => state !== 'Leaving');
  const byClaim = indexBy(staying, ({ claim }) => claim?.metadata.name);
  const byName = indexBy(staying, ({ name }) => name);
  return moving.flatMap(({ name: from, claim }) => {
    const { stage, since = '', destinations = [] }: Partial<MoveRecord> = claim?.status.move ?? {};
    const hasSuccessors = stage === 'Surging' || (claim !== undefined && isDeleting(claim));
    const earliest = hasSuccessors ? Date.parse(since) : Number.POSITIVE_INFINITY;
    return destinations.flatMap(({ node, workload, pods }) => {
      const to = (byName.get(node) ?? byClaim.get(node))?.name;
      return to ? Array.from({ length: pods }, () => ({ workload, from, to, since: earliest })) : [];
    });
  });
}
