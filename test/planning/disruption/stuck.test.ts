import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE } from '../../../lib/model/values/duration.ts';
import { ANNOTATION } from '../../../lib/model/values/names.ts';
import { stuckNodes } from '../../../lib/planning/disruption/rules/stuck-nodes.ts';
import { planningInput } from '../../../lib/planning/input.ts';
import { onlyTypes, pod, provisioner } from '../../support/builders.ts';
import { NOW, ownedBy, type World } from '../support/world.ts';
import {
  ago,
  clusterOf,
  codesOf,
  disrupt,
  moveRecord,
  movesOf,
  pool,
  type Running,
  replicas,
  running,
} from './support.ts';

const KEPT = { metadata: { annotations: { [ANNOTATION.doNotDisrupt]: 'true' } } };

function notReady(forMs: number, name = 'stuck') {
  const member = running(name, 'c.2', [], { ...KEPT, ageMs: 100 * HOUR });
  member.node.status!.conditions = [{ type: 'Ready', status: 'Unknown', lastTransitionTime: ago(forMs) }];
  return member;
}

function draining(forMs: number) {
  const member = running('stuck', 'c.2');
  member.claim.metadata.deletionTimestamp = ago(forMs);
  return member;
}

const replacing = (forMs: number) => running('stuck', 'c.2', [], { status: moveRecord({ since: ago(forMs) }) });
const due = (type: string, forMs: number) =>
  running('stuck', 'c.2', [], { status: { conditions: [{ type, status: 'True', lastTransitionTime: ago(forMs) }] } });

describe('an empty node', () => {
  const budgeted = (...budgets: { nodes: string; schedule?: string; duration?: string }[]) => ({
    provisioners: [pool({ disruption: { budgets } })],
  });
  const byDefault = { provisioners: [provisioner()] };

  it.each<[string, Running, World, boolean]>([
    ['a NotReady node', notReady(MINUTE), byDefault, true],
    ['a drain of ten minutes', draining(10 * MINUTE), byDefault, true],
    ['a move whose replacement does not come', replacing(10 * MINUTE), byDefault, true],
    ['a drain that has just begun', draining(MINUTE), byDefault, false],
    ['a NotReady node, under a budget of 0', notReady(HOUR), budgeted({ nodes: '0' }), false],
    [
      'a NotReady node, in a freeze',
      notReady(HOUR),
      budgeted({ nodes: '10%' }, { nodes: '0', schedule: '@daily', duration: '24h' }),
      false,
    ],
  ])('behind %s', (_, stuck, world, leaves) => {
    expect(movesOf(disrupt([stuck, running('a', 'c.4'), running('b', 'c.2')], world))).toEqual(
      leaves ? ['Empty a'] : [],
    );
  });

  it('is the only kind that a stuck node does not hold up', () => {
    expect(codesOf(disrupt([notReady(HOUR), running('a', 'm.16', replicas(2, '1'))], byDefault)).a).toBe('Budget');
  });
});

it.each<[string, Running[], string[]]>([
  ['a healthy node', [running('a', 'c.2')], []],
  ['a drain of 59 minutes', [draining(59 * MINUTE)], []],
  ['a drain of 61 minutes', [draining(61 * MINUTE)], ['Leaving']],
  ['a move that stands still', [replacing(2 * HOUR)], ['Leaving']],
  ['a node just past repairAfter', [notReady(31 * MINUTE)], []],
  ['one an hour past it', [notReady(91 * MINUTE)], ['NotReady']],
  ['two just past it', [notReady(31 * MINUTE), notReady(31 * MINUTE, 'b')], ['RepairSlowed', 'RepairSlowed']],
  ['a node that has been drifted for a week', [due('Drifted', 7 * 24 * HOUR)], []],
  ['one that has been expired for nine days', [due('Expired', 9 * 24 * HOUR)], ['Overdue']],
  [
    'a node whose provisioner is missing',
    [running('a', 'c.2', [], { spec: { provisioner: 'lost' } })],
    ['ProvisionerMissing'],
  ],
])('counts as stuck, of %s', (_, members, codes) => {
  const { nodes, snapshot } = planningInput(...clusterOf(members));
  expect(stuckNodes(nodes, snapshot.provisioners, NOW).map(({ code }) => code)).toEqual(codes);
});

describe("a deleted provisioner's node", () => {
  const deleted = (forMs = MINUTE, more = {}) =>
    provisioner({ metadata: { deletionTimestamp: ago(forMs) }, disruption: { budgets: [{ nodes: '0' }] }, ...more });
  const next = (more = {}) => provisioner({ name: 'next', ...more });
  const tooSmall = { requirements: [onlyTypes('c.2')] };
  const paused = { metadata: { annotations: { [ANNOTATION.paused]: 'launch' } } };
  const busy = (options = {}) => running('a', 'c.4', replicas(1, '3'), options);
  const withJob = running('a', 'c.4', [pod({ metadata: ownedBy('Job', 'train') })]);

  it.each<[string, Running[], ReturnType<typeof provisioner>[], string[]]>([
    ['is replaced first, whatever the budget', [busy()], [deleted(), next()], ['ProvisionerReplaced a -> c.4']],
    ['keeps to it if Budgeted', [busy()], [deleted(2 * HOUR, { deletionPolicy: 'Budgeted' }), next()], []],
    [
      'is not kept by a pod with no controller',
      [running('a', 'c.4', [pod(), ...replicas(1, '3')])],
      [deleted(), next()],
      ['ProvisionerReplaced a -> c.4'],
    ],
    ['drains if no other can take its pods', [busy()], [deleted(), next(tooSmall)], ['ProvisionerDeleted a']],
    [
      'does so only after the moves',
      [busy(), running('b', 'c.2', replicas(1, '1500m', { app: 'api' }))],
      [deleted(), next(tooSmall)],
      ['ProvisionerReplaced b -> c.2'],
    ],
    ['waits while the other is paused', [busy()], [deleted(), next(paused)], []],
    ['for an hour at most', [busy()], [deleted(HOUR), next(paused)], ['ProvisionerDeleted a']],
    ['waits for do-not-disrupt', [busy(KEPT)], [deleted(), next()], []],
    ['for an hour at most, too', [busy(KEPT)], [deleted(HOUR), next()], ['ProvisionerDeleted a']],
    ['waits for a Job to its end', [withJob], [deleted(5 * HOUR), next()], []],
  ])('%s', (_, members, provisioners, moves) => {
    expect(movesOf(disrupt(members, { provisioners }))).toEqual(moves);
  });
});

it.each([
  [14 * 24, '1', ['ScheduledMaintenance a -> c.4']],
  [14 * 24, '0', []],
  [23, '0', ['ScheduledMaintenance a -> c.4']],
])('maintenance in %d hours, under a budget of %s', (hours, nodes, moves) => {
  const member = running('a', 'c.4', replicas(1, '3'));
  member.claim.metadata.annotations = { [ANNOTATION.maintenanceAt]: ago(-hours * HOUR) };
  expect(movesOf(disrupt([member], { provisioners: [pool({ disruption: { budgets: [{ nodes }] } })] }))).toEqual(moves);
});
