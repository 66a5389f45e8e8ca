import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DISRUPTED_TAINT } from '../../lib/model/values/names.ts';
import { daemonSet, onlyTypes, pod, pods, provisioner } from '../support/builders.ts';
import { committedClaim, GPU, ourNode, planFor, typesOf } from './support/world.ts';

type Spec = Parameters<typeof provisioner>[0];
const keeping = (count: number, cpu: string, spec: Spec = {}) => [
  provisioner({ headroom: [{ count, requests: { cpu } }], ...spec }),
];

describe('headroom', () => {
  it('is bought with no pod waiting, and names no pod', () => {
    expect(planFor({ provisioners: keeping(3, '1') })).toMatchObject({
      nodes: [{ instanceType: 'c.4', pods: [], headroom: { cpu: 3000 }, requests: { cpu: 0 } }],
      existing: [],
      unschedulable: [],
    });
  });

  it.each([
    ['an idle node', { nodes: [ourNode('c.4')] }, []],
    ['a claim in flight', { claims: [committedClaim(['c.4', 'm.4'])] }, []],
    [
      'a node that has room for one of the two',
      { nodes: [ourNode('c.4', { name: 'busy' })], pods: [pod({ nodeName: 'busy', requests: { cpu: '2' } })] },
      ['c.2'],
    ],
    ['a cordoned node', { nodes: [ourNode('c.4', { unschedulable: true })] }, ['c.4']],
    ['a draining node', { nodes: [ourNode('c.4', { taints: [DISRUPTED_TAINT] })] }, ['c.4']],
    [
      "another provisioner's node",
      { nodes: [ourNode('c.4', { labels: { 'dovetail.sh/provisioner': 'other' } })] },
      ['c.4'],
    ],
    ['DaemonSets', { daemonSets: [daemonSet({ requests: { cpu: '1' } })] }, ['c.8']],
  ])('for two pods of 1500m, beside %s', (_, world, bought) => {
    const result = planFor({ provisioners: keeping(2, '1500m'), ...world });
    expect(typesOf(result)).toEqual(bought);
    expect(result.existing).toEqual([]);
  });

  it('goes to a waiting pod, and is refilled in the same plan', () => {
    const result = planFor({
      provisioners: keeping(1, '1500m'),
      nodes: [ourNode('c.2', { name: 'spare' })],
      pods: [pod({ name: 'web', requests: { cpu: '1500m' } })],
    });
    expect(result.existing).toEqual([{ name: 'spare', pods: ['default/web'] }]);
    expect(result.nodes).toMatchObject([{ instanceType: 'c.2', pods: [] }]);
  });

  it('shares a new node with pods, in every launch option', () => {
    const { nodes } = planFor({ provisioners: keeping(1, '1'), pods: pods(1, { requests: { cpu: '1500m' } }) });
    expect(nodes).toMatchObject([{ requests: { cpu: 1500 }, headroom: { cpu: 1000 } }]);
    expect(Math.min(...nodes[0]!.options.map(({ allocatable }) => allocatable.cpu!))).toBeGreaterThanOrEqual(2500);
  });

  it("is kept on a tainted provisioner's nodes, devices included", () => {
    const taints = [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' as const }];
    const provisioners = [provisioner({ taints, headroom: [{ count: 2, requests: { [GPU]: 1 } }] })];
    expect(typesOf(planFor({ provisioners }))).toEqual(['gpu.8', 'gpu.8']);
  });

  it('comes after even the least pod under a limit, and what is missing is explained', () => {
    const result = planFor({
      provisioners: keeping(2, '1500m', { limits: { cpu: '2' } }),
      pods: [pod({ requests: { cpu: '1500m' }, priority: -100 })],
    });
    expect(result.unschedulable).toEqual([]);
    expect(result.missingHeadroom).toMatchObject([{ provisioner: 'default', count: 2 }]);
    expect(result.warnings).toEqual([
      'default: headroom for 2 pods (1500m cpu) is missing: cpu limit reached: 2 of 2 in use, and the smallest node that fits (c.2) adds 2. Raise spec.limits.cpu to 4.',
    ]);
  });

  it('is not bought for ever when new nodes turn out not to hold it', () => {
    const spoilt = (count: number) =>
      Array.from({ length: count }, () => ourNode('c.2', { taints: [{ key: 'agent', effect: 'NoSchedule' }] }));
    expect(planFor({ provisioners: keeping(1, '1'), nodes: spoilt(3) }).nodes).toHaveLength(1);
    expect(planFor({ provisioners: keeping(1, '1'), nodes: spoilt(4) })).toMatchObject({
      nodes: [],
      missingHeadroom: [{ reason: { code: 'BackingOff' } }],
    });
  });

  it('is at rest once the nodes bought for it are there', () => {
    const entry = fc.record({
      count: fc.integer({ min: 1, max: 9 }),
      requests: fc.record({
        cpu: fc.constantFrom('250m', '700m', '1', '3', '5'),
        memory: fc.constantFrom('256Mi', '2Gi', '7Gi', '20Gi'),
      }),
    });
    const types = fc.constantFrom([], [onlyTypes('m.8')]);
    fc.assert(
      fc.property(fc.array(entry, { minLength: 1, maxLength: 4 }), types, (headroom, requirements) => {
        const provisioners = [provisioner({ headroom, requirements })];
        const nodes = typesOf(planFor({ provisioners })).map((type) => ourNode(type));
        expect(planFor({ provisioners, nodes })).toMatchObject({ costPerHour: 0, missingHeadroom: [] });
      }),
      { seed: 1, numRuns: 100 },
    );
  });
});
