import type { MoveRecord, NodeClaim } from '../../model/api/node-claim.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { surgeableReplicas } from '../../model/surge.ts';
import { hasTaint } from '../../model/taints.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { SECOND, timestamp } from '../../model/values/duration.ts';
import { DISRUPTED_TAINT } from '../../model/values/names.ts';
import type { Destination } from '../../planning/disruption/move.ts';
import { remove } from '../nodeclaim/leave.ts';
import { dueHint } from '../nodeclaim/step.ts';
import type { Context } from '../ports/index.ts';
import { doEach } from '../shared/concurrency.ts';
import { writeStatus } from '../shared/writes.ts';
import { destinationsFrom } from './destinations.ts';
import type { DisruptionPass } from './holder.ts';
import type { Reading } from './input.ts';
import { type ActiveMove, leavingNodes, waitsOut } from './moves.ts';
import { callOff } from './roll-back.ts';
import { detachFromReplicaSet } from './surge.ts';

const BLOCKED_RETRY_MS = 10 * SECOND;

const endangeredBySnapshot = new WeakMap<Snapshot, Pod[][]>();

/**
 * For a move whose replacements are open: simulates it afresh, then surges, drains or calls it off. Returns how long to
 * wait, if it must be looked at again.
 */
export async function proceed(pass: DisruptionPass, reading: Reading, move: ActiveMove): Promise<number | undefined> {
  const { context, lease } = pass;
  const { id, reason } = move.record;
  const claims = move.leaving.map(({ metadata }) => metadata.name);
  const verdict = faultOf(reading, move) ?? reading.checks.check({ reason, claims });
  if (typeof verdict === 'string') await callOff(context, move, verdict);
  else if (verdict.kind === 'blocked') {
    if (waitsOut(move, verdict.code, context.clock.now())) return BLOCKED_RETRY_MS;
    await callOff(context, move, verdict.message);
  } else {
    await lease.confirm();
    const last = lastReplicasOn(reading.snapshot, move);
    if (last.length > 0) {
      await doEach(move.leaving, (claim) => enter(context, claim, 'Surging', move, verdict.destinations));
      await doEach(last, (pod) => detachFromReplicaSet(context, pod, id));
      return SECOND;
    }
    await drain(context, move, verdict.destinations);
  }
  return undefined;
}

/** What makes a reading unfit to judge the move by. */
function faultOf({ snapshot, unreadable }: Reading, { leaving }: ActiveMove): string | undefined {
  for (const { status } of leaving) {
    const { nodeName = '' } = status;
    const node = snapshot.nodes.find(({ metadata }) => metadata.name === nodeName);
    if (!node) return `Node ${nodeName} is gone.`;
    if (!hasTaint(node.spec.taints, DISRUPTED_TAINT)) return `The taint was taken off ${nodeName}.`;
    const [pod] = unreadable.get(nodeName) ?? [];
    if (pod) return `${pod.namespace}/${pod.name} cannot be read: ${pod.problem}`;
  }
  return undefined;
}

/** One pod on the move's nodes of each Deployment that has no Ready replica on a node that stays. */
function lastReplicasOn(snapshot: Snapshot, { leaving }: ActiveMove): Pod[] {
  const provisioner = snapshot.provisioners.find(({ metadata }) => metadata.name === leaving[0].spec.provisioner);
  if (!provisioner?.spec.disruption.surge) return [];
  const nodes = new Set(leaving.map(({ status }) => status.nodeName));
  const endangered = getOrCreate(endangeredBySnapshot, snapshot, () => {
    const terminating = leavingNodes(snapshot.claims);
    return surgeableReplicas(snapshot).filter((all) => all.every(({ spec }) => terminating.has(spec.nodeName ?? '')));
  });
  return endangered.flatMap((replicas) => replicas.find(({ spec }) => nodes.has(spec.nodeName)) ?? []);
}

/** Deleting a claim is the point of no return. One that a crash leaves standing is simulated again first. */
async function drain(context: Context, move: ActiveMove, destinations: readonly Destination[]): Promise<void> {
  const { id, reason, message, savingPerHour, claims } = move.record;
  await doEach(move.leaving, async (active) => {
    const claim = await enter(context, active, 'Draining', move, destinations);
    await remove(context, claim, { reason, message });
    await context.hints.requeue(dueHint('terminate', claim), 0);
  });
  context.log.info('Carried out a move', { move: id, reason, claims, evictions: destinations.length, savingPerHour });
  context.metrics.record('SavingsPerHour', savingPerHour, reason);
}

function enter(
  { cluster, clock }: Context,
  claim: NodeClaim,
  stage: MoveRecord['stage'],
  { replacements }: ActiveMove,
  destinations: readonly Destination[],
): Promise<NodeClaim> {
  const isSurgingOn = stage === 'Surging' && claim.status.move?.stage === stage;
  return writeStatus(cluster, claim, {
    move: {
      stage,
      ...(!isSurgingOn && { since: timestamp(clock.now()) }),
      destinations: destinationsFrom(claim, destinations, replacements),
    },
  });
}
