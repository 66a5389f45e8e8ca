import type { NodeClaim } from '../../model/api/node-claim.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import type { Node } from '../../model/objects/node.ts';
import { SECOND, timestamp } from '../../model/values/duration.ts';
import type { Context } from '../ports/index.ts';
import { countFailure } from '../shared/breaker.ts';
import { recordEvents } from '../shared/events.ts';
import { readPauseState } from '../shared/settings.ts';
import {
  hasFinalizer,
  ignoreConflict,
  preconditionsOf,
  releaseFinalizer,
  retryOnConflict,
  withCondition,
  writeStatus,
} from '../shared/writes.ts';
import { drain } from './drain.ts';
import { ageMs, pollDelayMs, VISIBLE_WITHIN_MS } from './next-step.ts';
import type { RemovalCause, StepResult, Termination } from './step.ts';
import { hasVolumesToDetach } from './volumes.ts';

const PAUSED_RETRY_MS = 15 * SECOND;

/** Says why a claim goes, and deletes it. Its finalizer then keeps it until its instance is gone. */
export async function remove(context: Context, active: NodeClaim, removal: RemovalCause): Promise<StepResult> {
  if (isDeleting(active)) return { claim: active };
  const { cluster, clock, log } = context;
  const { reason, message, countsAsFailure } = removal;
  const conditions = withCondition(active, { type: 'Ready', status: 'False', reason, message }, clock.now());
  const claim = await writeStatus(cluster, active, { removalReason: reason, conditions });
  // Counted before the deletion, which is what lets the next plan buy the same again.
  if (countsAsFailure && active.status.removalReason !== reason) {
    await countFailure(context, { scope: 'NodeTemplate', name: claim.spec.nodeTemplate }, message);
  }
  await cluster.delete('NodeClaim', claim.metadata, { preconditions: preconditionsOf(claim) });
  if (claim.status.phase !== 'Failed') {
    const fields = { claim: claim.metadata.name, node: claim.status.nodeName, reason, cause: message };
    log[countsAsFailure ? 'warn' : 'info']('Removing node', fields);
    await recordEvents(context, [
      { kind: 'NodeClaim', object: claim, type: countsAsFailure ? 'Warning' : 'Normal', reason, message },
    ]);
    if (claim.status.plannedPods?.length) await context.hints.publish([{ kind: 'PodsPending' }]);
  }
  return { claim: await cluster.get('NodeClaim', claim.metadata) };
}

/** `remove`, for a cause that holds whatever else has happened to the claim meanwhile. */
export function removeWithRetry(
  context: Context,
  claim: NodeClaim,
  removal: RemovalCause,
): Promise<NodeClaim | undefined> {
  return retryOnConflict(async (isRetry) => {
    const latest = isRetry ? await context.cluster.get('NodeClaim', claim.metadata) : claim;
    return latest && (await remove(context, latest, removal)).claim;
  });
}

export async function terminateInstance(
  context: Context,
  claim: NodeClaim,
  { instance, node, awaitsVolumes }: Termination,
): Promise<StepResult> {
  const { cluster, cloud, clock, log, metrics } = context;
  if (node && awaitsVolumes && (await hasVolumesToDetach(context, node))) {
    return { claim, waitMs: pollDelayMs(ageMs(claim.status.drainedAt, clock.now())) };
  }
  const { paused } = await readPauseState(cluster, claim.spec.provisioner, 'disruption');
  if (paused) return { claim, waitMs: PAUSED_RETRY_MS };
  // Pods that tolerate the cordon may have come back during either wait, and their PDB counts on them again.
  const lastRound = node && (await drain(context, claim, node));
  if (lastRound?.waitMs !== undefined) return lastRound;

  const instanceAgeMs = ageMs(instance.launchedAt, clock.now());
  const outcome = await cloud.terminate(instance.id).catch(async (error: unknown) => {
    await ignoreConflict(writeStatus(cluster, claim, { terminationFailedAt: timestamp(clock.now()) }));
    throw error;
  });
  if (outcome === 'NotFound' && instanceAgeMs <= VISIBLE_WITHIN_MS) {
    return { claim, waitMs: pollDelayMs(instanceAgeMs) };
  }
  const terminating = await writeStatus(cluster, claim, { phase: 'Terminating', terminatedAt: timestamp(clock.now()) });
  const reason = claim.status.removalReason ?? 'ClaimDeleted';
  log.info('Terminated instance', { id: instance.id, claim: claim.metadata.name, reason });
  metrics.record('Terminations', 1, reason);
  // What EC2 said before this call is out of date, so the next step waits for a new visit.
  return { claim: terminating, waitMs: SECOND };
}

/** Lets go of a claim whose instance is gone, or never was. The Node goes first, so that no crash can strand it. */
export async function release(context: Context, claim: NodeClaim, node: Node | undefined): Promise<StepResult> {
  if (node) await deleteNode(context, node);
  await releaseFinalizer(context.cluster, 'NodeClaim', claim);
  // Its share of the limits is free again, and the pods that it was meant for, or that died with it, need another node.
  await context.hints.publish([{ kind: 'PodsPending' }]);
  return {};
}

/** Deletes this very Node, and never another that has since taken its name. */
export async function deleteNode({ cluster, log }: Pick<Context, 'cluster' | 'log'>, node: Node): Promise<void> {
  const { name, uid } = node.metadata;
  await cluster.delete('Node', { name }, { preconditions: { uid } });
  const isReleased = await retryOnConflict(async () => {
    const held = await cluster.get('Node', { name });
    if (!held || held.metadata.uid !== uid || !hasFinalizer(held)) return false;
    await releaseFinalizer(cluster, 'Node', held);
    return true;
  });
  // EC2's news and the claim's own next step may both get here. Only one of them takes the finalizer off.
  if (isReleased || !hasFinalizer(node)) log.info('Deleted node', { node: name, providerID: node.spec.providerID });
}
