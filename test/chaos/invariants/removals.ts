import type { NodeClaim } from '../../../lib/model/api/node-claim.ts';
import type { Node } from '../../../lib/model/objects/node.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { describeCall, type ExternalCall, type RunContext } from '../run-context.ts';
import { SLEEP_WINDOW } from '../scenario/generate.ts';
import {
  appOf,
  appPodsOn,
  instanceIdOf,
  isReady,
  isRunning,
  nodeOf,
  PROVISIONER,
  provisionerConfigOf,
} from './facts.ts';
import type { MoveChecker } from './moves.ts';

const MINUTE = 60_000;
const LONGEST_INVOCATION_MS = 5 * MINUTE;
/** A pod is deleted early enough to have its own grace period, and deletion times are kept to the second. */
const POD_GRACE_MS = 31_000;

/** A node goes only for a reason that the trial knows of, and its pods only by the Eviction API. */
export function watchRemovals(run: RunContext, moves: MoveChecker): void {
  const { cluster, clock } = run.simulation;
  /** By instance id: when the claim was deleted. */
  const claimDeletedAt = new Map<string, number>();
  const deletedClaims = new Map<string, number>();

  cluster.store.subscribe(({ kind, before, after }) => {
    if (kind === 'NodeClaim' && after?.metadata.deletionTimestamp) {
      const { name } = after.metadata;
      if (!before?.metadata.deletionTimestamp) {
        deletedClaims.set(name, clock.now());
        checkClaimDeletion(run, moves, after);
      }
      const id = after.status.instance?.id;
      if (id && !claimDeletedAt.has(id)) claimDeletedAt.set(id, deletedClaims.get(name) ?? clock.now());
    }
    if (
      kind === 'Node' &&
      before &&
      !before.metadata.deletionTimestamp &&
      (!after || after.metadata.deletionTimestamp)
    ) {
      const isAsked = run.removable.has(before.metadata.uid ?? '');
      if (!isAsked && isRunning(run, instanceIdOf(before))) {
        run.recordViolation(
          'no healthy node removed',
          `Node ${before.metadata.name} was deleted while its instance runs`,
        );
      }
    }
  });

  const isPastGracePeriod = (node: Node): boolean => {
    const graceMs = (provisionerConfigOf(run, node.metadata.labels?.[PROVISIONER])?.graceMinutes ?? Infinity) * MINUTE;
    return clock.now() >= (claimDeletedAt.get(instanceIdOf(node)) ?? Infinity) + graceMs - POD_GRACE_MS;
  };

  function checkTermination(call: ExternalCall, id: string): void {
    const node = nodeOf(run, id);
    if (!isRunning(run, id)) return;
    if (!claimDeletedAt.has(id) && !run.removable.has(id)) {
      run.recordViolation('no healthy node removed', `${describeCall(call)}, whose claim was never deleted`);
    }
    const [pod] = node && !isPastGracePeriod(node) ? appPodsOn(run, node).filter(isReady) : [];
    if (pod)
      run.recordViolation('no PDB bypassed', `${describeCall(call)}, with ${pod.metadata.name} still running on it`);
  }

  function checkPodRemoval(call: ExternalCall, pod: Pod): void {
    const node = cluster.store.find('Node', { name: pod.spec.nodeName ?? '' });
    if (!node || pod.metadata.deletionTimestamp) return;
    const id = instanceIdOf(node);
    if (call.action === 'delete') {
      if (!isPastGracePeriod(node))
        run.recordViolation('no PDB bypassed', `${describeCall(call)}, past the Eviction API`);
    } else if (appOf(run, pod)?.isProtected) {
      run.recordViolation('no protected pod evicted', `${describeCall(call)}, which is marked do-not-disrupt`);
    } else if (!claimDeletedAt.has(id)) {
      run.recordViolation(
        'no healthy node removed',
        `${describeCall(call)}, from ${node.metadata.name}, which is staying`,
      );
    }
  }

  run.on('call', (call) => {
    if (call.service !== 'kubernetes') {
      if (call.action === 'TerminateInstances')
        for (const id of call.input.InstanceIds as string[]) checkTermination(call, id);
    } else if (call.kind === 'Pod' && call.ref && (call.action === 'delete' || call.action === 'evict')) {
      const pod = cluster.store.find('Pod', call.ref);
      if (pod) checkPodRemoval(call, pod);
    }
  });
}

/** A function that saw the provisioner asleep may act on that for as long as it can run. */
function mayBeAsleep(run: RunContext, name: string): boolean {
  const sinceMs = run.elapsedMs() - SLEEP_WINDOW.fromMinute * MINUTE;
  return (
    Boolean(provisionerConfigOf(run, name)?.sleeps) &&
    sinceMs >= 0 &&
    sinceMs <= SLEEP_WINDOW.minutes * MINUTE + LONGEST_INVOCATION_MS
  );
}

/** A claim that has not yet heard of its instance may give up: nothing runs there, and the instance is followed. */
function checkClaimDeletion(run: RunContext, moves: MoveChecker, claim: NodeClaim): void {
  const { metadata, spec, status } = claim;
  const id = status.instance?.id;
  if (!id || !isRunning(run, id) || [id, metadata.name, spec.provisioner].some((name) => run.removable.has(name)))
    return;
  if (mayBeAsleep(run, spec.provisioner) && status.removalReason === 'Asleep') run.recordEvent('node put to sleep', id);
  else if (status.move) moves.checkDrain(claim, status.move);
  else if (!moves.isUnusedReplacement(claim))
    run.recordViolation(
      'no healthy node removed',
      `${metadata.name} was deleted as ${status.removalReason}, but ${id} is sound`,
    );
}
