import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseInput } from '../../lib/cli/input/read.ts';
import { builtinCatalog } from '../../lib/model/catalog/builtin/index.ts';
import type { Plan } from '../../lib/model/plan.ts';
import { groupBy, sumBy } from '../../lib/model/values/collections.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { plan } from '../../lib/planning/provisioning/plan.ts';
import { generateWorkload } from '../bench/workloads.ts';
import { onlyTypes, pod, provisioner } from '../support/builders.ts';
import { spreadOf } from '../support/replica-spread.ts';
import { among, launchedClaim, ourNode, ownedBy, planFor, typesOf, type World } from './support/world.ts';
import { worlds } from './support/worlds.ts';

const replicas = (app: string, count: number, cpu: string, more = {}, kind = 'ReplicaSet') =>
  Array.from({ length: count }, (_, i) =>
    pod({ name: `${app}-${i}`, requests: { cpu }, metadata: ownedBy(kind, app), ...more }),
  );
const only = (...types: string[]) => [provisioner({ requirements: [onlyTypes(...types)] })];
const SPOT = [provisioner({ requirements: [onlyTypes('m.2'), among(LABEL.capacityType, 'spot')] })];
const cheapest = (world: World) => planFor({ ...world, settings: { ...world.settings, spreadPremium: 0 } });
const zonesOf = ({ nodes }: Plan) => nodes.map(({ zone }) => zone).sort();
const offeredZones = ({ nodes }: Plan) => nodes.map(({ options }) => Object.keys(options[0]!.pricePerHourByZone));

describe('a plan keeps replicas apart', () => {
  it('with no more than half of 200 on a node or in a zone', () => {
    const pods = replicas('api', 200, '250m', { requests: { cpu: '250m', memory: '256Mi' } });
    const world = { catalog: builtinCatalog(), pods };
    const { nodes, costPerHour } = planFor(world);
    const inZones = [...groupBy(nodes, ({ zone }) => zone).values()].map((own) => sumBy(own, (it) => it.pods.length));
    expect(sumBy(inZones, (count) => count)).toBe(200);
    expect(Math.max(...inZones)).toBeLessThanOrEqual(100);
    expect(costPerHour).toBeLessThanOrEqual(1.03 * cheapest(world).costPerHour);
  });

  it('on two nodes of half the size, where they cost the same', () => {
    const world = { pods: replicas('web', 2, '1500m') };
    expect(typesOf(cheapest(world))).toEqual(['c.4']);
    expect(typesOf(planFor(world))).toEqual(['c.2', 'c.2']);
    expect(new Set(zonesOf(planFor(world))).size).toBe(2);
  });

  it.each([
    [3, 1],
    [99, 1],
    [100, 2],
  ])('on a second node that doubles the cost only if the premium allows: %i%% buys %i', (spreadPremium, nodes) => {
    expect(planFor({ pods: replicas('web', 2, '100m'), settings: { spreadPremium } }).nodes).toHaveLength(nodes);
  });

  it.each([
    ['one for one', [...replicas('web', 2, '900m'), ...replicas('api', 2, '901m')]],
    ['one for several', [...replicas('web', 2, '960m'), ...[1, 2, 3, 4].flatMap((i) => replicas(`a${i}`, 1, '470m'))]],
  ])('by swapping pods between full nodes, %s', (_, pods) => {
    const planned = planFor({ provisioners: only('c.2'), pods });
    expect(planned.nodes).toHaveLength(2);
    expect(spreadOf(planned.nodes)).toMatchObject({ onOneNode: 0, inOneZone: 0 });
  });

  it('on the nodes that are in flight', () => {
    const claims = [launchedClaim('c.4').claim, launchedClaim('c.4').claim];
    const world = { claims, pods: replicas('web', 4, '100m') };
    expect(cheapest(world).existing.map(({ pods }) => pods.length)).toEqual([4]);
    expect(planFor(world).existing.map(({ pods }) => pods.length)).toEqual([2, 2]);
  });

  it.each([
    ['for the pods of a Job', { pods: replicas('report', 2, '1500m', {}, 'Job') }],
    ['for different workloads', { pods: [...replicas('web', 1, '1500m'), ...replicas('api', 1, '1500m')] }],
    [
      'with the last node that a limit allows',
      { pods: replicas('web', 2, '1500m'), settings: { limits: { nodes: '2' } } },
    ],
  ])('but splits no node %s', (_, world) => {
    expect(typesOf(planFor(world))).toEqual(['c.4']);
  });

  it.each([
    ['services', 500],
    ['multiarch', 1000],
    ['batch', 500],
  ] as const)('in a batch of %s', { timeout: 60_000 }, (kind, count) => {
    const { snapshot, settings } = parseInput(JSON.stringify(generateWorkload(kind, count, 11)));
    const { nodes } = plan(snapshot, builtinCatalog(), settings);
    const { workloads, onOneNode, largestZoneShare } = spreadOf(nodes);
    expect(workloads).toBeGreaterThan(10);
    expect(onOneNode / workloads).toBeLessThanOrEqual(0.02);
    expect(largestZoneShare).toBeLessThanOrEqual(0.5);
  });
});

describe('the zone of a new node', () => {
  it.each(['zone-a', 'zone-b', 'zone-c'])('is not %s if the other replica runs there', (zone) => {
    const [first, second] = replicas('web', 2, '1500m');
    // The bill alone would send the new node to the replica's zone, which has the least of it.
    const others = ['zone-a', 'zone-b', 'zone-c'].filter((other) => other !== zone);
    const nodes = [
      ourNode('c.2', { name: 'old', zone }),
      ...others.map((other) => ourNode('c.8', { zone: other, taints: [{ key: 'full', effect: 'NoSchedule' }] })),
    ];
    const planned = planFor({ nodes, pods: [{ ...first!, spec: { ...first!.spec, nodeName: 'old' } }, second!] });
    expect(planned.nodes).toMatchObject([{ prefersZone: true, zone: expect.toBeOneOf(others) }]);
  });

  it('is not the one that holds the whole bill', () => {
    const world = { nodes: [ourNode('c.2', { zone: 'zone-a' })], pods: replicas('web', 1, '3') };
    expect(zonesOf(cheapest(world))).toEqual(['zone-a']);
    expect(zonesOf(planFor(world))).toEqual(['zone-b']);
  });

  it('is left to EC2 for the only node of a cluster', () => {
    const planned = planFor({ provisioners: SPOT, pods: replicas('web', 2, '100m') });
    expect(planned.nodes[0]).not.toHaveProperty('prefersZone');
    expect(offeredZones(planned)).toEqual([['zone-b', 'zone-c', 'zone-a']]);
  });

  it('has the other zones to fall back on, if it is on-demand', () => {
    const planned = planFor({ pods: replicas('web', 2, '1500m') });
    expect(planned.nodes.map(({ prefersZone }) => prefersZone)).toEqual([true, true]);
    expect(offeredZones(planned).map(({ length }) => length)).toEqual([3, 3]);
  });

  describe('for spot, which costs 25% more in the second zone', () => {
    const world = { provisioners: SPOT, pods: replicas('web', 2, '1500m') };

    it('is a dearer one only within the premium, and is then the only one offered', () => {
      expect(zonesOf(planFor(world))).toEqual(['zone-b', 'zone-b']);
      const planned = planFor({ ...world, settings: { spreadPremium: 13 } });
      expect(offeredZones(planned)).toEqual([['zone-c'], ['zone-b']]);
    });

    it('is another once EC2 has refused it', () => {
      const shortage = { zone: 'zone-c', cause: 'Capacity' as const, code: 'InsufficientInstanceCapacity' };
      const shortages = [{ ...shortage, at: '2026-03-01T14:02:00Z', until: '2026-03-01T14:05:00Z' }];
      const planned = planFor({ ...world, shortages, settings: { spreadPremium: 13 } });
      expect(zonesOf(planned)).toEqual(['zone-b', 'zone-b']);
      expect(planned.unschedulable).toEqual([]);
    });
  });
});

describe('any plan', { timeout: 120_000 }, () => {
  it('places the pods that the cheapest plan does, for no more than the premium on top', () => {
    let dearer = 0;
    fc.assert(
      fc.property(worlds, fc.constantFrom(3, 30, 200), (world, spreadPremium) => {
        const apart = planFor({ ...world, settings: { ...world.settings, spreadPremium } });
        const { costPerHour, unschedulable, relaxations, missingHeadroom } = cheapest(world);
        expect(apart).toMatchObject({ unschedulable, relaxations, missingHeadroom });
        expect(apart.costPerHour).toBeLessThanOrEqual(costPerHour * (1 + spreadPremium / 100) + 1e-6);
        dearer += Number(apart.costPerHour > costPerHour);
      }),
      { seed: 7, numRuns: 150 },
    );
    expect(dearer).toBeGreaterThan(5);
  });
});
