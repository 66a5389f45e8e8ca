import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { SECOND } from '../../model/values/duration.ts';
import { messageOf } from '../../model/values/errors.ts';
import type { Destination } from '../../planning/disruption/rules/move.ts';
import { updateStatus } from '../nodeclaim/reconciler.ts';
import { remove } from '../nodeclaim/removal.ts';
import { dueHint } from '../nodeclaim/step.ts';
import type { Context } from '../ports/index.ts';
import { doEach, tryEach } from '../shared/concurrency.ts';
import { isNearDeadline } from '../shared/deadline.ts';
import { LeaseLostError } from '../shared/lease.ts';
import { listAll } from '../shared/listing.ts';
import { requeue } from '../shared/requeue.ts';
import { readPauseState } from '../shared/settings.ts';
import { ignoreConflict, isConflict } from '../shared/writes.ts';
import { type ActiveMove, activeMoves, destinationsFrom, finishedReplacements, leavingNodes } from './moves.ts';
import type { DisruptionPass } from './pass.ts';
import { rollBack } from './roll-back.ts';
import { simulateMove } from './simulation.ts';
import { enterStage, type MoveObservations, nextMoveStep } from './state.ts';
import { detachFromReplicaSet, surgePodsReady } from './surge.ts';

/** No move is simulated with less time than this left. */
const SIMULATION_MARGIN_MS = 30 * SECOND;

/**
 * Takes the next step of every move. The whole cluster is read only if one of them is ready to be simulated.
 * `proposalFailures` say, by id, why moves that this invocation proposed got no further.
 */
export async function advanceMoves(
  pass: DisruptionPass,
  proposalFailures: ReadonlyMap<string, string> = new Map(),
): Promise<void> {
  const { context } = pass;
  const claims = await listAll(context, 'NodeClaim');
  await doEach(finishedReplacements(claims), (claim) =>
    ignoreConflict(updateStatus(context, claim, { type: 'ReplacementFinished' })),
  );
  const leaving = leavingNodes(claims);
  const toSimulate = new Map<string, MoveObservations>();

  async function advance(move: ActiveMove, observed: MoveObservations): Promise<void> {
    const { id } = move.record;
    const step = nextMoveStep(move, observed, context.clock.now());
    switch (step.action) {
      case 'ReadPauseState': {
        const pauseState = await readPauseState(context.cluster, move.leaving[0].spec.provisioner, 'disruption');
        return advance(move, { ...observed, pauseState });
      }
      case 'ReadSurgePods':
        return advance(move, { ...observed, surgePodsReady: await surgePodsReady(context, id, leaving) });
      case 'Simulate':
        toSimulate.set(id, observed);
        return;
      case 'Wait':
        if (step.ms !== undefined) pass.waitsMs.push(step.ms);
        return;
      case 'Surge':
        return surge(pass, move, step.pods, step.destinations);
      case 'Drain':
        return drain(pass, move, step.destinations);
      case 'CallOff':
        return rollBack(context, move, step.cause);
    }
  }

  await forEachMove(pass, claims, (move) => advance(move, { proposalFailure: proposalFailures.get(move.record.id) }));
  if (toSimulate.size === 0) return;
  const current = await pass.reader.read();
  await forEachMove(pass, current.storedClaims, async (move) => {
    const observed = toSimulate.get(move.record.id);
    if (!observed) return;
    // The claims have been read again, and may have changed.
    const isReady = nextMoveStep(move, observed, context.clock.now()).action === 'Simulate';
    if (!isReady || isNearDeadline(context, SIMULATION_MARGIN_MS)) pass.waitsMs.push(SECOND);
    else await advance(move, { ...observed, simulation: simulateMove(current, move) });
  });
}

async function forEachMove(
  { context, waitsMs, errors }: DisruptionPass,
  claims: readonly NodeClaim[],
  work: (move: ActiveMove) => Promise<unknown>,
): Promise<void> {
  for (const { item, error } of await tryEach(activeMoves(claims), work)) {
    if (error instanceof LeaseLostError) throw error;
    if (isConflict(error)) waitsMs.push(SECOND);
    else {
      context.log.error('Could not advance a move', { move: item.record.id, cause: messageOf(error) });
      errors.push(error);
    }
  }
}

async function surge(pass: DisruptionPass, move: ActiveMove, pods: Pod[], destinations: Destination[]): Promise<void> {
  const { context, lease } = pass;
  await lease.confirm();
  await doEach(move.leaving, (claim) => recordStage(context, claim, 'Surging', move, destinations));
  await doEach(pods, (pod) => detachFromReplicaSet(context, pod, move.record.id));
  pass.waitsMs.push(SECOND);
}

async function drain({ context, lease }: DisruptionPass, move: ActiveMove, destinations: Destination[]): Promise<void> {
  const { id, reason, message, savingPerHour, claims } = move.record;
  await lease.confirm();
  await doEach(move.leaving, async (leaving) => {
    const claim = await recordStage(context, leaving, 'Draining', move, destinations);
    await remove(context, claim, { reason, message });
    await requeue(context, dueHint('terminate', claim));
  });
  context.log.info('Carried out a move', { move: id, reason, claims, evictions: destinations.length, savingPerHour });
  context.metrics.record('SavingsPerHour', savingPerHour, reason);
}

function recordStage(
  context: Context,
  claim: NodeClaim,
  stage: 'Surging' | 'Draining',
  { replacements }: ActiveMove,
  destinations: readonly Destination[],
): Promise<NodeClaim> {
  const change = { stage, destinations: destinationsFrom(claim, destinations, replacements) };
  return updateStatus(context, claim, enterStage(claim, change, context.clock.now()));
}
