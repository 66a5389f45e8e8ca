import { describe, expect, it } from 'vitest';
import type { PodSpec } from '../../lib/model/objects/pod.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { onlyTypes, pod, pods, provisioner } from '../support/builders.ts';
import { among, FAMILY, ourNode, planFor, podsBy, preferred, spread, term, typesOf } from './support/world.ts';

const like = (weight: number, key: string, value: string) => ({
  weight,
  preference: { matchExpressions: [among(key, value)] },
});
const liking = (...wishes: ReturnType<typeof like>[]): Partial<PodSpec> => ({
  affinity: { nodeAffinity: preferred(...wishes) },
});
const soft = [{ key: 'spare', effect: 'PreferNoSchedule' as const }];
const web = { labels: { app: 'web' }, requests: { cpu: '100m' } };

describe('a preferred node affinity', () => {
  it.each([
    ['is met at a price', [like(1, FAMILY, 'r')], 'r.2', 0],
    ['is given up when nothing meets it', [like(100, 'role', 'control-plane')], 'c.2', 1],
    ['yields to a heavier one', [like(10, FAMILY, 'm'), like(90, FAMILY, 'r'), like(20, FAMILY, 'c')], 'r.2', 2],
    ['outlives a heavier one that nothing meets', [like(90, 'role', 'none'), like(1, FAMILY, 'r')], 'r.2', 1],
    ['is met together with another', [like(5, FAMILY, 'm'), like(5, LABEL.instanceType, 'm.8')], 'm.8', 0],
  ])('%s', (_, wishes, type, givenUp) => {
    const result = planFor({ pods: [pod(liking(...wishes))] });
    expect(typesOf(result)).toEqual([type]);
    expect(result.relaxations).toHaveLength(givenUp);
  });

  it('holds for every launch option', () => {
    const [node] = planFor({ pods: [pod(liking(like(1, LABEL.zone, 'zone-c')))] }).nodes;
    expect(new Set(node?.options.flatMap((it) => Object.keys(it.pricePerHourByZone)))).toEqual(new Set(['zone-c']));
  });

  it('is given up when a limit stands in its way', () => {
    const provisioners = [provisioner({ limits: { memory: '4Gi' } })];
    expect(typesOf(planFor({ provisioners, pods: [pod(liking(like(1, FAMILY, 'r')))] }))).toEqual(['c.2']);
  });

  it("does not use up the limit that another pod's only node needs", () => {
    const provisioners = [provisioner({ limits: { nodes: '1' } })];
    const waiting = [pod(liking(like(1, FAMILY, 'r'))), pod({ nodeSelector: { [FAMILY]: 'm' } })];
    expect(planFor({ provisioners, pods: waiting })).toMatchObject({
      nodes: [{ instanceType: 'm.2' }],
      unschedulable: [],
    });
  });

  it('buys nothing while kube-scheduler would use a node that exists', () => {
    expect(planFor({ nodes: [ourNode('c.2')], pods: [pod(liking(like(1, FAMILY, 'r')))] }).nodes).toEqual([]);
  });
});

describe('preferences about other pods', () => {
  const anyway = [spread('web', LABEL.zone, { whenUnsatisfiable: 'ScheduleAnyway' })];
  const apart = (key: string) => ({ podAntiAffinity: preferred({ weight: 1, podAffinityTerm: term('web', key) }) });

  it('spread pods evenly', () => {
    const result = planFor({ pods: pods(6, { ...web, topologySpreadConstraints: anyway }) });
    expect(podsBy(result, LABEL.zone)).toEqual({ 'zone-a': 2, 'zone-b': 2, 'zone-c': 2 });
  });

  it.each([
    ['more replicas than zones', {}, { affinity: apart(LABEL.zone) }, 3],
    ['fewer nodes allowed than replicas', { nodes: '2' }, { affinity: apart(LABEL.hostname) }, 2],
    ['fewer nodes allowed than zones', { nodes: '1' }, { topologySpreadConstraints: anyway }, 1],
    ['a key that no node has', {}, { topologySpreadConstraints: [{ ...anyway[0]!, topologyKey: 'rack' }] }, 1],
    [
      'an affinity to pods that do not exist',
      {},
      { affinity: { podAffinity: preferred({ weight: 1, podAffinityTerm: term('db', LABEL.hostname) }) } },
      1,
    ],
  ])('leave no pod waiting, with %s', (_, limits, spec, nodes) => {
    const result = planFor({ provisioners: [provisioner({ limits })], pods: pods(5, { ...web, ...spec }) });
    expect(result.unschedulable).toEqual([]);
    expect(result.nodes).toHaveLength(nodes);
  });
});

describe('a PreferNoSchedule taint', () => {
  const tainted = provisioner({ name: 'tainted', taints: soft, weight: 50 });
  const plain = (limits = {}) => provisioner({ name: 'plain', requirements: [onlyTypes('r.2')], limits });
  const bought = (world: Parameters<typeof planFor>[0]) => planFor(world).nodes.map((node) => node.provisioner);

  it.each([
    ['is borne where there is no other', [tainted], {}, ['tainted']],
    ['is avoided despite weight and price', [tainted, plain()], {}, ['plain']],
    [
      'is nothing to a pod that tolerates it',
      [tainted, plain()],
      { tolerations: [{ operator: 'Exists' }] },
      ['tainted'],
    ],
    ['is borne once the other is at its limit', [tainted, plain({ cpu: '0' })], {}, ['tainted']],
    ['is avoided at the cost of a preference', [tainted, plain()], liking(like(100, FAMILY, 'm')), ['plain']],
  ])('%s', (_, provisioners, spec, names) => {
    expect(bought({ provisioners, pods: [pod(spec)] })).toEqual(names);
  });

  it('costs no preference when it has to be borne anyway', () => {
    const result = planFor({ provisioners: [tainted], pods: [pod(liking(like(1, FAMILY, 'r')))] });
    expect(typesOf(result)).toEqual(['r.2']);
    expect(result.relaxations).toMatchObject([{ preference: 'avoiding PreferNoSchedule taints' }]);
  });
});
