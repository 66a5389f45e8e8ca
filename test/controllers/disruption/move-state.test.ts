import { describe, expect, test } from 'vitest';
import { type ActiveMove, activeMoves } from '../../../lib/controllers/disruption/moves.ts';
import {
  enterStage,
  type MoveObservations,
  type MoveStep,
  nextMoveStep,
  type StageChange,
} from '../../../lib/controllers/disruption/state.ts';
import type { MoveRecord, NodeClaim, NodeClaimStatus } from '../../../lib/model/api/node-claim.ts';
import { InvariantError } from '../../../lib/model/values/assert.ts';
import { HOUR, MINUTE, SECOND, timestamp } from '../../../lib/model/values/duration.ts';
import type { BlockerCode } from '../../../lib/planning/disruption/rules/move.ts';
import { pod, provisioner } from '../../support/builders.ts';
import { claimWith, moveRecord, NOW } from '../support.ts';

type Stage = MoveRecord['stage'];

describe('the next step of a move', () => {
  const replacement = (status: NodeClaimStatus, isDeleted = false) => claimWith(status, { name: 'new', isDeleted });
  const opened = (agoMs: number) => replacement({ phase: 'Open', openedAt: timestamp(NOW - agoMs) });
  const booting = replacement({ phase: 'Launched' });
  function move(stage: Stage, ageMs = 0, bought?: NodeClaim | 'gone'): ActiveMove {
    const record = moveRecord(stage, ageMs, bought ? ['new'] : []);
    const replacements = typeof bought === 'object' ? [bought] : [];
    return { record, leaving: [claimWith({ phase: 'Open', move: record })], draining: [], replacements };
  }

  const active = provisioner();
  const deleted = { ...active, metadata: { ...active.metadata, deletionTimestamp: timestamp(NOW) } };
  const asleep = provisioner({ sleep: [{ schedule: '0 8 * * *', duration: '4h' }] });
  const running = { pauseState: { paused: false, provisioner: active } };
  const surged = { ...running, surge: 'Ready' as const };
  const clear = (toSurge: ReturnType<typeof pod>[]) =>
    ({ simulation: { kind: 'clear', destinations: [], turn: ['old'], toSurge } }) satisfies MoveObservations;
  const blocked = (code: BlockerCode) => ({ simulation: { kind: 'blocked', code, message: code } }) as const;
  const callOff = (cause: string): MoveStep => ({ action: 'CallOff', cause: expect.stringContaining(cause) });
  const retry: MoveStep = { action: 'Wait', ms: 10 * SECOND };
  const drain: MoveStep = { action: 'Drain', turn: ['old'], destinations: [] };
  const lastReplica = pod();
  const queued = { ...running, simulation: { kind: 'queued', message: 'Only 1 node.' } } as const;
  /** A merge whose first node has had its turn. */
  function merge(ageMs: number, first: 'draining' | 'gone'): ActiveMove {
    const rest = move('Replacing', ageMs);
    const draining = first === 'draining' ? [claimWith({ phase: 'Draining' }, { name: 'first', isDeleted: true })] : [];
    return { ...rest, record: { ...rest.record, claims: ['first', 'old'] }, draining };
  }

  test.each<[string, ActiveMove, MoveObservations, MoveStep]>([
    ['a proposal that failed is called off', move('Proposed'), { proposalFailure: 'A PDB.' }, callOff('A PDB.')],
    ['so is one that a crash left', move('Proposed'), {}, callOff('did not finish')],
    ['a roll-back is resumed', move('CalledOff'), {}, callOff('called off')],
    ['a replacement is gone', move('Replacing', 0, 'gone'), {}, callOff('new is gone')],
    ['a replacement failed', move('Replacing', 0, replacement({ phase: 'Failed' })), {}, callOff('new failed')],
    [
      'a replacement was deleted',
      move('Replacing', 0, replacement({ phase: 'Open' }, true)),
      {},
      callOff('new failed'),
    ],
    ['the pause is read first', move('Replacing'), {}, { action: 'ReadPauseState' }],
    ['a pause', move('Replacing'), { pauseState: { paused: true, provisioner: active } }, callOff('paused')],
    ['no provisioner', move('Replacing'), { pauseState: { paused: false } }, callOff('deleted')],
    ['a deleted one', move('Replacing'), { pauseState: { paused: false, provisioner: deleted } }, callOff('deleted')],
    ['a sleeping one', move('Replacing'), { pauseState: { paused: false, provisioner: asleep } }, callOff('asleep')],
    ['a replacement boots', move('Replacing', HOUR, booting), running, { action: 'Wait' }],
    ['it has opened', move('Replacing', 0, opened(0)), running, { action: 'Simulate' }],
    ['nothing is in the way', move('Replacing'), { ...running, ...clear([]) }, drain],
    [
      'a last replica surges first',
      move('Replacing'),
      { ...running, ...clear([lastReplica]) },
      { action: 'Surge', turn: ['old'], pods: [lastReplica], destinations: [] },
    ],
    ['a surge reads its pods', move('Surging'), running, { action: 'ReadSurgePods' }],
    ['waits for them', move('Surging'), { ...running, surge: 'Starting' }, { action: 'Wait', ms: SECOND }],
    ['for ten minutes', move('Surging', 11 * MINUTE), running, callOff('did not become Ready')],
    ['and a minute for their creation', move('Surging', MINUTE), { ...running, surge: 'NotCreated' }, retry],
    ['and no longer', move('Surging', 61 * SECOND), { ...running, surge: 'NotCreated' }, callOff('quota')],
    ['gives up on those that come back', move('Surging'), { ...running, surge: 'CameBack' }, callOff('coming back')],
    ['is simulated again', move('Surging'), surged, { action: 'Simulate' }],
    ['and drains', move('Surging'), { ...surged, ...clear([]) }, drain],
    ['a PDB is waited for', move('Replacing', MINUTE), { ...running, ...blocked('PodDisruptionBudget') }, retry],
    ['so is a budget', move('Replacing', MINUTE), { ...running, ...blocked('Budget') }, retry],
    ['for two minutes', move('Replacing', 2 * MINUTE), { ...running, ...blocked('Budget') }, callOff('Budget')],
    ['from the last opening', move('Replacing', HOUR, opened(MINUTE)), { ...running, ...blocked('Budget') }, retry],
    ['or as long as a surge lasts', move('Surging', 9 * MINUTE), { ...surged, ...blocked('Budget') }, retry],
    ['so is a spare replica', move('Replacing', MINUTE), { ...running, ...blocked('LastReplica') }, retry],
    ['no other blocker is', move('Replacing'), { ...running, ...blocked('ConsolidateAfter') }, callOff('Consolidate')],
    [
      'a node is gone',
      move('Replacing'),
      { ...running, simulation: { kind: 'invalid', message: 'Node n is gone.' } },
      callOff('Node n is gone.'),
    ],
    ["other moves' drains are waited for", move('Replacing', 29 * MINUTE), queued, { action: 'Wait' }],
    ['for half an hour', move('Replacing', 30 * MINUTE), queued, callOff('Only 1 node.')],
    ['a merge waits for its own drain, unsimulated', merge(29 * MINUTE, 'draining'), running, { action: 'Wait' }],
    ['as long', merge(30 * MINUTE, 'draining'), running, callOff('did not drain')],
    ['is simulated before its next turn', merge(MINUTE, 'gone'), running, { action: 'Simulate' }],
    [
      'and then waits longer for a PDB',
      merge(9 * MINUTE, 'gone'),
      { ...running, ...blocked('PodDisruptionBudget') },
      retry,
    ],
    ['claims that a crash left undeleted are simulated again', move('Draining'), running, { action: 'Simulate' }],
    ['and then deleted', move('Draining'), { ...running, ...clear([]) }, drain],
  ])('%s', (_, given, observed, expected) => {
    expect(nextMoveStep(given, observed, NOW)).toEqual(expected);
  });
});

describe('entering a stage', () => {
  const { id, reason, message, claims, savingPerHour } = moveRecord('Proposed');
  const callOff: StageChange = { stage: 'CalledOff', cause: 'Paused.' };
  const changes: [StageChange, string][] = [
    [{ stage: 'Proposed', id, reason, message, claims, savingPerHour }, 'MoveProposed'],
    [{ stage: 'Replacing', replacements: ['new'], destinations: [] }, 'MoveAdvanced'],
    [{ stage: 'Surging', destinations: [] }, 'MoveAdvanced'],
    [{ stage: 'Draining', destinations: [] }, 'MoveAdvanced'],
    [callOff, 'MoveCalledOff'],
  ];

  test.each<[Stage | undefined, Stage[]]>([
    [undefined, ['Proposed']],
    ['Proposed', ['Replacing', 'CalledOff']],
    ['Replacing', ['Replacing', 'Surging', 'Draining', 'CalledOff']],
    ['Surging', ['Replacing', 'Surging', 'Draining', 'CalledOff']],
    ['Draining', ['Replacing', 'Surging', 'Draining', 'CalledOff']],
    ['CalledOff', []],
  ])('%s is followed by %j and by no other', (from, allowed) => {
    const claim = claimWith({ phase: 'Open', move: from && moveRecord(from, MINUTE) });
    for (const [change, type] of changes) {
      const { stage } = change;
      const enter = () => enterStage(claim, change, NOW);
      // A surge's timeout counts from its first pod.
      const since = timestamp(from === 'Surging' && stage === 'Surging' ? NOW - MINUTE : NOW);
      if (allowed.includes(stage)) expect(enter()).toMatchObject({ type, move: { id, stage, since } });
      else expect(enter).toThrow(InvariantError);
    }
  });

  test.each([
    ['a first call-off holds the node for five minutes', undefined, 1, 5 * MINUTE],
    ['the next doubles that', { times: 1, agoMs: HOUR }, 2, 10 * MINUTE],
    ['up to an hour', { times: 9, agoMs: HOUR }, 10, HOUR],
    ['a day later they count from one again', { times: 9, agoMs: 25 * HOUR }, 1, 5 * MINUTE],
  ])('%s', (_, last, times, holdMs) => {
    const calledOff = last && { cause: 'Earlier.', times: last.times, until: timestamp(NOW - last.agoMs) };
    const claim = claimWith({ phase: 'Open', move: moveRecord('Replacing'), calledOff });
    const expected = { cause: 'Paused.', times, until: timestamp(NOW + holdMs) };
    expect(enterStage(claim, callOff, NOW)).toMatchObject({ calledOff: expected });
  });
});

test.each<[Stage, Stage, Stage]>([
  ['Replacing', 'Proposed', 'Proposed'],
  ['Replacing', 'Surging', 'Surging'],
  ['Draining', 'Replacing', 'Replacing'],
  ['Draining', 'CalledOff', 'CalledOff'],
])('a move that a crash left at %s on one claim and %s on another is at %s', (first, second, expected) => {
  const claims = [first, second].map((stage) => claimWith({ phase: 'Open', move: moveRecord(stage) }, { name: stage }));
  expect(activeMoves(claims).map(({ record }) => record.stage)).toEqual([expected]);
});
