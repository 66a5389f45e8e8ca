import type { MoveRecord, NodeClaim } from '../../model/api/node-claim.ts';
import type { Provisioner } from '../../model/api/provisioner.ts';
import { conditionOf, isDeleting } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isAsleep } from '../../model/sleep.ts';
import { InvariantError, required } from '../../model/values/assert.ts';
import { HOUR, MINUTE, SECOND, timestamp } from '../../model/values/duration.ts';
import type { BlockerCode, Destination } from '../../planning/disruption/rules/move.ts';
import type { ClaimEvent } from '../nodeclaim/claim-event.ts';
import { isFailed } from '../nodeclaim/predicates.ts';
import { ageMs } from '../shared/age.ts';
import { backoffMs, pollDelayMs } from '../shared/backoff.ts';
import type { ActiveMove } from './moves.ts';
import type { MoveSimulation } from './simulation.ts';

/*
 * The state machine of a move: nodes that leave together, with the replacements bought for them. `nextMoveStep` says
 * what to do in a stage, given what is observed, and `enterStage` gives the event that records a stage on a claim.
 */

type Stage = MoveRecord['stage'];

/** Every stage, with the stages that may follow it. */
const NEXT_STAGES: Record<Stage | 'None', readonly Stage[]> = {
  /** The claim is in no move. */
  None: ['Proposed'],
  /** Its nodes are being tainted, and its replacements committed. */
  Proposed: ['Replacing', 'CalledOff'],
  /** It waits for its replacements to open, if it has any. */
  Replacing: ['Surging', 'Draining', 'CalledOff'],
  /** Each Deployment whose only Ready pods are on leaving nodes has been made to start another, which is awaited. */
  Surging: ['Surging', 'Draining', 'CalledOff'],
  /** Its claims are being deleted, which cannot be undone. After a crash, those that are left are simulated again. */
  Draining: ['Surging', 'Draining', 'CalledOff'],
  /** It is being rolled back. The last step of that removes the record. */
  CalledOff: [],
};

/** As long as a Deployment waits for progress by default. */
const SURGE_TIMEOUT_MS = 10 * MINUTE;
/** Another drain may have used up a PDB or a budget for a moment, so a move waits a while for these to pass. */
const TRANSIENT_BLOCKERS: readonly BlockerCode[] = ['PodDisruptionBudget', 'Budget'];
const BLOCKED_TIMEOUT_MS = 2 * MINUTE;
const BLOCKED_RETRY_MS = 10 * SECOND;
/** Call-offs further apart than this do not count as being in a row. */
const FORGET_CALL_OFF_AFTER_MS = 24 * HOUR;

/** What is known of a move besides its claims. Each part costs more to read than the last, and is read only if asked for. */
export interface MoveObservations {
  /** Why this invocation could not get the move beyond `Proposed`. */
  proposalFailure?: string;
  pauseState?: { paused: boolean; provisioner?: Provisioner };
  surgePodsReady?: boolean;
  simulation?: MoveSimulation;
}

export type MoveStep =
  /** Each asks for one of the observations. */
  | { action: 'ReadPauseState' | 'ReadSurgePods' | 'Simulate' }
  /** Without `ms`, a hint ends the wait. */
  | { action: 'Wait'; ms?: number }
  | { action: 'Surge'; pods: Pod[]; destinations: Destination[] }
  | { action: 'Drain'; destinations: Destination[] }
  | { action: 'CallOff'; cause: string };

export function nextMoveStep(move: ActiveMove, observed: MoveObservations, now: number): MoveStep {
  const { stage, since } = move.record;
  const { proposalFailure, pauseState, surgePodsReady, simulation } = observed;
  const cause = proposalFailure ?? failureOf(move, now);
  if (cause) return callOff(cause);

  if (!pauseState) return { action: 'ReadPauseState' };
  const { paused, provisioner } = pauseState;
  if (paused) return callOff('Disruption was paused.');
  if (!provisioner || isDeleting(provisioner)) return callOff('Its provisioner was deleted.');
  if (isAsleep(provisioner, now)) return callOff('Its provisioner fell asleep.');
  if (!areReplacementsOpen(move)) return { action: 'Wait' };

  if (stage === 'Surging' && surgePodsReady === undefined) return { action: 'ReadSurgePods' };
  if (stage === 'Surging' && !surgePodsReady) return { action: 'Wait', ms: pollDelayMs(ageMs(since, now)) };

  if (!simulation) return { action: 'Simulate' };
  if (simulation.kind === 'clear') {
    const { lastReplicas: pods, destinations } = simulation;
    return pods.length > 0 ? { action: 'Surge', pods, destinations } : { action: 'Drain', destinations };
  }
  const mayPass = simulation.kind === 'blocked' && isWorthWaitingFor(move, simulation.code, now);
  return mayPass ? { action: 'Wait', ms: BLOCKED_RETRY_MS } : callOff(simulation.message);
}

/** Whether a move will probably be simulated. One that surges is checked often, and is simulated only the last time. */
export function expectsSimulation(move: ActiveMove, now: number): boolean {
  return move.record.stage !== 'Surging' && !failureOf(move, now) && areReplacementsOpen(move);
}

function callOff(cause: string): MoveStep {
  return { action: 'CallOff', cause };
}

/** Why a move cannot go on, as far as its claims alone show. */
function failureOf(move: ActiveMove, now: number): string | undefined {
  const { record, leaving, replacements } = move;
  if (record.stage === 'CalledOff') return leaving[0].status.calledOff?.cause ?? 'It was called off.';
  if (record.stage === 'Proposed') return 'The invocation that began it did not finish.';
  for (const name of record.replacements) {
    const replacement = replacements.find(({ metadata }) => metadata.name === name);
    if (!replacement) return `Its replacement ${name} is gone.`;
    if (!isFailed(replacement)) continue;
    const conditions = ['Launched', 'Ready'].map((type) => conditionOf(replacement, type));
    const detail = conditions.find((condition) => condition?.status === 'False')?.message;
    return detail ? `Its replacement ${name} failed. ${detail}` : `Its replacement ${name} failed.`;
  }
  if (record.stage === 'Surging' && areReplacementsOpen(move) && ageMs(record.since, now) > SURGE_TIMEOUT_MS) {
    return "A lone replica's successor did not become Ready, or its PDB did not let it go, within 10m.";
  }
  return undefined;
}

function areReplacementsOpen({ replacements }: ActiveMove): boolean {
  return replacements.every(({ status }) => status.phase === 'Open');
}

function isWorthWaitingFor({ record, replacements }: ActiveMove, blocker: BlockerCode, now: number): boolean {
  if (!TRANSIENT_BLOCKERS.includes(blocker)) return false;
  const times = [record.since, ...replacements.flatMap(({ status }) => status.openedAt ?? [])];
  // A surge has a timeout of its own.
  return record.stage === 'Surging' || now < Math.max(...times.map(Date.parse)) + BLOCKED_TIMEOUT_MS;
}

export type StageChange =
  | Pick<MoveRecord & { stage: 'Proposed' }, 'stage' | 'id' | 'reason' | 'message' | 'claims' | 'savingPerHour'>
  | { stage: 'Replacing'; replacements: string[]; destinations: MoveRecord['destinations'] }
  | { stage: 'Surging' | 'Draining'; destinations: MoveRecord['destinations'] }
  | { stage: 'CalledOff'; cause: string };

/** The event that puts a claim's move in a stage. It throws if that stage cannot follow the present one. */
export function enterStage({ metadata, status }: NodeClaim, change: StageChange, now: number): ClaimEvent {
  const from = status.move?.stage ?? 'None';
  if (!NEXT_STAGES[from].includes(change.stage)) {
    throw new InvariantError(`The move of nodeclaim/${metadata.name} cannot go from ${from} to ${change.stage}`);
  }
  const since = timestamp(now);
  if (change.stage === 'Proposed') return { type: 'MoveProposed', move: { ...change, since, replacements: [] } };
  const move = required(status.move, `the move of nodeclaim/${metadata.name}`);
  if (change.stage !== 'CalledOff') {
    // A surge's timeout counts from its first pod.
    const isStillSurging = from === 'Surging' && change.stage === 'Surging';
    return { type: 'MoveAdvanced', move: { ...move, ...change, since: isStillSurging ? move.since : since } };
  }
  const last = status.calledOff;
  const earlier = last && ageMs(last.until, now) < FORGET_CALL_OFF_AFTER_MS ? last.times : 0;
  const until = timestamp(now + backoffMs(earlier, 5 * MINUTE, HOUR));
  const calledOff = { cause: change.cause, times: earlier + 1, until };
  return { type: 'MoveCalledOff', move: { ...move, stage: 'CalledOff', since }, calledOff };
}
