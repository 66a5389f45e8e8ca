import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { workloadOf } from '../../../lib/model/pods.ts';
import type { Snapshot } from '../../../lib/model/snapshot.ts';
import { HOUR, SECOND } from '../../../lib/model/values/duration.ts';
import { ANNOTATION, LABEL } from '../../../lib/model/values/names.ts';
import { planDisruption } from '../../../lib/planning/disruption/plan-disruption.ts';
import { planningInput } from '../../../lib/planning/input.ts';
import { plan } from '../../../lib/planning/provisioning/plan.ts';
import { onlyTypes } from '../../support/builders.ts';
import { spreadOf } from '../../support/replica-spread.ts';
import { among, FAMILY, inputOf, ourNode, preferred, spread, term, type World } from '../support/world.ts';
import { afterMoves, afterPlan } from './play.ts';
import { ago, codesOf, disrupt, movesOf, pool, replicas, running } from './support.ts';

/** No saving is too recent to be taken. */
const OLD = { ageMs: 100 * HOUR };
const node = (name: string, type: string, pods, zone = 'zone-a', more = {}) =>
  running(name, type, pods, { ...OLD, zone, ...more });
const only = (...types: string[]) => [pool({ requirements: [onlyTypes(...types)] })];

const avoiding = (app: string) => ({
  affinity: { podAntiAffinity: preferred({ weight: 100, podAffinityTerm: term(app, LABEL.hostname) }) },
});
const softSpread = (key: string) => ({
  topologySpreadConstraints: [spread('web', key, { whenUnsatisfiable: 'ScheduleAnyway' })],
});

/** Buys what a world needs, and lets a long time pass. */
function afterLaunch(world: World) {
  const [pending, catalog, settings] = inputOf({ provisioners: [pool()], ...world });
  const planned = plan(pending, catalog, settings);
  const launched = afterPlan(pending, catalog, planned);
  const later = { ...launched, now: launched.now + OLD.ageMs };
  const { moves } = planDisruption(planningInput(later, catalog, settings));
  return { planned, moves, before: spreadIn(later), after: spreadIn(afterMoves(later, catalog, moves)) };
}

function spreadIn({ nodes, pods }: Snapshot) {
  return spreadOf(
    nodes.map(({ metadata: { name, labels } }) => ({
      zone: labels![LABEL.zone]!,
      pricePerHour: 1,
      pods: pods.filter(({ spec }) => spec.nodeName === name).map((pod) => `${workloadOf(pod)}-0`),
    })),
  );
}

describe('a preference that is met', () => {
  it.each([
    ['an anti-affinity', 12, avoiding('web')],
    ['a spread over hosts', 3, softSpread(LABEL.hostname)],
    ['a spread over zones', 3, softSpread(LABEL.zone)],
  ])('keeps the nodes that were bought for %s', (_, count, preference) => {
    const { planned, moves } = afterLaunch({ pods: replicas(count, '100m', preference) });
    expect(planned.nodes).toHaveLength(count);
    expect(moves).toEqual([]);
  });

  it('still lets a node give way to a smaller one', () => {
    const [first, second] = replicas(2, '100m', avoiding('web'));
    const result = disrupt([node('a', 'c.8', [first]), node('b', 'c.2', [second], 'zone-b')]);
    expect(movesOf(result)).toEqual(['Underutilized a -> c.2']);
  });

  it('is kept for a pod that stays, too', () => {
    const members = [
      node('a', 'c.2', replicas(1, '100m', { app: 'noisy' })),
      node('b', 'c.2', replicas(1, '100m', avoiding('noisy'))),
    ];
    const result = disrupt(members, { provisioners: only('c.2') });
    expect(movesOf(result)).toEqual([]);
    expect(result.blocked[0]).toMatchObject({
      code: 'Preference',
      message: expect.stringMatching(/would have to do without the preferred anti-affinity to .*noisy/),
    });
  });

  it('keeps a pod on the family that it prefers', () => {
    const affinity = { nodeAffinity: preferred({ weight: 1, preference: { matchExpressions: [among(FAMILY, 'r')] } }) };
    const movesWith = (options) => {
      const members = [
        node('a', 'r.2', replicas(1, '100m', options)),
        node('b', 'c.4', replicas(1, '3', { app: 'api' })),
      ];
      return movesOf(disrupt(members, { provisioners: only('r.2', 'c.4') }));
    };
    expect(movesWith({ affinity })).toEqual([]);
    expect(movesWith({})).toEqual(['Underutilized a']);
  });

  it('is kept when its node has drifted', () => {
    const [first, second] = replicas(2, '100m', avoiding('web'));
    const members = [node('a', 'r.2', [first]), node('b', 'c.2', [second])];
    expect(movesOf(disrupt(members, { provisioners: only('c.2') }))).toEqual(['Drifted a -> c.2']);
  });
});

it('a preference that is not met holds no node', () => {
  const pods = replicas(4, '100m', avoiding('web'));
  const result = disrupt([node('a', 'c.2', pods.slice(0, 2)), node('b', 'c.2', pods.slice(2))]);
  expect(movesOf(result)).toEqual([expect.stringMatching(/^Underutilized [ab]$/)]);
});

describe('a move that would gather replicas', () => {
  /** Full nodes in the other zones, for a bill of which 3% pays for one c.2 and not for two. */
  const rest = ['zone-a', 'zone-b', 'zone-c', 'zone-a', 'zone-b', 'zone-c'].map((zone, i) =>
    node(`full-${i}`, 'c.16', replicas(1, '15850m', { app: `full-${i}` }), zone),
  );
  const pair = (app: string, zones = ['zone-a', 'zone-b']) =>
    replicas(2, '100m', { app, nodeSelector: { team: app } }).map((pod, i) =>
      node(`${app}-${i}`, 'c.2', [pod], zones[i], { labels: { team: app } }),
    );

  it('is not made for less than the premium, and says why', () => {
    const result = disrupt([...pair('web'), ...rest]);
    expect(result.moves).toEqual([]);
    expect(result.blocked.filter(({ code }) => code === 'SpreadPremium')[0]?.message).toBe(
      'Moving its pods would put 2 of the 2 replicas of default/ReplicaSet/web on one node, and spreadPremium pays for keeping them apart.',
    );
    expect(codesOf(result)).toMatchObject({ 'web-0': 'SpreadPremium', 'web-1': 'SpreadPremium' });
  });

  it.each([
    ['with no premium', [...pair('web'), ...rest], 0],
    ['if it saves more than the premium', pair('web'), 3],
    ['once the premium is spent on another workload', [...pair('web'), ...pair('api'), ...rest], 3],
  ])('is made %s', (_, members, spreadPremium) => {
    expect(disrupt(members, { settings: { spreadPremium } }).moves).toHaveLength(1);
  });

  it('in one zone is not made either', () => {
    const [first, second] = replicas(2, '1');
    const nodes = [ourNode('c.2', { name: 'full', zone: 'zone-b' }), ourNode('c.2', { name: 'roomy', zone: 'zone-b' })];
    for (const { metadata } of nodes) delete metadata.labels?.[LABEL.provisioner];
    const pods = [{ ...second!, spec: { ...second!.spec, nodeName: 'full' } }];
    const [blocked] = disrupt([node('a', 'c.2', [first], 'zone-a'), ...rest], { nodes, pods }).blocked;
    expect(blocked).toMatchObject({ node: 'a', code: 'SpreadPremium', message: expect.stringMatching(/in one zone/) });
  });

  it('is not made if it would gather the bill in one zone', () => {
    const cheap = [among(LABEL.zone, 'zone-a'), onlyTypes('c.2', 'c.8', 'c.16')];
    const members = [
      node('a', 'c.16', replicas(1, '15850m', { app: 'a' }), 'zone-a'),
      node('b', 'c.16', replicas(1, '15850m', { app: 'b' }), 'zone-b'),
      node('c', 'r.2', replicas(1, '1', { app: 'c' }), 'zone-c'),
    ];
    const provisioners = [
      pool({ requirements: cheap, disruption: { budgets: [{ nodes: '0', reasons: ['Drifted'] }] } }),
    ];
    expect(movesOf(disrupt(members, { provisioners, settings: { spreadPremium: 0 } }))).toEqual([
      'Underutilized c -> c.2',
    ]);
    expect(disrupt(members, { provisioners }).moves).toEqual([]);
  });

  it('is made if they are gathered already', () => {
    expect(movesOf(disrupt([node('a', 'c.8', replicas(3, '100m')), ...rest]))).toEqual(['Underutilized a -> c.2']);
  });
});

it('different workloads may merge onto one node', () => {
  const members = ['a', 'b', 'c'].map((app) => node(app, 'c.8', replicas(1, '5', { app })));
  expect(movesOf(disrupt(members, { provisioners: only('c.8', 'c.16') }))).toEqual(['Underutilized a,b,c -> c.16']);
});

// No plan is the exact optimum, so now and then a move finds a saving that gathers nothing.
it('hardly any move follows a launch, and none undoes what it paid to keep replicas apart', {
  timeout: 120_000,
}, () => {
  const workload = fc.record({
    count: fc.integer({ min: 1, max: 5 }),
    cpu: fc.constantFrom('100m', '500m', '1500m', '3'),
    isAvoiding: fc.constantFrom(false, false, false, true),
  });
  let dearer = 0;
  let moved = 0;
  fc.assert(
    fc.property(
      fc.array(workload, { minLength: 1, maxLength: 3 }),
      fc.constantFrom(3, 30, 150),
      (drawn, spreadPremium) => {
        const pods = drawn.flatMap(({ count, cpu, isAvoiding }, i) =>
          replicas(count, cpu, { app: `app${i}`, ...(isAvoiding && avoiding(`app${i}`)) }),
        );
        const { planned, moves, before, after } = afterLaunch({ pods, settings: { spreadPremium } });
        expect(after.onOneNode).toBeLessThanOrEqual(before.onOneNode);
        expect(after.inOneZone).toBeLessThanOrEqual(before.inOneZone);
        moved += Number(moves.length > 0);
        dearer += Number(planned.costPerHour > plan(...inputOf({ pods, settings: { spreadPremium: 0 } })).costPerHour);
      },
    ),
    { seed: 7, numRuns: 150 },
  );
  expect(dearer).toBeGreaterThan(15);
  expect(moved).toBeLessThanOrEqual(2);
});

describe('a node that has just become empty', () => {
  const fresh = (name: string, type: string, pods = []) => node(name, type, pods, 'zone-a', { ageMs: 10 * SECOND });
  const lone = () => node('a', 'c.2', replicas(1, '1'));

  it('is given no pods, since it is about to go', () => {
    const result = disrupt([lone(), fresh('b', 'c.2')]);
    expect(movesOf(result)).toEqual([]);
    expect(codesOf(result)).toEqual({ a: 'EmptyNodeFirst', b: 'ConsolidateAfter' });
  });

  it('nor is one whose last pod is terminating', () => {
    const stopping = replicas(1, '100m', { app: 'api', metadata: { deletionTimestamp: ago(0) } });
    expect(movesOf(disrupt([lone(), fresh('b', 'c.2', stopping)]))).toEqual([]);
  });

  it('holds up a move whose successors kube-scheduler would send to it', () => {
    const busy = node('busy', 'c.8', replicas(1, '6500m', { app: 'api' }));
    const provisioners = only('c.2', 'c.8');
    expect(movesOf(disrupt([lone(), busy], { provisioners }))).toEqual(['Underutilized a']);
    expect(movesOf(disrupt([lone(), busy, fresh('b', 'c.8')], { provisioners }))).toEqual([]);
  });

  it('is given pods if it is to stay', () => {
    const kept = fresh('b', 'c.2');
    kept.node.metadata.annotations = { [ANNOTATION.doNotDisrupt]: 'true' };
    expect(movesOf(disrupt([lone(), kept]))).toEqual(['Underutilized a']);
  });
});
