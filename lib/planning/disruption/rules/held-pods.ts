import { maintenanceTimeOf } from '../../../model/maintenance.ts';
import { conditionOf, isDeleting } from '../../../model/objects/meta.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import { OwnerIndex } from '../../../model/owners.ts';
import { isDaemonPod } from '../../../model/pods.ts';
import { drainDeadline, isHeldInDrain, isSafeToEvict, terminationGraceMs } from '../../../model/protection.ts';
import { indexBy } from '../../../model/values/collections.ts';
import { MINUTE } from '../../../model/values/duration.ts';
import { type ClusterNode, isDrainStalled } from '../../cluster/nodes.ts';
import type { PlanningInput } from '../../input.ts';
import { isNotReady } from './budgets.ts';
import { ignoredCordon, isDrainable, waveOf } from './drain-waves.ts';
import { isForSaving } from './move.ts';
import { isHealthy, PdbIndex } from './pdbs.ts';
import { replicaIndexOf } from './replica-index.ts';

/** A node is bought this long before a pod is sure to need it. */
const LEAD_MS = 5 * MINUTE;
/** A pod that has been starting or stopping for longer than this is not counted on to be done soon. */
const SETTLES_WITHIN_MS = 10 * MINUTE;

/**
 * Leaves out the pods on draining nodes that will have no successor soon: those that cannot be evicted yet, and those that
 * their controllers no longer want. A node that was bought or kept for them would stand idle.
 */
export function withoutHeldPods(pods: readonly Pod[], { snapshot, nodes }: PlanningInput): readonly Pod[] {
  const draining = indexBy(nodes.filter(isDraining), ({ name }): string | undefined => name);
  if (draining.size === 0) return pods;
  const { now } = snapshot;
  const owners = new OwnerIndex(snapshot);
  const pdbs = new PdbIndex(snapshot);

  const isRefusedForLong = (pod: Pod): boolean => {
    const [pdb, second] = pdbs.guarding(pod);
    if (!pdb || second) return second !== undefined;
    const isRecovering = (): boolean => pdbs.podsUnder(pdb).some((each) => isSettling(each, now));
    return pdbs.statusOf(pdb).disruptionsAllowed === 0 && !isRecovering();
  };

  /** A drain for a saving leaves a last Ready replica alone. One that could surge would not have stalled it. */
  const isKeptAsLastReplica = (pod: Pod, node: ClusterNode): boolean => {
    const reason = node.claim?.status.move?.reason;
    if (!reason || !isForSaving(reason) || !isDrainStalled(node, now) || isSafeToEvict(pod)) return false;
    const [replicas] = replicaIndexOf(snapshot).readyAmong([pod]).keys();
    return replicas?.ready.length === 1 && !replicas.pods.some((each) => each !== pod && isSettling(each, now));
  };

  const isHeld = (pod: Pod, node: ClusterNode): boolean => {
    if (isOutOfTime(pod, node, now)) return false;
    if (isDeleting(pod)) return !isSettling(pod, now) && deletionTimeOf(pod) > now + LEAD_MS;
    if (isEvictedByTaint(pod, node)) return false;
    if (isKeptAsLastReplica(pod, node)) return true;
    // A drain does not wait for a DaemonSet's pod that its PDB will not let go.
    return isHeldInDrain(pod, node.claim, now + LEAD_MS) || (!isDaemonPod(pod) && isRefusedForLong(pod));
  };

  /** By node name: the wave that its drain cannot get past. The pods of later waves wait too. */
  const heldWaves = new Map<string, number>();
  for (const pod of snapshot.pods) {
    const node = draining.get(pod.spec.nodeName);
    if (node && isDrainable(pod) && isHeld(pod, node))
      heldWaves.set(node.name, Math.min(waveOf(pod), heldWaves.get(node.name) ?? Number.POSITIVE_INFINITY));
  }

  return pods.filter((pod) => {
    const node = draining.get(pod.spec.nodeName);
    if (!node) return true;
    if (!owners.wouldReplace(pod) || isHeld(pod, node)) return false;
    // A pod that came back in spite of the cordon is evicted after all the waves.
    const wave = cameBackTo(node, pod) ? Number.POSITIVE_INFINITY : waveOf(pod);
    const isBehindHeldPod = wave > (heldWaves.get(node.name) ?? Number.POSITIVE_INFINITY);
    return !isBehindHeldPod || isDeleting(pod) || isOutOfTime(pod, node, now) || isEvictedByTaint(pod, node);
  });
}

/**
 * Kubernetes deletes the pods of a NotReady node whatever protects them, but only while some other node is Ready. If
 * nothing were bought for them, a cluster whose nodes have all died would stay down.
 */
function isEvictedByTaint({ spec }: Pod, node: ClusterNode): boolean {
  const toleratesAll = spec.tolerations?.some(({ key, effect }) => !key && (!effect || effect === 'NoExecute'));
  return isNotReady(node) && !toleratesAll;
}

function cameBackTo({ claim }: ClusterNode, pod: Pod): boolean {
  const startedAt = claim?.status.drainStartedAt;
  return startedAt !== undefined && ignoredCordon(pod, Date.parse(startedAt));
}

function isOutOfTime(pod: Pod, node: ClusterNode, now: number): boolean {
  return endOf(node) - terminationGraceMs(pod) <= now + LEAD_MS;
}

function isDraining({ node, claim }: ClusterNode): boolean {
  return [node, claim].some((object) => object && isDeleting(object));
}

/** When a node's pods stop, whatever protects them. */
function endOf({ claim, node }: ClusterNode): number {
  const isLost = ['SpotInterruption', 'InstanceLost'].some((reason) => reason === claim?.status.removalReason);
  if (isLost || !node) return Number.NEGATIVE_INFINITY;
  return claim ? Math.min(drainDeadline(claim), maintenanceTimeOf(claim)) : Number.POSITIVE_INFINITY;
}

/** Whether a pod has lately begun to start or to stop, so that its PDB may soon allow more. */
function isSettling(pod: Pod, now: number): boolean {
  if (isDeleting(pod)) return now - (deletionTimeOf(pod) - terminationGraceMs(pod)) < SETTLES_WITHIN_MS;
  const ready = conditionOf(pod, 'Ready');
  const since = ready?.lastTransitionTime ?? pod.metadata.creationTimestamp;
  // A PDB's status lags behind a pod that has just become Ready.
  return since !== undefined && now - Date.parse(since) < (isHealthy(pod) ? MINUTE : SETTLES_WITHIN_MS);
}

/** When a terminating pod's grace period ends. */
function deletionTimeOf({ metadata: { deletionTimestamp } }: Pod): number {
  return deletionTimestamp ? Date.parse(deletionTimestamp) : Number.POSITIVE_INFINITY;
}
