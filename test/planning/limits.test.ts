import { describe, expect, it } from 'vitest';
import { DISRUPTED_TAINT, LABEL } from '../../lib/model/values/names.ts';
import { node, onlyTypes, pod, pods, provisioner } from '../support/builders.ts';
import {
  among,
  codesOf,
  committedClaim,
  FAMILY,
  GPU,
  launchedClaim,
  messageOf,
  optionsOf,
  ourNode,
  planFor,
  spread,
  typesOf,
  type World,
} from './support/world.ts';

type Limits = Record<string, string>;
const large = (count: number, more = {}) => pods(count, { requests: { cpu: '1500m' }, ...more });
const smallOnly = (limits: Limits, more = {}) => provisioner({ requirements: [onlyTypes('m.2')], limits, ...more });
const waitingOf = (world: World) => planFor(world).unschedulable.map(({ pod }) => pod);

describe('a limit', () => {
  it.each<[Limits, number]>([
    [{ cpu: '7' }, 3],
    [{ cpu: '6000m' }, 3],
    [{ cpu: '0' }, 0],
    [{ memory: '16Gi' }, 2],
    [{ memory: '16G' }, 1],
    [{ nodes: '4' }, 4],
    [{ costPerHour: '0.3' }, 3],
    [{ costPerHour: '0.299999' }, 2],
    [{ cpu: '100', nodes: '4', memory: '8Gi' }, 1],
    [{ [GPU]: '0' }, 5],
  ])('of %o allows %i nodes of 2 cpu, 8Gi and $0.10, on a provisioner or on the cluster', (limits, nodes) => {
    for (const world of [
      { provisioners: [smallOnly(limits)] },
      { provisioners: [smallOnly({})], settings: { limits } },
    ]) {
      const result = planFor({ ...world, pods: large(5) });
      expect(result.nodes).toHaveLength(nodes);
      expect(codesOf(result)).toEqual(Array(5 - nodes).fill('LimitExceeded'));
    }
  });

  const shut = { unschedulable: true };
  const terminated = launchedClaim('m.4', { phase: 'Terminating', terminatedAt: '2026-03-01T14:00:00Z' }).claim;
  it.each<[string, World, number]>([
    ['a node', { nodes: [ourNode('m.4', shut)] }, 2],
    ['a draining node', { nodes: [ourNode('m.4', { taints: [DISRUPTED_TAINT] })] }, 2],
    [
      'the largest option of a claim',
      { claims: [committedClaim(['m.2', 'm.4'], { spec: { taints: [DISRUPTED_TAINT] } })] },
      2,
    ],
    ['more than it allows', { nodes: [ourNode('m.16', shut)] }, 0],
    ['no terminated instance', { claims: [terminated] }, 4],
    ["no node that is not Dovetail's", { nodes: [node(shut)] }, 4],
  ])('counts %s', (_, world, nodes) => {
    expect(planFor({ provisioners: [smallOnly({ cpu: '8' })], pods: large(5), ...world }).nodes).toHaveLength(nodes);
  });

  it('on the cluster spans its provisioners', () => {
    const provisioners = [smallOnly({ nodes: '1' }, { name: 'first', weight: 9 }), smallOnly({})];
    const result = planFor({
      provisioners,
      nodes: [ourNode('m.2', shut)],
      pods: large(5),
      settings: { limits: { cpu: '8' } },
    });
    expect(result.nodes.map((it) => it.provisioner)).toEqual(['default', 'default', 'first']);
    expect(messageOf(result)).toContain('cluster-wide cpu limit reached: 8 of 8 in use');
  });

  it('holds whichever option is launched', () => {
    const provisioners = [provisioner({ limits: { costPerHour: '0.16' } })];
    expect(optionsOf(planFor({ provisioners, pods: large(1) }))).toEqual([['c.2', 'm.2', 'r.2', 'c.4']]);
  });

  it.each<[string, Limits, World['pods']]>([
    ['nodes, by larger types', { nodes: '2' }, large(20)],
    [
      'nodes, across zones',
      { nodes: '3' },
      large(12, { labels: { app: 'a' }, topologySpreadConstraints: [spread('a', LABEL.zone)] }),
    ],
    ['cpu, by odd sizes', { cpu: '14' }, pods(7, { requests: { cpu: '1900m' } })],
    ['cpu, by dearer memory', { cpu: '4' }, pods(4, { requests: { cpu: '100m', memory: '5Gi' } })],
    [
      'memory, by one node for all',
      { memory: '32Gi' },
      [...pods(3, { requests: { cpu: '4' } }), ...pods(2, { requests: { memory: '12Gi' } })],
    ],
  ])('on %s, is met with no pod left', (_, limits, waiting) => {
    expect(waitingOf({ provisioners: [provisioner({ limits })], pods: waiting })).toEqual([]);
  });

  it('that names no resource is warned of', () => {
    const { warnings } = planFor({ provisioners: [provisioner({ limits: { cpus: '4', [GPU]: '1' } })] });
    expect(warnings).toEqual([expect.stringMatching(/^default: spec.limits.cpus limits nothing/)]);
  });
});

describe('weights and priorities under limits', () => {
  it('use up each weight before the next', () => {
    const family = (name: string, weight: number, limits: Limits) =>
      provisioner({ name, weight, limits, requirements: [among(FAMILY, name)] });
    const provisioners = [
      family('r', 30, { cpu: '6' }),
      family('m', 20, { nodes: '1', cpu: '2' }),
      family('c', 10, {}),
    ];
    const { nodes } = planFor({ provisioners, pods: large(5) });
    const podsOf = (name: string) => nodes.filter((it) => it.provisioner === name).flatMap(({ pods }) => pods).length;
    expect(['r', 'm', 'c'].map(podsOf)).toEqual([3, 1, 1]);
  });

  it('skip a weight whose limit is too small for one pod, and use it for another', () => {
    const provisioners = [provisioner({ name: 'heavy', weight: 9, limits: { cpu: '2' } }), provisioner()];
    const { nodes } = planFor({ provisioners, pods: [pod({ requests: { cpu: '7' } }), ...large(1)] });
    expect(nodes.map((it) => `${it.provisioner} ${it.instanceType}`)).toEqual(['default c.8', 'heavy c.2']);
  });

  it('go to the next tier of the priority expander when one runs out', () => {
    const provisioners = [
      smallOnly({ nodes: '1' }, { name: 'reserved' }),
      provisioner({ requirements: [onlyTypes('c.2', 'r.2')] }),
    ];
    const priorities = `"-1": ['^reserved']\n-10: ['\\.r\\.']\n-20: ['.*']`;
    expect(typesOf(planFor({ provisioners, priorities, pods: large(3) }))).toEqual(['m.2', 'r.2', 'r.2']);
  });

  const ranked = (name: string, priority: number, cpu: string, more = {}) =>
    pod({ name, priority, requests: { cpu }, ...more });
  it.each<[string, Limits, World['pods'], string[]]>([
    ['of one size', { cpu: '2' }, [ranked('low', 1, '1500m'), ranked('high', 2, '1500m')], ['low']],
    [
      'before two smaller ones',
      { cpu: '2' },
      [ranked('a', 0, '900m'), ranked('b', 0, '900m'), ranked('high', 1, '1900m')],
      ['a', 'b'],
    ],
    ['before a larger one', { cpu: '4' }, [ranked('low', -5, '3900m'), ranked('high', 0, '100m')], ['low']],
    [
      'before a GPU pod',
      { cpu: '8' },
      [pod({ name: 'low', requests: { [GPU]: 1, cpu: '7' } }), ranked('high', 1, '3')],
      ['low'],
    ],
    [
      'in another zone',
      { nodes: '1' },
      [
        ranked('low', 0, '3', { nodeSelector: { [LABEL.zone]: 'zone-a' } }),
        ranked('high', 1, '1', { nodeSelector: { [LABEL.zone]: 'zone-b' } }),
      ],
      ['low'],
    ],
    ['but not one that could never fit', { cpu: '2' }, [ranked('low', 0, '1'), ranked('high', 9, '3')], ['high']],
  ])('give the room to a pod of higher priority %s', (_, limits, waiting, left) => {
    const names = waitingOf({ provisioners: [provisioner({ limits })], pods: waiting });
    expect(names.sort()).toEqual(left.map((name) => `default/${name}`));
  });
});
