import { describe, expect, it } from 'vitest';
import { parseInput } from '../../lib/cli/input/read.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { plan } from '../../lib/planning/provisioning/plan.ts';
import { node, onlyTypes, pod, pods, provisioner } from '../support/builders.ts';
import { CATALOG, codesOf, messageOf, ourNode, planFor, type World } from './support/world.ts';

type Spec = Parameters<typeof provisioner>[0];
const beside = (spec: Spec, world: World = {}) =>
  planFor({
    karpenterPools: [provisioner({ name: 'old', nodeTemplate: 'class', requirements: [onlyTypes('m.2')], ...spec })],
    settings: { coexistence: 'Karpenter' },
    pods: pods(3, { requests: { cpu: '1500m' } }),
    ...world,
  });
const karpenters = (labels: Record<string, string>) =>
  node({ labels: { [LABEL.nodePool]: 'old', ...labels }, allocatable: { cpu: '0' }, capacity: { cpu: '2' } });
const running = { nodes: [karpenters({ [LABEL.initialized]: 'true' })] };

describe('beside Karpenter', () => {
  it.each<[string, Spec, World, number]>([
    ['no limit', {}, {}, 3],
    ['a limit of 0', { limits: { cpu: '0' } }, {}, 0],
    ['a limit for two nodes', { limits: { cpu: '4' } }, {}, 2],
    ['half of its cpu in use', { limits: { cpu: '4' } }, running, 1],
    ['half of its nodes in use', { limits: { nodes: '2' } }, running, 1],
    ['a node still starting', { limits: { cpu: '4' } }, { nodes: [karpenters({ [LABEL.registered]: 'true' })] }, 2],
    [
      'a node of ours under its name',
      { limits: { cpu: '4' } },
      {
        nodes: [
          ourNode('m.2', { unschedulable: true, labels: { [LABEL.provisioner]: 'old', [LABEL.nodePool]: 'old' } }),
        ],
      },
      1,
    ],
    ['a taint', { taints: [{ key: 'old', effect: 'NoSchedule' }] }, {}, 0],
    ['types too small', {}, { pods: pods(3, { requests: { cpu: '3' } }) }, 0],
    ['a disk of unknown size', {}, { pods: pods(3, { requests: { 'ephemeral-storage': '500Gi' } }) }, 3],
    ['coexistence off', {}, { settings: {} }, 0],
  ])('a NodePool with %s', (_, spec, world, left) => {
    const result = beside(spec, world);
    expect(codesOf(result)).toEqual(Array(left).fill('LeftToKarpenter'));
    expect(result.nodes.flatMap(({ pods }) => pods)).toHaveLength(3 - left);
  });

  it('names the NodePool, and how to take its pods over', () => {
    expect(messageOf(beside({}))).toMatch(/NodePool old can still serve it\. Set that NodePool's limits to 0/);
  });

  it('buys nothing for the pod that an existing node will take', () => {
    const result = beside({ limits: { cpu: '4' } }, { nodes: [ourNode('c.2')] });
    expect(result).toMatchObject({ nodes: [], existing: [{ pods: [expect.any(String)] }] });
  });

  it("serves a pod that selects one of Dovetail's provisioners", () => {
    const chosen = pod({ nodeSelector: { [LABEL.provisioner]: 'default' } });
    expect(beside({}, { pods: [chosen] }).nodes).toMatchObject([{ provisioner: 'default' }]);
  });

  it("takes the NodePools in files for Karpenter's", () => {
    const { snapshot, settings } = parseInput(`
      - { apiVersion: dovetail.sh/v1, kind: Settings, metadata: { name: default }, spec: { coexistence: Karpenter } }
      - { apiVersion: dovetail.sh/v1, kind: Provisioner, metadata: { name: new }, spec: { nodeTemplate: default } }
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: { name: old }
        spec: { template: { spec: { nodeClassRef: { name: default } } } }
      - { apiVersion: v1, kind: Pod, metadata: { name: web }, spec: { containers: [{ name: main }] } }`);
    expect(codesOf(plan(snapshot, CATALOG, settings))).toEqual(['LeftToKarpenter']);
  });
});
