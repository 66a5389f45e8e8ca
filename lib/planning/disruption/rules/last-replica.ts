import type { Provisioner } from '../../../model/api/provisioner.ts';
import { isCreatedSince, keyOf } from '../../../model/objects/meta.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import { ordinalOf } from '../../../model/owners.ts';
import { isBound, isWorkloadPod } from '../../../model/pods.ts';
import { isSafeToEvict } from '../../../model/protection.ts';
import type { Snapshot } from '../../../model/snapshot.ts';
import { isServing } from '../../../model/surge.ts';
import { toleratesLeaving } from '../../../model/taints.ts';
import { groupBy } from '../../../model/values/collections.ts';
import { type Blocker, isForSaving } from './move.ts';
import { type Replicas, replicaIndexOf } from './replica-index.ts';
import { mostReplicasAway, SUCCESSOR_TIMEOUT_MS } from './turns.ts';

interface IntendedMove {
  provisioner: Provisioner;
  reason: string;
  /** Whether a `terminationGracePeriod` ends the drain, whatever the PDBs say. */
  hasDeadline: boolean;
}

/** What keeps a node whose drain would leave a workload with no Ready pod, or could not end. `pods` are the node's. */
export function blockerOfReplicas(snapshot: Snapshot, pods: readonly Pod[], move: IntendedMove): Blocker | undefined {
  if (move.hasDeadline) return undefined;
  const stuck = whyReturnedPodsWouldStay(snapshot, pods, move);
  if (stuck) return { code: 'PodDisruptionBudget', message: stuck };
  for (const [replicas, here] of replicaIndexOf(snapshot).readyAmong(pods)) {
    const message =
      whyNoSuccessorWouldStart(snapshot, replicas, here) ?? whyNoneIsSpare(snapshot, replicas, here, move);
    if (message) return { code: 'LastReplica', message };
  }
  return undefined;
}

/** Unless it is `Parallel`, a StatefulSet creates a pod only while all those with lower ordinals are Ready. */
function whyNoSuccessorWouldStart(
  snapshot: Snapshot,
  { workload, pods, ready }: Replicas,
  here: readonly [Pod, ...Pod[]],
): string | undefined {
  if (ready.length === pods.length) return undefined;
  const statefulSet = replicaIndexOf(snapshot).owners.statefulSetOf(here[0]);
  if (!statefulSet || statefulSet.spec.podManagementPolicy === 'Parallel') return undefined;
  const last = here.reduce((a, b) => (ordinalOf(a) > ordinalOf(b) ? a : b));
  const stalled = pods.find((pod) => ordinalOf(pod) < ordinalOf(last) && isLongUnready(pod, snapshot.now));
  return stalled && `${workload} would not start pod ${keyOf(last)} again while pod ${keyOf(stalled)} is not Ready.`;
}

function whyNoneIsSpare(
  snapshot: Snapshot,
  replicas: Replicas,
  here: readonly [Pod, ...Pod[]],
  move: IntendedMove,
): string | undefined {
  if (move.reason === 'Drifted' || move.reason === 'Expired') return whyNewerNodesMayFail(snapshot, replicas, here);
  if (!isForSaving(move.reason) || here.every(isSafeToEvict)) return undefined;
  return whyWorkloadWouldBeDown(snapshot, replicas, here, move) ?? whySuccessorsMayFail(snapshot, replicas);
}

function whyWorkloadWouldBeDown(
  snapshot: Snapshot,
  { workload, ready }: Replicas,
  here: readonly [Pod, ...Pod[]],
  move: IntendedMove,
): string | undefined {
  if (here.length < ready.length) return undefined;
  if (here.every(mayComeBack)) {
    return `It has every Ready replica of ${workload}. They tolerate the cordon, so their successors may come back and stop with the node.`;
  }
  const obstacle = ready.length === 1 && obstacleToSurge(snapshot, here[0], move);
  if (!obstacle) return undefined;
  return `Pod ${keyOf(here[0])} is the last Ready replica of ${workload}, and no successor can start first: ${obstacle}.`;
}

/** Otherwise one move after another could each trade a Ready replica for one that never starts. */
function whySuccessorsMayFail({ now }: Snapshot, { workload, pods, ready }: Replicas): string | undefined {
  const most = mostReplicasAway(pods.length);
  if (pods.length - ready.length < most) return undefined;
  const failing = pods.filter((pod) => isBound(pod) && pod.status?.conditions && isLongUnready(pod, now));
  return failing.length < most
    ? undefined
    : `${workload} has replicas that run and are not Ready, so it cannot spare a Ready one.`;
}

/**
 * A new image may give nodes that are Ready and on which a workload cannot run. Replicas that fail on older nodes hold
 * nothing up, since the rollout may be what mends them.
 */
function whyNewerNodesMayFail(
  snapshot: Snapshot,
  { workload, pods, ready }: Replicas,
  here: readonly [Pod, ...Pod[]],
): string | undefined {
  if (ready.length === pods.length) return undefined;
  const { nodes } = replicaIndexOf(snapshot);
  const joinedAt = ({ spec }: Pod): number => Date.parse(nodes.get(spec.nodeName)?.metadata.creationTimestamp ?? '');
  const unready = pods.filter((pod) => pod.status?.conditions && !isServing(pod) && joinedAt(pod) > joinedAt(here[0]));
  const failing = unready.filter((pod) => isLongUnready(pod, snapshot.now));
  const isLast = here.length === ready.length;
  return failing.length >= mostReplicasAway(pods.length) || (isLast && unready.length > 0)
    ? `${workload} has replicas on newer nodes that are not Ready, so it cannot spare a Ready one.`
    : undefined;
}

/**
 * Pods that come back are evicted together at the end of a drain, which their PDB must allow. A node that has to leave
 * may surge them instead, since that can be undone if the successors do come back.
 */
function whyReturnedPodsWouldStay(snapshot: Snapshot, pods: readonly Pod[], move: IntendedMove): string | undefined {
  const { pdbs } = replicaIndexOf(snapshot);
  const atRisk = pods.filter(
    (pod) => mayComeBack(pod) && isServing(pod) && (isForSaving(move.reason) || obstacleToSurge(snapshot, pod, move)),
  );
  const covers = atRisk.flatMap((pod) => pdbs.covering(pod));
  for (const [pdb, { length }] of groupBy(covers, (each) => each)) {
    if (length > Math.max(1, pdbs.statusOf(pdb).disruptionsAllowed)) {
      return `${length} pods of PDB ${keyOf(pdb)} tolerate the cordon, so their successors may come back. It cannot spare them all when the node stops.`;
    }
  }
  return undefined;
}

/** Whether a pod is not Ready, though it is old enough to be. */
function isLongUnready(pod: Pod, now: number): boolean {
  return !isServing(pod) && !isCreatedSince(pod, now - SUCCESSOR_TIMEOUT_MS);
}

function obstacleToSurge(snapshot: Snapshot, pod: Pod, { provisioner, reason }: IntendedMove): string | undefined {
  if (!provisioner.spec.disruption.surge) return `provisioner ${provisioner.metadata.name} has surge: false`;
  return replicaIndexOf(snapshot).obstacleToSurge(pod, reason);
}

/** Whether a pod's successor can be scheduled on the very node that is being drained. */
export function mayComeBack(pod: Pod): boolean {
  return isWorkloadPod(pod) && toleratesLeaving(pod.spec.tolerations);
}
