import { describe, expect, it } from 'vitest';
import type { SpreadConstraint } from '../../lib/model/objects/pod.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { daemonSet, type PodOptions, pod, pods, provisioner } from '../support/builders.ts';
import {
  among,
  codesOf,
  nodeOf,
  ourNode,
  planFor,
  podsBy,
  required,
  spread,
  term,
  typesOf,
  type World,
} from './support/world.ts';

const of = (app: string, count: number, options: PodOptions = {}) =>
  pods(count, { labels: { app }, requests: { cpu: '200m' }, ...options });
const spreading = (
  count: number,
  more: Partial<SpreadConstraint> = {},
  options: PodOptions = {},
  key: string = LABEL.zone,
) => of('web', count, { topologySpreadConstraints: [spread('web', key, more)], ...options });
const inZones = (...zones: string[]) => ({ requirements: [among(LABEL.zone, ...zones)] });
const within = (...zones: string[]) => ({
  affinity: { nodeAffinity: required({ nodeSelectorTerms: [{ matchExpressions: [among(LABEL.zone, ...zones)] }] }) },
});
const near = (app: string, key: string) => ({ affinity: { podAffinity: required([term(app, key)]) } });
const apart = (app: string, key: string) => ({ affinity: { podAntiAffinity: required([term(app, key)]) } });
const shutIn = (zone: string) => ourNode('c.2', { name: zone, zone, unschedulable: true });
const twoZones = [provisioner(inZones('zone-a', 'zone-b'))];
const withTaintedZone = [
  ...twoZones,
  provisioner({ name: 'tainted', ...inZones('zone-c'), taints: [{ key: 'other', effect: 'NoSchedule' }] }),
];

describe('a zone spread', () => {
  it.each<[string, World, number[], number]>([
    ['over all zones', { pods: spreading(7) }, [2, 2, 3], 0],
    ["over the provisioner's zones", { provisioners: twoZones, pods: spreading(6) }, [3, 3], 0],
    ['over those of its node affinity', { pods: spreading(6, {}, within('zone-b', 'zone-c')) }, [3, 3], 0],
    [
      'that ignores its node affinity',
      { pods: spreading(6, { nodeAffinityPolicy: 'Ignore' }, within('zone-b', 'zone-c')) },
      [1, 1],
      4,
    ],
    ['short of minDomains', { provisioners: twoZones, pods: spreading(6, { minDomains: 3, maxSkew: 2 }) }, [2, 2], 2],
    ['that meets minDomains', { pods: spreading(6, { minDomains: 3 }) }, [2, 2, 2], 0],
    [
      'beside a node in a zone that it cannot use',
      { provisioners: twoZones, nodes: [shutIn('zone-c')], pods: spreading(4) },
      [1, 1],
      2,
    ],
    ['beside a tainted provisioner', { provisioners: withTaintedZone, pods: spreading(4) }, [1, 1], 2],
    [
      'that honours taints',
      { provisioners: withTaintedZone, pods: spreading(4, { nodeTaintsPolicy: 'Honor' }) },
      [2, 2],
      0,
    ],
    [
      'that evens out running pods',
      { nodes: [shutIn('zone-a')], pods: [...of('web', 3, { nodeName: 'zone-a' }), ...spreading(6)] },
      [3, 3],
      0,
    ],
    [
      'that does not count an older revision',
      {
        nodes: [shutIn('zone-a')],
        pods: [
          ...of('web', 3, { nodeName: 'zone-a' }),
          ...spreading(3, { matchLabelKeys: ['hash'] }, { labels: { app: 'web', hash: 'new' } }),
        ],
      },
      [1, 1, 1],
      0,
    ],
    [
      'across provisioners of different weights',
      {
        provisioners: [...twoZones, provisioner({ name: 'heavy', weight: 9, ...inZones('zone-c') })],
        pods: spreading(7),
      },
      [2, 2, 3],
      0,
    ],
  ])('%s', (_, world, counts, left) => {
    const result = planFor(world);
    expect(Object.values(podsBy(result, LABEL.zone)).sort()).toEqual(counts);
    expect(codesOf(result)).toEqual(Array(left).fill('TopologyUnsatisfiable'));
  });
});

describe('a spread on another key', () => {
  it.each([
    [LABEL.capacityType, ['spot', 'on-demand']],
    ['rack', ['1', '2', '3']],
  ])('%s', (key, values) => {
    const result = planFor({
      provisioners: [provisioner({ requirements: [among(key, ...values)] })],
      pods: spreading(6, {}, {}, key),
    });
    expect(podsBy(result, key)).toEqual(Object.fromEntries(values.map((value) => [value, 6 / values.length])));
  });

  it('the hostname, whose emptiest domain is always 0', () => {
    const { nodes } = planFor({ pods: spreading(6, { maxSkew: 2 }, {}, LABEL.hostname) });
    expect(nodes.map(({ pods }) => pods.length)).toEqual([2, 2, 2]);
  });
});

describe('pod affinity', () => {
  it.each<[string, World, string[], number]>([
    [
      'puts a follower on a node that holds both',
      { pods: [...of('db', 1, { requests: { cpu: '1500m' } }), ...of('web', 3, near('db', LABEL.hostname))] },
      ['c.4'],
      0,
    ],
    [
      'follows a chain',
      { pods: [...of('c', 1, near('b', LABEL.hostname)), ...of('b', 1, near('a', LABEL.hostname)), ...of('a', 1)] },
      ['c.2'],
      0,
    ],
    ['keeps pods that follow each other on one node', { pods: of('web', 20, near('web', LABEL.hostname)) }, ['c.8'], 0],
    [
      'is met by a DaemonSet',
      { daemonSets: [daemonSet({ name: 'cache' })], pods: of('web', 1, near('cache', LABEL.hostname)) },
      ['c.2'],
      0,
    ],
    ['buys nothing without its pod', { pods: of('web', 2, near('db', LABEL.zone)) }, [], 2],
    [
      'buys nothing beside a full node',
      {
        nodes: [shutIn('zone-a')],
        pods: [...of('db', 1, { nodeName: 'zone-a' }), ...of('web', 1, near('db', LABEL.hostname))],
      },
      [],
      1,
    ],
    [
      'pairs replicas that avoid their own kind',
      {
        pods: [
          ...of('db', 3, apart('db', LABEL.hostname)),
          ...of('web', 3, {
            affinity: { ...near('db', LABEL.hostname).affinity, ...apart('web', LABEL.hostname).affinity },
          }),
        ],
      },
      ['c.2', 'c.2', 'c.2'],
      0,
    ],
    [
      'as anti-affinity allows one pod a zone',
      { pods: of('web', 4, apart('web', LABEL.zone)) },
      ['c.2', 'c.2', 'c.2'],
      1,
    ],
    [
      'as anti-affinity binds the pod that it names',
      { pods: [...of('db', 1, apart('web', LABEL.hostname)), ...of('web', 2)] },
      ['c.2', 'c.2'],
      0,
    ],
    [
      'as anti-affinity leaves a zone for the other side',
      { pods: [...spreading(2), ...of('db', 2, apart('web', LABEL.zone))] },
      ['c.2', 'c.2', 'c.2'],
      0,
    ],
    [
      'as anti-affinity leaves a tied pod its zone',
      {
        pods: [
          ...of('web', 1, { requests: { cpu: '1' } }),
          ...of('db', 1, { ...apart('web', LABEL.zone), nodeSelector: { [LABEL.zone]: 'zone-a' } }),
        ],
      },
      ['c.2', 'c.2'],
      0,
    ],
    [
      'brings a free pod to the zone of a tied follower',
      {
        pods: [
          ...of('db', 1),
          ...of('web', 1, { ...near('db', LABEL.zone), nodeSelector: { [LABEL.zone]: 'zone-c' } }),
        ],
      },
      ['c.2'],
      0,
    ],
    [
      'brings a free pod to the node of a tied follower',
      {
        pods: [
          ...of('db', 1),
          ...of('web', 1, { ...near('db', LABEL.hostname), nodeSelector: { [LABEL.zone]: 'zone-c' } }),
        ],
      },
      ['c.2'],
      0,
    ],
  ])('%s', (_, world, types, left) => {
    const result = planFor(world);
    expect(typesOf(result)).toEqual(types);
    expect(codesOf(result)).toEqual(Array(left).fill('TopologyUnsatisfiable'));
  });

  it('takes the nodes of its pods to the zones that its own spread needs', () => {
    const waiting = [...of('db', 3, apart('db', LABEL.hostname)), ...spreading(6, {}, near('db', LABEL.hostname))];
    expect(podsBy(planFor({ pods: waiting }), LABEL.zone)).toEqual({ 'zone-a': 3, 'zone-b': 3, 'zone-c': 3 });
  });

  it('packs many pairs onto few nodes, and parts none', () => {
    const pairs = Array.from({ length: 150 }, (_, i) => [
      pod({ name: `db-${i}`, labels: { app: `db-${i}` }, requests: { cpu: '300m' } }),
      pod({ name: `web-${i}`, requests: { cpu: '400m' }, ...near(`db-${i}`, LABEL.hostname) }),
    ]);
    const result = planFor({ pods: pairs.flat() });
    expect(pairs.filter((_, i) => nodeOf(result, `db-${i}`) !== nodeOf(result, `web-${i}`))).toEqual([]);
    // 105 CPUs at $0.04, and what the kubelets reserve.
    expect(result.costPerHour).toBeLessThan(105 * 0.04 * 1.05);
  });

  it('follows a running pod to its zone', () => {
    const waiting = [...of('db', 1, { nodeName: 'zone-c' }), pod({ name: 'web', ...near('db', LABEL.zone) })];
    expect(nodeOf(planFor({ nodes: [shutIn('zone-c')], pods: waiting }), 'web')?.labels[LABEL.zone]).toBe('zone-c');
  });
});
