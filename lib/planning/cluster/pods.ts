import { controllerOf, isDeleting, keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isDaemonPod, isFinished, isStaticPod } from '../../model/pods.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Cause } from '../offerings/obstacles.ts';
import { movedSeats } from './moved-pods.ts';
import type { ClusterNode } from './nodes.ts';

/** A cluster's pods, by what a plan has to do with them. */
export interface SortedPods {
  /** On a node that stays, by its name. Preempting pods hold their room there too. */
  settled: Map<string, Pod[]>;
  /** Pending, with a seat that a claim or a move records, by that node's name. */
  seated: Map<string, Pod[]>;
  waiting: Pod[];
  /** Pending, but not for Dovetail to place. */
  excluded: { pod: Pod; cause: Cause }[];
}

export function sortPods({ pods, claims }: Snapshot, fleet: readonly ClusterNode[]): SortedPods {
  const sorted: SortedPods = { settled: new Map(), seated: new Map(), waiting: [], excluded: [] };
  const leaving = new Set(fleet.filter(({ state }) => state === 'Leaving').map(({ name }) => name));
  const planned = new Set(claims.flatMap(({ status }) => status.plannedPods ?? []));
  const seats = seatsOf(fleet);
  const moved = movedSeats(pods, fleet);

  const sortPending = (pod: Pod): void => {
    const key = planned.size > 0 ? keyOf(pod) : '';
    const nominee = pod.status?.nominatedNodeName;
    const seat = fleet.length > 0 ? (moved.get(pod) ?? seats.get(key)) : undefined;
    const cause = exclusionOf(pod);
    if (cause) sorted.excluded.push({ pod, cause });
    else if (seat) append(sorted.seated, seat, pod);
    else if (!nominee || planned.has(key) || leaving.has(nominee) || pod.spec.nodeName) sorted.waiting.push(pod);
    else {
      append(sorted.settled, nominee, pod);
      const message = `the scheduler is making room for it on ${nominee} by preemption, so it needs no new node.`;
      sorted.excluded.push({ pod, cause: { code: 'Preempting', message } });
    }
  };

  for (const pod of pods) {
    if (isFinished(pod)) continue;
    const { nodeName } = pod.spec;
    if (nodeName && !leaving.has(nodeName)) append(sorted.settled, nodeName, pod);
    else if (nodeName ? getsSuccessor(pod) : !isDeleting(pod) && !isTiedToNode(pod)) sortPending(pod);
  }
  return sorted;
}

function seatsOf(fleet: readonly ClusterNode[]): Map<string, string> {
  const staying = fleet.filter(({ state }) => state !== 'Leaving');
  return new Map(staying.flatMap(({ name, claim }) => (claim?.status.plannedPods ?? []).map((key) => [key, name])));
}

function append(byNode: Map<string, Pod[]>, name: string, pod: Pod): void {
  const pods = byNode.get(name);
  if (pods) pods.push(pod);
  else byNode.set(name, [pod]);
}

function isTiedToNode(pod: Pod): boolean {
  return isDaemonPod(pod) || isStaticPod(pod);
}

/** Whether a successor is still to come. A terminating pod has one already, unless a StatefulSet waits for its name. */
function getsSuccessor(pod: Pod): boolean {
  const controller = controllerOf(pod);
  return controller !== undefined && !isTiedToNode(pod) && (!isDeleting(pod) || controller.kind === 'StatefulSet');
}

function exclusionOf({ spec }: Pod): Cause | undefined {
  if (spec.schedulingGates?.length) {
    const gates = spec.schedulingGates.map(({ name }) => name).join(', ');
    return {
      code: 'SchedulingGated',
      message: `it waits at the scheduling gate ${gates}. It gets a node once that is removed.`,
    };
  }
  if (spec.schedulerName && spec.schedulerName !== 'default-scheduler') {
    const message = `it belongs to the scheduler ${spec.schedulerName}, whose rules Dovetail does not know. Remove spec.schedulerName, or add nodes for it some other way.`;
    return { code: 'OtherScheduler', message };
  }
  if (spec.resourceClaims?.length) {
    const claims = spec.resourceClaims.map(({ name }) => name).join(', ');
    const message = `it has the resource claim ${claims}, and Dovetail does not plan for dynamic resource allocation. Request the device under resources.limits instead.`;
    return { code: 'Unsupported', message };
  }
  return undefined;
}
