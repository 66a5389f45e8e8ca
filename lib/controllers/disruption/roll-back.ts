import type { NodeClaim, NodeClaimStatus } from '../../model/api/node-claim.ts';
import { type Condition, isDeleting, keyOf } from '../../model/objects/meta.ts';
import { isDaemonPod, isStaticPod } from '../../model/pods.ts';
import { isServing } from '../../model/surge.ts';
import { HOUR, MINUTE, timestamp } from '../../model/values/duration.ts';
import { remove, removeWithRetry } from '../nodeclaim/leave.ts';
import { dueHint } from '../nodeclaim/step.ts';
import type { Context } from '../ports/index.ts';
import { doEach } from '../shared/concurrency.ts';
import { recordEvents } from '../shared/events.ts';
import { listAll, UNBOUND_PODS } from '../shared/snapshot.ts';
import { withConditions, writeStatus } from '../shared/writes.ts';
import { listPodsOn } from './input.ts';
import type { ActiveMove } from './moves.ts';
import { reattachToReplicaSet, successorsOf, surgedBy } from './surge.ts';
import { LATE_BINDING_MS, taint, untaint } from './taint.ts';

const FIRST_PAUSE_MS = 5 * MINUTE;
const LONGEST_PAUSE_MS = HOUR;
const FORGET_AFTER_MS = 24 * HOUR;

/** Rolls a move back. The decision is written first and the record is cleared last, so a crash leaves it to be resumed. */
export async function callOff(context: Context, move: ActiveMove, cause: string): Promise<void> {
  const { record, leaving, replacements } = move;
  const claims: NodeClaim[] = [];
  await doEach(leaving, async (claim) => claims.push(await decide(context, claim, cause)));
  if (record.stage !== 'CalledOff') await report(context, move, cause);

  const surged = await surgedBy(context, record.id);
  const successors = (await Promise.all(surged.map((pod) => successorsOf(context, pod)))).flat();
  const terminating = new Set(successors.filter((pod) => !isServing(pod)).map(keyOf));
  await doEach(claims, (claim) => untaint(context, claim));
  // A node of the move that is draining already needs the replacements all the same.
  if (!(await isAnyDraining(context, move)))
    await doEach(replacements, (claim) => removeReplacement(context, claim, terminating));
  await doEach(surged, (pod) => reattachToReplicaSet(context, pod));
  await doEach(claims, (claim) => writeStatus(context.cluster, claim, { move: null }));
}

/** How long a node is left alone after a move of it is called off. Each time in a row doubles it. */
export function afterCallOff(
  before: NodeClaimStatus['calledOff'],
  cause: string,
  now: number,
): NonNullable<NodeClaimStatus['calledOff']> {
  const times = before && now < Date.parse(before.until) + FORGET_AFTER_MS ? before.times + 1 : 1;
  return { cause, times, until: timestamp(now + Math.min(FIRST_PAUSE_MS * 2 ** (times - 1), LONGEST_PAUSE_MS)) };
}

async function decide({ cluster, clock }: Context, claim: NodeClaim, cause: string): Promise<NodeClaim> {
  if (claim.status.move?.stage === 'CalledOff') return claim;
  const now = clock.now();
  const conditions: Condition[] = [{ type: 'Disruptable', status: 'False', reason: 'CalledOff', message: cause }];
  // A crash between saying why a claim goes and deleting it leaves it marked as going.
  if (claim.status.removalReason) conditions.push({ type: 'Ready', status: 'True', reason: 'Open' });
  return writeStatus(cluster, claim, {
    move: { stage: 'CalledOff', since: timestamp(now) },
    calledOff: afterCallOff(claim.status.calledOff, cause, now),
    removalReason: null,
    conditions: withConditions(claim, conditions, now),
  });
}

async function report(context: Context, { record, leaving }: ActiveMove, cause: string): Promise<void> {
  const { id, reason } = record;
  context.log.warn('Called off a move', {
    move: id,
    reason,
    nodes: leaving.map(({ status }) => status.nodeName),
    cause,
  });
  context.metrics.record('MovesCalledOff', 1, reason);
  const words = { reason: 'DisruptionCalledOff', message: `The node stays. ${cause}`, dedupeKey: id };
  await recordEvents(
    context,
    leaving.map((object) => ({ kind: 'NodeClaim', object, type: 'Warning', ...words })),
  );
}

async function isAnyDraining({ cluster }: Context, { record, leaving }: ActiveMove): Promise<boolean> {
  const others = record.claims.filter((name) => !leaving.some(({ metadata }) => metadata.name === name));
  const claims = await Promise.all(others.map((name) => cluster.get('NodeClaim', { name })));
  return claims.some((claim) => claim && isDeleting(claim));
}

/** Removes a replacement, unless other pods have come to rely on it. `doomed` pods are about to be deleted anyway. */
async function removeReplacement(
  context: Context,
  replacement: NodeClaim,
  terminating: ReadonlySet<string>,
): Promise<void> {
  if (isDeleting(replacement)) return;
  // An open node can be given a pod at any moment. One that opens meanwhile has its claim changed, and `remove` fails.
  const isOpen = replacement.status.phase === 'Open';
  if (isOpen) {
    await taint(context, replacement);
    await context.clock.sleep(LATE_BINDING_MS);
  }
  if (await isReliedOn(context, replacement, terminating)) return void (await untaint(context, replacement));
  const message = 'The move that it was bought for was called off.';
  await (isOpen ? removeWithRetry : remove)(context, replacement, { reason: 'MoveCalledOff', message });
  await context.hints.requeue(dueHint('terminate', replacement), 0);
}

async function isReliedOn(context: Context, { status }: NodeClaim, terminating: ReadonlySet<string>): Promise<boolean> {
  const { nodeName, plannedPods = [] } = status;
  const pending = plannedPods.length > 0 ? await listAll(context, 'Pod', UNBOUND_PODS) : [];
  const { items = [], unreadable = [] } = nodeName ? await listPodsOn(context, nodeName) : {};
  const workloadPods = [...items, ...pending.filter((pod) => plannedPods.includes(keyOf(pod)))].filter(
    (pod) => !(isDaemonPod(pod) || isStaticPod(pod) || isDeleting(pod) || terminating.has(keyOf(pod))),
  );
  return workloadPods.length + unreadable.length > 0;
}
