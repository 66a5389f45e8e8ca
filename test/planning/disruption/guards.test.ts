import { describe, expect, it } from 'vitest';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { SURGE_MARK } from '../../../lib/model/surge.ts';
import { HOUR, MINUTE } from '../../../lib/model/values/duration.ts';
import { ANNOTATION, LABEL, MOVE_TAINT } from '../../../lib/model/values/names.ts';
import { planDisruption } from '../../../lib/planning/disruption/plan-disruption.ts';
import { MoveValidator } from '../../../lib/planning/disruption/validation.ts';
import { planningInput } from '../../../lib/planning/input.ts';
import { withImpliedObjects } from '../../../lib/planning/preview/implied-objects.ts';
import { pod } from '../../support/builders.ts';
import { required, term, type World } from '../support/world.ts';
import {
  ago,
  clusterOf,
  codesOf,
  disrupt,
  moveRecord,
  movesOf,
  pdb,
  pool,
  type Running,
  type RunningOptions,
  replicas,
  running,
} from './support.ts';

const annotated = (key: string, value: string) => ({ metadata: { annotations: { [key]: value } } });
const ready = (status: 'True' | 'False') => ({ status: { conditions: [{ type: 'Ready', status }] } });
const web = (options = {}) => replicas(1, '1', { ...ready('True'), ...options });
const spent = { status: { disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1 } };
const short = { status: { disruptionsAllowed: 0, currentHealthy: 0, desiredHealthy: 1 } };
const under = (...podDisruptionBudgets: ReturnType<typeof pdb>[]) => ({ podDisruptionBudgets });
const noSurge = { provisioners: [pool({ disruption: { surge: false } })] };
const forAnHour = (startTime: string) => ({ ...annotated(ANNOTATION.doNotDisrupt, '1h'), status: { startTime } });

type Case = [string, string | undefined, Pod[], World?, RunningOptions?];

const CASES: Case[] = [
  ['nothing', undefined, web()],
  ['do-not-disrupt on a pod', 'DoNotDisrupt', web(annotated(ANNOTATION.doNotDisrupt, 'true'))],
  ['do-not-evict on a pod', 'DoNotDisrupt', web(annotated(ANNOTATION.doNotEvict, 'true'))],
  ['do-not-disrupt for an hour', 'DoNotDisrupt', web(forAnHour(ago(59 * MINUTE)))],
  ['do-not-disrupt that has run out', undefined, web(forAnHour(ago(HOUR)))],
  ['do-not-disrupt on the node', 'DoNotDisrupt', web(), {}, annotated(ANNOTATION.doNotDisrupt, 'true')],
  ['a pod with no controller', 'NoController', [pod()]],
  ['a pause', 'Paused', web(), { provisioners: [pool(annotated(ANNOTATION.paused, 'disruption'))] }],
  ['a budget of none', 'Budget', web(), { provisioners: [pool({ disruption: { budgets: [{ nodes: '0' }] } })] }],
  ['a spent PDB', 'PodDisruptionBudget', web(), { ...under(pdb('web', spent)), ...noSurge }],
  ['a spent PDB of other pods', undefined, web(), under(pdb('db', spent))],
  ['a spent PDB of another namespace', undefined, web({ namespace: 'shop' }), under(pdb('web', spent))],
  [
    'a spent PDB of every pod',
    'PodDisruptionBudget',
    web(),
    { ...under(pdb('all', { ...spent, selector: {} })), ...noSurge },
  ],
  ['a PDB with room', undefined, web(), under(pdb('web', { status: { disruptionsAllowed: 1 } }))],
  ['two PDBs with room', 'PodDisruptionBudget', web(), under(pdb('web', {}), pdb('web', { name: 'too' }))],
  [
    'a manifest with minAvailable 1',
    'PodDisruptionBudget',
    web(),
    { ...under(pdb('web', { minAvailable: 1 })), ...noSurge },
  ],
  ['a manifest with maxUnavailable 10%', undefined, web(), under(pdb('web', { maxUnavailable: '10%' }))],
  ['a manifest that makes no sense', 'PodDisruptionBudget', web(), under(pdb('web', { maxUnavailable: 'few' }))],
  ['an unready pod under a PDB that is short', 'PodDisruptionBudget', web(ready('False')), under(pdb('web', short))],
  [
    'the same with AlwaysAllow',
    undefined,
    web(ready('False')),
    under(pdb('web', { ...short, unhealthyPodEvictionPolicy: 'AlwaysAllow' })),
  ],
  [
    'a spent PDB of a lone replica that can surge',
    undefined,
    web(),
    { ...under(pdb('web', spent)), provisioners: [pool({ disruption: { surge: true } })] },
  ],
];

const tainted = { taints: [MOVE_TAINT], status: moveRecord() };

function verdictOn(members: Running[], world?: World, reason = 'Underutilized') {
  const verdict = new MoveValidator(planningInput(...clusterOf(members, world))).check({ reason, claims: ['claim-a'] });
  if (verdict.kind === 'queued') return 'Queued';
  return verdict.kind === 'blocked' ? verdict.code : verdict.destinations.map(({ to }) => to);
}

describe.each(CASES)('%s', (_, code, pods, world, options) => {
  it(`gives ${code ?? 'no blocker'} when a move is planned`, () => {
    expect(codesOf(disrupt([running('a', 'm.16', pods, options)], world)).a).toBe(code);
  });

  it('gives the same when it is first seen after tainting', () => {
    const members = [running('a', 'm.16', pods, { ...options, ...tainted }), running('b', 'c.2')];
    expect(verdictOn(members, world)).toEqual(code ?? ['b']);
  });
});

it("shares out a PDB's disruptions among the moves of a pass", () => {
  const members = ['zone-a', 'zone-b', 'zone-c'].map((zone) =>
    running(zone, 'm.8', web({ nodeSelector: { [LABEL.zone]: zone } }), { zone }),
  );
  const plan = disrupt(members, under(pdb('web', { maxUnavailable: 2 })));
  expect([plan.moves.length, Object.values(codesOf(plan))]).toEqual([2, ['PodDisruptionBudget']]);
});

it.each<[string, RunningOptions, Pod[], string | undefined]>([
  ['in a move', tainted, web(), 'PodDisruptionBudget'],
  ['draining', { status: { phase: 'Draining' } }, web(), 'PodDisruptionBudget'],
  [
    'draining, with a pod that is down already',
    { status: { phase: 'Draining' } },
    web({ ...ready('False'), metadata: { creationTimestamp: ago(MINUTE) } }),
    undefined,
  ],
])("counts a node that is %s against a PDB's last disruption", (_, options, pods, code) => {
  const members = [running('a', 'm.16', web()), running('b', 'c.2', pods, options), running('c', 'c.2')];
  expect(codesOf(disrupt(members, under(pdb('web', { status: { disruptionsAllowed: 1 } })))).a).toBe(code);
});

it('lets a lone replica surge in a preview, though its manifest has no conditions', () => {
  const world = { ...under(pdb('web', { minAvailable: 1 })), provisioners: [pool({ disruption: { surge: true } })] };
  const [snapshot, ...rest] = clusterOf([running('a', 'm.16', replicas(1, '1'))], world);
  expect(movesOf(planDisruption(planningInput(withImpliedObjects(snapshot), ...rest)))).toEqual([
    'Underutilized a -> c.2',
  ]);
});

describe('with terminationGracePeriod', () => {
  const expired = (name: string, options?: RunningOptions) =>
    running(name, 'c.2', web(), { ageMs: 800 * HOUR, spec: { terminationGracePeriod: '1h' }, ...options });

  it.each([
    [0, 1],
    [1, 1],
    [2, 2],
  ])('a PDB that allows %d evictions lets %d of three expired nodes start', (disruptionsAllowed, moves) => {
    const members = ['a', 'b', 'c'].map((name) => expired(name));
    expect(disrupt(members, under(pdb('web', { status: { disruptionsAllowed } }))).moves).toHaveLength(moves);
  });

  it('the next node waits until the last has no pod of that PDB', () => {
    const plan = disrupt([expired('a', { status: { phase: 'Draining' } }), expired('b')], under(pdb('web', spent)));
    expect(plan.blocked[1]).toMatchObject({ node: 'b', message: expect.stringContaining('while other nodes') });
  });

  it('a move that has begun is not called off for a spent PDB', () => {
    const members = [expired('a', tainted), running('b', 'c.2')];
    expect(verdictOn(members, under(pdb('web', spent)), 'Expired')).toEqual(['b']);
  });

  it("a preview takes the provisioner's value for a node with no claim", () => {
    const { node, pods } = expired('a', { metadata: { creationTimestamp: ago(800 * HOUR) } });
    const provisioners = [pool({ disruption: { terminationGracePeriod: '1h' } })];
    const input = clusterOf([], { nodes: [node], pods, provisioners, ...under(pdb('web', spent)) });
    expect(movesOf(planDisruption(planningInput(...input), { preview: true }))).toEqual(['Expired a -> c.2']);
  });
});

it('lets terminationGracePeriod start the drain of an expired node, and of no merely wasteful one', () => {
  const pods = web(annotated(ANNOTATION.doNotDisrupt, 'true'));
  const spec = { terminationGracePeriod: '1h' };
  const movesAt = (options: RunningOptions, held = pods) => movesOf(disrupt([running('a', 'm.8', held, options)]));
  expect(movesAt({ ageMs: 800 * HOUR, spec })).toEqual(['Expired a -> c.2']);
  expect(movesAt({ ageMs: 800 * HOUR, spec }, [pod()])).toEqual([]);
  expect(movesAt({ ageMs: 800 * HOUR })).toEqual([]);
  expect(movesAt({ spec })).toEqual([]);
});

it('leaves a node alone after a move was called off, and a replacement while its move lasts', () => {
  const calledOff = (until: string) => ({ status: { calledOff: { cause: 'Why.', times: 1, until } } });
  const plan = disrupt([
    running('lately', 'c.2', [], calledOff(ago(-MINUTE))),
    running('long-ago', 'c.2', [], calledOff(ago(MINUTE))),
    running('new', 'c.2', [], { status: { replaces: { move: 'move', claims: [] } } }),
  ]);
  expect([movesOf(plan), codesOf(plan)]).toEqual([['Empty long-ago'], { lately: 'CalledOff', new: 'AwaitingPods' }]);
});

describe('a move that has begun', () => {
  const leaving = () => running('a', 'm.8', web(), tainted);

  it('is called off when a pod comes to a node that was empty', () => {
    expect(verdictOn([leaving(), running('b', 'c.2')], {}, 'Empty')).toBe('AwaitingPods');
  });

  it('is called off when a pending pod needs the room', () => {
    expect(verdictOn([leaving(), running('b', 'c.2')], { pods: replicas(1, '1500m') })).toBe('PodsDoNotFit');
  });

  it('waits for a replacement that has not opened', () => {
    expect(verdictOn([leaving(), running('b', 'c.2', [], { status: { phase: 'Registered' } })])).toBe('PodsDoNotFit');
  });

  it('is called off when a pod that repels its own has come to their destination', () => {
    const destinations = [{ node: 'b', workload: 'default/ReplicaSet/web', pods: 1 }];
    const moving = running('a', 'm.8', web(), { ...tainted, status: moveRecord({ destinations }) });
    const hostile = replicas(1, '1', {
      app: 'db',
      affinity: { podAntiAffinity: required([term('web', LABEL.hostname)]) },
    });
    expect(verdictOn([moving, running('b', 'c.4')])).toEqual(['b']);
    expect(verdictOn([moving, running('b', 'c.4', hostile)])).toBe('PodsDoNotFit');
  });

  it('is called off when it would cost headroom, and not for headroom that was missing anyway', () => {
    const keeping = (cpu: string) => ({ provisioners: [pool({ headroom: [{ count: 1, requests: { cpu } }] })] });
    expect(verdictOn([leaving(), running('b', 'c.2')], keeping('4'))).toBe('Headroom');
    expect(verdictOn([leaving(), running('b', 'c.2')], keeping('64'))).toEqual(['b']);
  });

  it('does not count against its own budget, as a node that is NotReady does', () => {
    const world = { provisioners: [pool({ disruption: { budgets: [{ nodes: '1' }] } })] };
    expect(verdictOn([leaving(), running('b', 'c.2')], world)).toEqual(['b']);
    expect(verdictOn([leaving(), running('b', 'c.2'), running('c', 'c.2', [], { ready: false })], world)).toBe(
      'Budget',
    );
  });

  it.each([
    ['Replacing', ['b']],
    ['Surging', 'Queued'],
    ['Draining', 'Queued'],
  ] as const)('beside another that is %s, under a budget of one, gives %s', (stage, verdict) => {
    const world = { provisioners: [pool({ disruption: { budgets: [{ nodes: '1' }] } })] };
    const other = running('c', 'c.2', [], { ...tainted, status: moveRecord({ id: 'other', stage }) });
    expect(verdictOn([leaving(), running('b', 'c.2'), other], world)).toEqual(verdict);
  });

  it('shares the budget with the other moves of a pass, and drains as many nodes as it leaves', () => {
    const world = { provisioners: [pool({ disruption: { budgets: [{ nodes: '3' }] } })] };
    const members = [...'abcdef'].map((name) => running(name, 'c.2', [], tainted));
    const validator = new MoveValidator(planningInput(...clusterOf(members, world)));
    const check = (names: string) =>
      validator.check({ reason: 'Underutilized', claims: [...names].map((name) => `claim-${name}`) });
    expect(['a', 'bcde', 'f'].map(check)).toMatchObject([
      { turn: ['claim-a'] },
      { turn: ['claim-b', 'claim-c'] },
      { kind: 'queued' },
    ]);
  });

  it('needs neither a controller nor room for a pod that surge has let go', () => {
    expect(verdictOn([running('a', 'm.8', [pod({ labels: { [SURGE_MARK]: 'move' } })], tainted)])).toEqual([]);
  });
});
