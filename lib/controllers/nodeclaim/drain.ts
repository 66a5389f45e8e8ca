import type { NodeClaim } from '../../model/api/node-claim.ts';
import { conditionOf, keyOf } from '../../model/objects/meta.ts';
import type { Node } from '../../model/objects/node.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { drainDeadline } from '../../model/protection.ts';
import { hasTaint } from '../../model/taints.ts';
import { HOUR, MINUTE, timestamp } from '../../model/values/duration.ts';
import { DISRUPTED_TAINT, LABEL } from '../../model/values/names.ts';
import { evictionWaves } from '../../planning/disruption/rules/eviction-order.ts';
import { ClusterError, type Eviction } from '../ports/cluster.ts';
import type { Context } from '../ports/index.ts';
import { ageMs } from '../shared/age.ts';
import { pollDelayMs } from '../shared/backoff.ts';
import { doEach } from '../shared/concurrency.ts';
import { recordEvents } from '../shared/events.ts';
import { listAll } from '../shared/listing.ts';
import { readPauseState } from '../shared/settings.ts';
import { ignoreConflict, isConflict, preconditionsOf } from '../shared/writes.ts';
import { CORDON_SEEN_WITHIN_MS, type DrainPlan, pdbViolations, planDrain } from './drain-plan.ts';
import { updateStatus } from './reconciler.ts';
import type { StepResult } from './step.ts';

/** Each attempt to terminate evicts the pods that came back, so attempts are this far apart. The blocked-drain alarm fires meanwhile. */
const REEVICTION_DELAY_MS = 20 * MINUTE;
const BLOCKERS_NAMED = 3;

export async function cordon(context: Context, deleted: NodeClaim, node: Node): Promise<StepResult> {
  const { cluster, log, hints } = context;
  const taints = node.spec.taints ?? [];
  await cluster.patch('Node', node.metadata, {
    metadata: { ...preconditionsOf(node), labels: { [LABEL.excludeFromLoadBalancers]: 'dovetail' } },
    spec: { unschedulable: true, taints: hasTaint(taints, DISRUPTED_TAINT) ? taints : [...taints, DISRUPTED_TAINT] },
  });
  const claim = await updateStatus(context, deleted, { type: 'DrainStarted', nodeName: node.metadata.name });
  log.info('Cordoned node', {
    node: node.metadata.name,
    claim: claim.metadata.name,
    reason: claim.status.removalReason,
  });
  // Its pods count as pending from now on, so their next node starts while this one drains.
  await hints.publish([{ kind: 'PodsPending' }]);
  return { claim };
}

/** One round of a drain: evicts what may go now, and says what is in the way. Asks for a wait unless it is over. */
export async function drain(context: Context, claim: NodeClaim, node: Node): Promise<StepResult> {
  const { cluster, clock } = context;
  const now = clock.now();
  const drainingMs = ageMs(claim.status.drainStartedAt, now);
  const deadline = drainDeadline(claim);
  const { items, unreadable } = await cluster.list('Pod', { fieldSelector: `spec.nodeName=${node.metadata.name}` });
  const plan = planDrain(items, { startedAt: now - drainingMs, deadline }, now);
  const isEmpty = plan.remaining.length + unreadable.length === 0;
  const isOutOfTime = now >= deadline && plan.overdue.length === 0;
  if ((isEmpty || isOutOfTime) && drainingMs < CORDON_SEEN_WITHIN_MS) {
    return { claim, waitMs: CORDON_SEEN_WITHIN_MS - drainingMs };
  }
  if (isOutOfTime || (isEmpty && plan.returned.length === 0)) return finish(context, claim);

  const { paused } = await readPauseState(cluster, claim.spec.provisioner, 'disruption');
  const blockers = paused
    ? ['Dovetail is paused.']
    : await (isEmpty ? evictReturned(context, plan.returned, claim) : evictRemaining(context, plan, claim, node));
  if (isEmpty && blockers.length === 0) return finish(context, claim);
  blockers.push(...unreadable.map(({ namespace, name, problem }) => `${namespace}/${name} cannot be read: ${problem}`));
  const waitMs = drainingMs > HOUR ? MINUTE : pollDelayMs(drainingMs);
  return { claim: await reportProgress(context, claim, node, blockers), waitMs };
}

async function finish(context: Context, claim: NodeClaim): Promise<StepResult> {
  return { claim: claim.status.drainedAt ? claim : await updateStatus(context, claim, { type: 'Drained' }) };
}

/** Evicts all of the pods that came back, or none. The successors of some could come back too, and be evicted again in every round. */
async function evictReturned(context: Context, returned: Pod[], { status }: NodeClaim): Promise<string[]> {
  const { cluster, clock } = context;
  const failedAt = status.terminationFailedAt;
  if (failedAt && ageMs(failedAt, clock.now()) < REEVICTION_DELAY_MS) {
    const retryAt = timestamp(Date.parse(failedAt) + REEVICTION_DELAY_MS);
    return [
      `EC2 did not terminate the instance. The pods that came back are spared until the next try, at ${retryAt}.`,
    ];
  }
  const blockers = pdbViolations(returned, await listAll(context, 'PodDisruptionBudget'));
  for (const method of ['dryRunEviction', 'evict'] as const) {
    if (blockers.length > 0) break;
    await doEach(returned, async (pod) => {
      const eviction = await cluster[method](pod).catch(asRefusal);
      if (eviction.outcome === 'Refused') blockers.push(`${keyOf(pod)}: ${eviction.message}`);
    });
  }
  return blockers.sort();
}

/** Evicts the pods that are due, and returns a sentence for each that blocks the drain. */
async function evictRemaining(
  { cluster, log }: Context,
  { evict, protectedPods, overdue }: DrainPlan,
  claim: NodeClaim,
  node: Node,
): Promise<string[]> {
  const blockers = protectedPods.map((pod) => `${keyOf(pod)} is marked do-not-disrupt.`);
  const fieldsOf = (pod: Pod): Record<string, string> => ({ pod: keyOf(pod), node: node.metadata.name });
  await doEach(overdue, async ({ pod, gracePeriodSeconds }) => {
    const preconditions = { uid: pod.metadata.uid };
    await ignoreConflict(cluster.delete('Pod', pod.metadata, { preconditions, gracePeriodSeconds }));
    log.info('Deleted a pod at the end of the termination grace period', fieldsOf(pod));
  });
  // The next wave waits for the next round, by when this one's successors have taken their room.
  const evicted: Pod[] = [];
  for (const wave of evictionWaves(evict, claim.status.move?.destinations)) {
    await doEach(wave, async (pod) => {
      const eviction = await cluster.evict(pod).catch(asRefusal);
      if (eviction.outcome === 'Refused') blockers.push(`${keyOf(pod)}: ${eviction.message}`);
      else if (eviction.outcome === 'Evicted') evicted.push(pod);
    });
    if (evicted.length > 0) break;
  }
  for (const pod of evicted) log.debug('Evicted pod', fieldsOf(pod));
  return blockers.sort();
}

/** An admission webhook that denies an eviction, or is down, holds a drain as a PDB does, and is reported like one. */
function asRefusal(error: unknown): Eviction {
  if (error instanceof ClusterError && !isConflict(error)) return { outcome: 'Refused', message: error.message };
  throw error;
}

async function reportProgress(context: Context, claim: NodeClaim, node: Node, blockers: string[]): Promise<NodeClaim> {
  const more = blockers.length > BLOCKERS_NAMED ? ` ${blockers.length - BLOCKERS_NAMED} more pods are blocked.` : '';
  const message = blockers.slice(0, BLOCKERS_NAMED).join(' ') + more || 'Pods are shutting down.';
  if (conditionOf(claim, 'Drained')?.message === message) return claim;

  const isBlocked = blockers.length > 0;
  const reported = await updateStatus(context, claim, { type: 'DrainProgressed', isBlocked, message });
  if (isBlocked) {
    context.log.info('Drain is blocked', { node: node.metadata.name, claim: claim.metadata.name, cause: message });
    await recordEvents(context, [{ kind: 'Node', object: node, type: 'Warning', reason: 'FailedDraining', message }]);
  }
  return reported;
}
