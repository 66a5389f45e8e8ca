import type { NodeClaim } from '../../../lib/model/api/node-claim.ts';
import type { Node } from '../../../lib/model/objects/node.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { type Call, describeCall, type Trial } from '../run-context.ts';
import { NAP } from '../scenario/generate.ts';
import { appOf, appPodsOn, instanceIdOf, isReady, isRunning, nodeOf, PROVISIONER, poolOf } from './facts.ts';
import type { Moves } from './moves.ts';

const MINUTE = 60_000;
const LONGEST_INVOCATION_MS = 5 * MINUTE;
/** A pod is deleted early enough to have its own grace period, and deletion times are kept to the second. */
const POD_GRACE_MS = 31_000;

/** A node goes only for a reason that the trial knows of, and its pods only by the Eviction API. */
export function watchRemovals(trial: Trial, moves: Moves): void {
  const { cluster, clock } = trial.simulation;
  /** By instance id: when the claim was deleted. */
  const leavingSince = new Map<string, number>();
  const deletedClaims = new Map<string, number>();

  cluster.store.subscribe(({ kind, before, after }) => {
    if (kind === 'NodeClaim' && after?.metadata.deletionTimestamp) {
      const { name } = after.metadata;
      if (!before?.metadata.deletionTimestamp) {
        deletedClaims.set(name, clock.now());
        judgeClaimDeletion(trial, moves, after);
      }
      const id = after.status.instance?.id;
      if (id && !leavingSince.has(id)) leavingSince.set(id, deletedClaims.get(name) ?? clock.now());
    }
    if (
      kind === 'Node' &&
      before &&
      !before.metadata.deletionTimestamp &&
      (!after || after.metadata.deletionTimestamp)
    ) {
      const isAsked = trial.doomed.has(before.metadata.uid ?? '');
      if (!isAsked && isRunning(trial, instanceIdOf(before))) {
        trial.violated('no healthy node removed', `Node ${before.metadata.name} was deleted while its instance runs`);
      }
    }
  });

  const isOutOfTime = (node: Node): boolean => {
    const graceMs = (poolOf(trial, node.metadata.labels?.[PROVISIONER])?.graceMinutes ?? Infinity) * MINUTE;
    return clock.now() >= (leavingSince.get(instanceIdOf(node)) ?? Infinity) + graceMs - POD_GRACE_MS;
  };

  function judgeTermination(call: Call, id: string): void {
    const node = nodeOf(trial, id);
    if (!isRunning(trial, id)) return;
    if (!leavingSince.has(id) && !trial.doomed.has(id)) {
      trial.violated('no healthy node removed', `${describeCall(call)}, whose claim was never deleted`);
    }
    const [pod] = node && !isOutOfTime(node) ? appPodsOn(trial, node).filter(isReady) : [];
    if (pod) trial.violated('no PDB bypassed', `${describeCall(call)}, with ${pod.metadata.name} still running on it`);
  }

  function judgePodRemoval(call: Call, pod: Pod): void {
    const node = cluster.store.find('Node', { name: pod.spec.nodeName ?? '' });
    if (!node || pod.metadata.deletionTimestamp) return;
    const id = instanceIdOf(node);
    if (call.action === 'delete') {
      if (!isOutOfTime(node)) trial.violated('no PDB bypassed', `${describeCall(call)}, past the Eviction API`);
    } else if (appOf(trial, pod)?.isProtected) {
      trial.violated('no protected pod evicted', `${describeCall(call)}, which is marked do-not-disrupt`);
    } else if (!leavingSince.has(id)) {
      trial.violated('no healthy node removed', `${describeCall(call)}, from ${node.metadata.name}, which is staying`);
    }
  }

  trial.on('call', (call) => {
    if (call.service !== 'kubernetes') {
      if (call.action === 'TerminateInstances')
        for (const id of call.input.InstanceIds as string[]) judgeTermination(call, id);
    } else if (call.kind === 'Pod' && call.ref && (call.action === 'delete' || call.action === 'evict')) {
      const pod = cluster.store.find('Pod', call.ref);
      if (pod) judgePodRemoval(call, pod);
    }
  });
}

/** A function that saw the provisioner asleep may act on that for as long as it can run. */
function mayBeAsleep(trial: Trial, name: string): boolean {
  const sinceMs = trial.elapsedMs() - NAP.fromMinute * MINUTE;
  return Boolean(poolOf(trial, name)?.naps) && sinceMs >= 0 && sinceMs <= NAP.minutes * MINUTE + LONGEST_INVOCATION_MS;
}

/** A claim that has not yet heard of its instance may give up: nothing runs there, and the instance is followed. */
function judgeClaimDeletion(trial: Trial, moves: Moves, claim: NodeClaim): void {
  const { metadata, spec, status } = claim;
  const id = status.instance?.id;
  if (!id || !isRunning(trial, id) || [id, metadata.name, spec.provisioner].some((name) => trial.doomed.has(name)))
    return;
  if (mayBeAsleep(trial, spec.provisioner) && status.removalReason === 'Asleep')
    trial.happened('node put to sleep', id);
  else if (status.move) moves.judgeDrain(claim, status.move);
  else if (!moves.isSpare(claim))
    trial.violated(
      'no healthy node removed',
      `${metadata.name} was deleted as ${status.removalReason}, but ${id} is sound`,
    );
}
