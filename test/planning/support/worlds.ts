import fc from 'fast-check';
import type { PodSpec } from '../../../lib/model/objects/pod.ts';
import { LABEL } from '../../../lib/model/values/names.ts';
import { daemonSet, pod, provisioner } from '../../support/builders.ts';
import { among, FAMILY, GPU, ourNode, ownedBy, preferred, required, spread, term, type World, ZONES } from './world.ts';

/* Small clusters in which rules, limits and shortages get in each other's way. */

const { constantFrom: oneOf, record } = fc;
const sometimes = <T>(arbitrary: fc.Arbitrary<T>, odds = 3) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: odds - 1 }, { arbitrary, weight: 1 });
const present = <T>(values: (T | undefined)[]) => values.filter((value) => value !== undefined);

const limits = oneOf<Record<string, string>>(
  { cpu: '7' },
  { cpu: '24' },
  { memory: '48Gi' },
  { nodes: '1' },
  { nodes: '4', cpu: '30' },
  { costPerHour: '0.5' },
  { costPerHour: '1.3', [GPU]: '1' },
);

const provisionerSpec = record({
  requirements: fc
    .tuple(
      sometimes(
        oneOf(among(FAMILY, 'c', 'm'), among(FAMILY, 'r', 'gpu', 'arm'), {
          key: FAMILY,
          operator: 'Exists' as const,
          minValues: 2,
        }),
      ),
      sometimes(oneOf(among(LABEL.arch, 'amd64', 'arm64'))),
      sometimes(oneOf(among(LABEL.capacityType, 'spot'), among(LABEL.capacityType, 'spot', 'on-demand'))),
      sometimes(oneOf(among(LABEL.zone, 'zone-a'), among(LABEL.zone, 'zone-b', 'zone-c')), 4),
      sometimes(oneOf(among('team', 'red', 'blue'))),
    )
    .map((requirements) => present<ReturnType<typeof among> | { key: string; operator: 'Exists' }>(requirements)),
  taints: sometimes(
    oneOf('NoSchedule' as const, 'PreferNoSchedule' as const).map((effect) => [{ key: 'special', effect }]),
    5,
  ),
  weight: oneOf(0, 0, 10),
  limits: sometimes(limits, 2),
  headroom: sometimes(oneOf([{ count: 2, requests: { cpu: '1' } }]), 6),
});

const topologyKey = oneOf(LABEL.zone, LABEL.zone, LABEL.hostname, LABEL.hostname, LABEL.capacityType, 'team');
const nodeSelector = oneOf<Record<string, string>>(
  { [LABEL.zone]: 'zone-b' },
  { [LABEL.arch]: 'arm64' },
  { [FAMILY]: 'm' },
  { [LABEL.capacityType]: 'spot' },
  { team: 'blue' },
);
const relation = record({ key: topologyKey, offset: oneOf(0, 0, 1, 2), isHard: oneOf(true, true, false) });

const workload = record({
  replicas: fc.integer({ min: 1, max: 7 }),
  cpu: oneOf('100m', '500m', '1500m', '3', '7', '20'),
  memory: oneOf('128Mi', '1Gi', '6Gi', '20Gi'),
  gpu: sometimes(fc.constant(1), 10),
  priority: oneOf(0, 0, 0, 100),
  nodeSelector: sometimes(nodeSelector, 4),
  likes: sometimes(nodeSelector, 6),
  tolerant: fc.boolean(),
  hostPort: sometimes(oneOf(80, 9100), 8),
  spreads: fc.uniqueArray(
    record({
      key: topologyKey,
      maxSkew: oneOf(1, 1, 2),
      minDomains: sometimes(oneOf(2, 3), 6),
      isHard: oneOf(true, true, false),
    }),
    {
      selector: ({ key }) => key,
      maxLength: 2,
    },
  ),
  isSpread: fc.boolean(),
  affinity: sometimes(relation, 4),
  antiAffinity: sometimes(relation, 4),
});
type Workload = typeof workload extends fc.Arbitrary<infer T> ? T : never;

function specOf(drawn: Workload, appAt: (offset: number) => string): Partial<PodSpec> {
  const { cpu, memory, gpu, hostPort, likes } = drawn;
  const termsOf = (it: Workload['affinity']) =>
    it &&
    (it.isHard
      ? required([term(appAt(it.offset), it.key)])
      : preferred({ weight: 1, podAffinityTerm: term(appAt(it.offset), it.key) }));
  const matchExpressions = Object.entries(likes ?? {}).map(([key, value]) => among(key, value));
  return {
    containers: [
      { resources: { requests: { cpu, memory, ...(gpu && { [GPU]: gpu }) } }, ports: hostPort ? [{ hostPort }] : [] },
    ],
    priority: drawn.priority,
    nodeSelector: drawn.nodeSelector,
    tolerations: drawn.tolerant ? [{ key: 'special', operator: 'Exists' }] : [],
    topologySpreadConstraints: (drawn.isSpread ? drawn.spreads : []).map(({ key, isHard, maxSkew, minDomains }) =>
      spread(appAt(0), key, isHard ? { maxSkew, minDomains } : { maxSkew, whenUnsatisfiable: 'ScheduleAnyway' }),
    ),
    affinity: {
      nodeAffinity: likes && preferred({ weight: 5, preference: { matchExpressions } }),
      podAffinity: termsOf(drawn.affinity),
      podAntiAffinity: termsOf(drawn.antiAffinity),
    },
  };
}

const daemon = record({
  cpu: oneOf('50m', '600m'),
  nodeSelector: sometimes(nodeSelector, 2),
  hostPort: sometimes(fc.constant(9100), 4),
});
const existing = record({
  type: oneOf('m.2', 'c.8', 'r.4'),
  zone: oneOf(...ZONES),
  runs: fc.array(fc.nat(5), { maxLength: 2 }),
});
const shortage = oneOf<{ zone?: string; instanceType?: string }>(
  { zone: 'zone-a' },
  { instanceType: 'c.2' },
  { instanceType: 'c.4', zone: 'zone-b' },
);

export const worlds: fc.Arbitrary<World> = record({
  provisioners: fc.array(provisionerSpec, { minLength: 1, maxLength: 3 }),
  workloads: fc.array(workload, { minLength: 1, maxLength: 6, size: 'max' }),
  daemons: fc.array(daemon, { maxLength: 2 }),
  nodes: fc.array(existing, { maxLength: 2 }),
  shortages: fc.array(shortage, { maxLength: 1 }),
  limits: sometimes(limits, 6),
  expanders: sometimes(
    oneOf(['least-waste' as const], ['priority' as const], ['most-pods' as const, 'price' as const]),
    5,
  ),
  priorities: sometimes(oneOf("10: ['\\.r\\.']", "20: ['spot']\n10: ['zone-c']"), 4),
}).map(({ provisioners, workloads, daemons, nodes, shortages, limits, expanders, priorities }) => {
  const appOf = (index: number) => `app-${index % workloads.length}`;
  const pending = workloads.flatMap((drawn, index) => {
    const spec = specOf(drawn, (offset) => appOf(index + offset));
    const app = appOf(index);
    return Array.from({ length: drawn.replicas }, (_, i) =>
      pod({ name: `${app}-${i}`, labels: { app }, metadata: ownedBy('ReplicaSet', app), ...spec }),
    );
  });
  const running = nodes.flatMap(({ runs }, n) =>
    runs.map((index, i) =>
      pod({ name: `old-${n}-${i}`, nodeName: `node-${n}`, labels: { app: appOf(index) }, requests: { cpu: '300m' } }),
    ),
  );
  return {
    provisioners: provisioners.map((spec, i) => provisioner({ name: i === 0 ? 'default' : `extra-${i}`, ...spec })),
    pods: [...pending, ...running],
    nodes: nodes.map(({ type, zone }, n) => ourNode(type, { name: `node-${n}`, zone })),
    daemonSets: daemons.map(({ cpu, nodeSelector, hostPort }, i) =>
      daemonSet({
        name: `daemon-${i}`,
        nodeSelector,
        containers: [{ resources: { requests: { cpu } }, ports: hostPort ? [{ hostPort: hostPort + i }] : [] }],
      }),
    ),
    shortages: shortages.map((where) => ({
      ...where,
      cause: 'Capacity' as const,
      code: 'InsufficientInstanceCapacity',
      at: '2026-03-01T14:02:00Z',
      until: '2026-03-01T14:05:00Z',
    })),
    priorities,
    settings: { limits, expanders },
  };
});
