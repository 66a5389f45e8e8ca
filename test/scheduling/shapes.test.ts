import { describe, expect, it } from 'vitest';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { snapshotOf } from '../../lib/model/snapshot.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { seededRandom } from '../../lib/model/values/random.ts';
import { clusterStateOf } from '../../lib/scheduling/cluster-state.ts';
import { daemonsOn } from '../../lib/scheduling/daemons.ts';
import { Scheduler } from '../../lib/scheduling/scheduler/scheduler.ts';
import { PodShapes } from '../../lib/scheduling/shapes.ts';
import { daemonSet, node, type PodOptions, pod } from '../support/builders.ts';
import { awayFrom, inZones, listening, onNodes, spread, term } from './rules.ts';

function shapesOf(...pods: Pod[]) {
  const shapes = new PodShapes(snapshotOf({ pods }));
  return pods.map((it) => shapes.of(it));
}

const preferZone = (zone: string, weight: number) => ({ weight, preference: inZones(zone) });
const preferring = (...terms: ReturnType<typeof preferZone>[]) => ({
  nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: terms },
});

describe('shapes', () => {
  it('are shared by pods that differ only in what no rule looks at', () => {
    const replica = (i: number, cpu: string) =>
      pod({
        labels: { app: 'db', 'statefulset.kubernetes.io/pod-name': `db-${i}` },
        containers: [{ name: `main-${i}`, resources: { requests: { cpu } } }],
        volumes: [{ name: `kube-api-access-${i}` }],
        ...spread('db'),
      });
    const [first, second] = shapesOf(replica(0, '1'), replica(1, '1000m'));
    expect(second).toBe(first);
  });

  it.each<[string, PodOptions]>([
    ['requests', { requests: { cpu: 1 } }],
    ['priority', { priority: 1 }],
    ['tolerations', { tolerations: [{ operator: 'Exists' }] }],
    ['host ports', listening(80)],
    ['preferences', { affinity: preferring(preferZone('a', 1)) }],
    ['a label that another pod selects', { labels: { app: 'web' } }],
  ])('differ by %s', (_, options) => {
    const [plain, other] = shapesOf(pod(), pod(options), pod(awayFrom(term('web'))));
    expect(other).not.toBe(plain);
  });

  it('differ for pods that share a spec but not a namespace', () => {
    const first = pod({ labels: { app: 'web' }, ...spread('web') });
    const [a, b] = shapesOf(first, { ...first, metadata: { ...first.metadata, namespace: 'shop' } });
    expect(b).not.toBe(a);
  });

  it('share their node rules where only the sizes differ', () => {
    const [a, b] = shapesOf(...[1, 2].map((cpu) => pod({ requests: { cpu }, ...onNodes(inZones('a')) })));
    expect(b!.nodeRules).toBe(a!.nodeRules);
  });

  it('refuse a late pod whose selector would have changed earlier shapes', () => {
    const shapes = new PodShapes(snapshotOf({}));
    shapes.of(pod({ labels: { app: 'web' } }));
    expect(() => shapes.of(pod(spread('web')))).toThrow('is new');
  });
});

describe('variants', () => {
  const nodes = [
    node({ name: 'a', labels: { [LABEL.zone]: 'a' } }),
    node({ name: 'b', labels: { [LABEL.zone]: 'b' } }),
    node({ name: 'c', labels: { [LABEL.zone]: 'c' }, taints: [{ key: 'soft', effect: 'PreferNoSchedule' }] }),
  ];
  const web = { labels: { app: 'web' } };
  const shy = {
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 50, podAffinityTerm: term('web') }],
    },
  };

  function world(...pods: Pod[]) {
    const snapshot = snapshotOf({ nodes, pods });
    const shapes = new PodShapes(snapshot);
    const cluster = clusterStateOf(snapshot, shapes);
    const scheduler = new Scheduler(cluster, { random: seededRandom(1) });
    const steps = (it: Pod, softTaintsExist: boolean) =>
      shapes.variantsOf(shapes.of(it), softTaintsExist).map(({ shape, givenUp }) => {
        const open = [...cluster.nodes].filter(([, state]) => scheduler.fits(shape, state));
        return [givenUp, open.map(([name]) => name).join(' ')];
      });
    return { shapes, cluster, steps };
  }

  it('give up the least weight first, then spreads, then soft taints', () => {
    const fussy = pod({
      ...web,
      affinity: { ...preferring(preferZone('a', 90), preferZone('b', 10)), ...shy },
      ...spread('db', { whenUnsatisfiable: 'ScheduleAnyway' }),
    });
    const databases = [1, 2].map(() => pod({ labels: { app: 'db' }, nodeName: 'b' }));
    const steps = world(fussy, pod({ ...web, nodeName: 'a' }), ...databases).steps(fussy, true);
    const light = `the preference for ${LABEL.zone}=b (weight 10)`;
    const middle = `the preferred anti-affinity to pods with app=web on ${LABEL.zone} (weight 50)`;
    const all = [
      light,
      middle,
      `the preference for ${LABEL.zone}=a (weight 90)`,
      `the ScheduleAnyway spread over ${LABEL.zone}`,
    ];
    expect(steps.slice(0, 4)).toEqual([
      [[], ''],
      [[light], ''],
      [[middle], ''],
      [[light, middle], 'a'],
    ]);
    expect(steps.slice(15, 17)).toEqual([
      [all, 'a b'],
      [['avoiding PreferNoSchedule taints'], ''],
    ]);
    expect(steps.at(-1)).toEqual([[...all, 'avoiding PreferNoSchedule taints'], 'a b c']);
  });

  it('stay few for a pod with many preferences', () => {
    const fussy = pod({ affinity: preferring(...Array.from({ length: 30 }, (_, i) => preferZone(`${i}`, i + 1))) });
    expect(world(fussy).steps(fussy, false)).toHaveLength(26 + 2 ** 4);
  });

  it('end with the shape itself', () => {
    const pods = [pod(), pod({ affinity: shy })];
    const { shapes } = world(...pods);
    for (const shape of pods.map((it) => shapes.of(it))) {
      for (const soft of [true, false]) expect(shapes.variantsOf(shape, soft).at(-1)!.shape).toBe(shape);
    }
  });

  it('do not let a preferred zone narrow the domains of a hard spread', () => {
    const candidate = pod({ ...web, ...spread('web'), affinity: preferring(preferZone('a', 1)) });
    const steps = world(candidate, pod({ ...web, nodeName: 'a' })).steps(candidate, false);
    expect(steps.map(([, open]) => open)).toEqual(['', 'b c']);
  });

  it('impose no preference on other pods', () => {
    const [first, other] = [pod({ affinity: shy }), pod(web)];
    const { shapes, cluster, steps } = world(first, other);
    cluster.place({ pod: first, shape: shapes.variantsOf(shapes.of(first), false)[0]!.shape }, cluster.nodes.get('a')!);
    expect(steps(other, false)).toEqual([[[], 'a b c']]);
  });
});

describe('daemons', () => {
  it('run where their template allows, with the tolerations that their controller adds', () => {
    const { daemons } = new PodShapes(
      snapshotOf({
        daemonSets: [
          daemonSet({ name: 'plain' }),
          daemonSet({ name: 'cni', hostNetwork: true }),
          daemonSet({ name: 'gpu', nodeSelector: { gpu: 'yes' }, tolerations: [{ operator: 'Exists' }] }),
          daemonSet({ name: 'leaving', metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } }),
        ],
      }),
    );
    const on = (key: string, labels = {}) =>
      daemonsOn(daemons, { labels, taints: [{ key, effect: 'NoSchedule' }] }).map((it) => it.pod.metadata.name);
    expect(on('node.kubernetes.io/unschedulable')).toEqual(['plain', 'cni']);
    expect(on('node.kubernetes.io/network-unavailable')).toEqual(['cni']);
    expect(on('dedicated', { gpu: 'yes' })).toEqual(['gpu']);
  });

  it('request the larger of the template and the newest pod, and take nothing else from that pod', () => {
    const live = (cpu: string, year: number) =>
      pod({
        requests: { cpu, memory: 10 },
        ...onNodes({ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['old'] }] }),
        metadata: {
          creationTimestamp: `${year}-01-01T00:00:00Z`,
          ownerReferences: [{ kind: 'DaemonSet', name: 'agent', controller: true }],
        },
      });
    const containers = [{ resources: { limits: { cpu: '100m', memory: 50 } }, ports: [{ containerPort: 9100 }] }];
    const daemonSets = [daemonSet({ name: 'agent', hostNetwork: true, containers })];
    const { daemons } = new PodShapes(snapshotOf({ daemonSets, pods: [live('600m', 2026), live('900m', 2025)] }));
    expect(daemonsOn(daemons, { labels: {}, taints: [] })).toMatchObject([
      { shape: { requests: { cpu: 600, memory: 50, pods: 1 }, hostPorts: [{ port: 9100 }] } },
    ]);
  });
});
