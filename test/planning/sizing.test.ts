import { describe, expect, it } from 'vitest';
import { LABEL } from '../../lib/model/values/names.ts';
import type { PodOptions } from '../support/builders.ts';
import {
  barePod,
  daemons,
  deployment,
  object,
  outcomeOf,
  planManifests,
  pool,
  standing,
  template,
} from './support/manifests.ts';
import { among, CPUS, GPU, onPort, ownedBy, required } from './support/world.ts';

/* For pods, an m5.large has 1930m and 6903Mi, an m5.xlarge 3920m and an m5.2xlarge 7910m. */

const M5 = ['m5.large', 'm5.xlarge', 'm5.2xlarge'];
const cpu = (amount: string, more: PodOptions = {}): PodOptions => ({ requests: { cpu: amount }, ...more });
const app = (amount: string, more?: PodOptions) => deployment('app', 1, cpu(amount, more));
const needing = (requests: Record<string, string>) => deployment('app', 1, { requests });
const container = (amount: string, more = {}) => ({ resources: { requests: { cpu: amount } }, ...more });
const check = (_: string, manifests: object[], outcome: string) =>
  expect(outcomeOf(planManifests(manifests))).toBe(outcome);
type Row = Parameters<typeof check>;

describe('the size of a pod', () => {
  const sandboxed = object('node.k8s.io/v1', 'RuntimeClass', 'vm', {
    handler: 'vm',
    overhead: { podFixed: { cpu: '300m' } },
  });
  const shaped = (spec: PodOptions, ...more: object[]) => [pool(M5), deployment('app', 1, spec), ...more];
  it.each<Row>([
    ['exactly what is allocatable', shaped(cpu('1.93')), 'm5.large'],
    ['a millicore more', shaped(cpu('1930001u')), 'm5.xlarge'],
    ['a limit alone', shaped({ containers: [{ resources: { limits: { cpu: '2' } } }] }), 'm5.xlarge'],
    [
      'a request of 0 under a limit',
      shaped({ containers: [{ resources: { requests: { cpu: '0' }, limits: { cpu: '4' } } }] }),
      'm5.large',
    ],
    ["an init container's limit", shaped({ initContainers: [{ resources: { limits: { cpu: '3' } } }] }), 'm5.xlarge'],
    [
      'an init container after a sidecar',
      shaped({ initContainers: [container('1', { restartPolicy: 'Always' }), container('1')] }),
      'm5.xlarge',
    ],
    [
      'an init container before a sidecar',
      shaped({ initContainers: [container('1'), container('1', { restartPolicy: 'Always' })] }),
      'm5.large',
    ],
    ['pod-level requests', shaped(cpu('100m', { resources: { requests: { cpu: '3' } } })), 'm5.xlarge'],
    ["its class's overhead", shaped(cpu('1700m', { runtimeClassName: 'vm' }), sandboxed), 'm5.xlarge'],
    [
      'overhead that it carries already',
      [pool(M5), sandboxed, barePod(cpu('1600m', { runtimeClassName: 'vm', overhead: { cpu: '300m' } }))],
      'm5.large',
    ],
    [
      "the overhead of a DaemonSet's class",
      shaped(cpu('1600m'), sandboxed, daemons('agent', cpu('100m', { runtimeClassName: 'vm' }))),
      'm5.xlarge',
    ],
    [
      'a device under limits',
      [pool([...M5, 'g4dn.xlarge']), deployment('app', 1, { containers: [{ resources: { limits: { [GPU]: 1 } } }] })],
      'g4dn.xlarge',
    ],
  ])('%s', check);
});

describe('DaemonSets', () => {
  const agent = (amount: string, more?: PodOptions) => daemons(`agent-${amount}`, cpu(amount, more));
  const live = (amount: string, creationTimestamp: string, nodeName = 'full') =>
    barePod(cpu(amount, { nodeName, metadata: { ...ownedBy('DaemonSet', 'agent-500m'), creationTimestamp } }));
  const overCpus = (value: string) => ({
    affinity: {
      nodeAffinity: required({
        nodeSelectorTerms: [{ matchExpressions: [{ key: CPUS, operator: 'Gt' as const, values: [value] }] }],
      }),
    },
  });
  const taint = { key: 'team', effect: 'NoSchedule' };
  const tolerant = { tolerations: [{ operator: 'Exists' }] };
  it.each<Row>([
    ['count where they run', [pool(M5), agent('500m'), app('1500m')], 'm5.xlarge'],
    ['for larger types do not count on small ones', [pool(M5), agent('500m', overCpus('2')), app('1500m')], 'm5.large'],
    [
      'of one zone are avoided in another',
      [pool(M5), agent('500m', { nodeSelector: { [LABEL.zone]: 'us-east-1a' } }), app('1500m')],
      'm5.large',
    ],
    ['are kept off by a taint', [pool(M5, { taints: [taint] }), agent('500m'), app('1500m', tolerant)], 'm5.large'],
    ['come after a startup taint', [pool(M5, { startupTaints: [taint] }), agent('500m'), app('1500m')], 'm5.xlarge'],
    [
      'come despite a soft taint',
      [pool(M5, { taints: [{ ...taint, effect: 'PreferNoSchedule' }] }), agent('500m'), app('1500m')],
      'm5.xlarge',
    ],
    [
      'that wait for an initialised node count',
      [pool(M5), agent('500m', { nodeSelector: { [LABEL.initialized]: 'true' } }), app('1500m')],
      'm5.xlarge',
    ],
    ['take a pod slot', [pool(['m5.large']), agent('1m'), deployment('app', 29)], 'm5.large m5.large'],
    [
      'are as large as their newest pod',
      [pool(M5), agent('500m'), live('900m', '2026-02-01T00:00:00Z'), live('1m', '2026-01-01T00:00:00Z'), app('1200m')],
      'm5.xlarge',
    ],
    [
      'are not as large as an older one',
      [pool(M5), agent('500m'), live('900m', '2026-01-01T00:00:00Z'), live('1m', '2026-02-01T00:00:00Z'), app('1200m')],
      'm5.large',
    ],
    ['keep room on a node that lacks their pod', [pool(M5), standing('old'), agent('500m'), app('1500m')], 'm5.xlarge'],
    [
      'do not count twice on a node that has it',
      [pool(M5), standing('old'), agent('500m'), live('500m', '2026-01-01T00:00:00Z', 'old'), app('1400m')],
      'old',
    ],
  ])('%s', check);
});

describe('host ports', () => {
  const bound = (hostIP: string) => ({ containers: [{ ports: [{ containerPort: 80, hostPort: 80, hostIP }] }] });
  const pair = (daemon: PodOptions, own: PodOptions) => [pool(M5), daemons('agent', daemon), deployment('app', 1, own)];
  it.each<Row>([
    ["a DaemonSet's port", pair(onPort(80), onPort(80)), 'HostPortConflict'],
    ['another protocol', pair(onPort(80), onPort(80, 'SCTP')), 'm5.large'],
    ['two addresses', pair(bound('10.0.0.1'), bound('10.0.0.2')), 'm5.large'],
    ['one address and all', pair(bound('0.0.0.0'), bound('10.0.0.2')), 'HostPortConflict'],
    [
      "the host's network",
      pair({ hostNetwork: true, containers: [{ ports: [{ containerPort: 80 }] }] }, onPort(80)),
      'HostPortConflict',
    ],
    [
      'a DaemonSet on one type only',
      pair({ ...onPort(80), nodeSelector: { [LABEL.instanceType]: 'm5.large' } }, onPort(80)),
      'm5.xlarge',
    ],
    ['replicas', [pool(M5), standing('old'), deployment('app', 3, onPort(80))], 'm5.large m5.large old'],
  ])('%s', check);
});

describe('what a node offers', () => {
  const both = pool(['m5.large', 'r5.large']);
  const reporting = (capacity: string | undefined, allocatable: string, labels = {}) =>
    standing(`reports-${allocatable.toLowerCase()}`, {
      labels,
      spec: { unschedulable: true },
      status: { capacity: { memory: capacity }, allocatable: { memory: allocatable } },
    });
  const disk = { blockDeviceMappings: [{ deviceName: '/dev/xvda', ebs: { volumeSize: '100Gi' } }] };
  const tenth = template({ kubelet: { evictionHard: { 'memory.available': '10%' } } });
  it.each<Row>([
    ['a threshold in percent, within', [both, tenth, needing({ memory: '6245Mi' })], 'm5.large'],
    ['a threshold in percent, beyond', [both, tenth, needing({ memory: '6246Mi' })], 'r5.large'],
    ['reserved cpu', [pool(M5), template({ kubelet: { systemReserved: { cpu: '500m' } } }), app('1431m')], 'm5.xlarge'],
    ['maxPods', [pool(['m5.large']), template({ kubelet: { maxPods: 4 } }), deployment('app', 5)], 'm5.large m5.large'],
    ['the default disk', [both, needing({ 'ephemeral-storage': '18Gi' })], 'TooLarge'],
    ['a larger disk', [both, template(disk), needing({ 'ephemeral-storage': '89Gi' })], 'm5.large'],
    ['less memory than estimated', [both, reporting('7300Mi', '6626Mi'), needing({ memory: '6700Mi' })], 'r5.large'],
    ['more memory than estimated', [both, reporting('7800Mi', '7126Mi'), needing({ memory: '7100Mi' })], 'm5.large'],
    [
      'a node that gives no capacity',
      [both, reporting(undefined, '6626Mi'), needing({ memory: '6700Mi' })],
      'r5.large',
    ],
    [
      'the smaller of two nodes',
      [both, reporting('7300Mi', '6626Mi'), reporting('7800Mi', '7126Mi'), needing({ memory: '6700Mi' })],
      'r5.large',
    ],
    [
      "a node that is not Dovetail's",
      [both, reporting('7300Mi', '6626Mi', { [LABEL.provisioner]: undefined }), needing({ memory: '6700Mi' })],
      'm5.large',
    ],
    [
      'a node of another template',
      [
        both,
        pool(['c5.large'], { name: 'other', nodeTemplate: 'other' }),
        reporting('7300Mi', '6626Mi', { [LABEL.provisioner]: 'other' }),
        needing({ memory: '6700Mi' }),
      ],
      'm5.large',
    ],
  ])('%s', check);
});

describe('a node that is starting', () => {
  const agent = { key: 'agent', effect: 'NoExecute' };
  const starting = (fields: Parameters<typeof standing>[1], ...more: object[]) => [
    pool(M5, { startupTaints: [agent] }),
    standing('young', fields),
    ...more,
  ];
  const notReady = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };
  it.each<Row>([
    ['takes a pod', starting({ spec: { taints: [agent] } }, app('1')), 'young'],
    [
      'takes one while not Ready',
      starting(
        { spec: { taints: [notReady] }, status: { conditions: [{ type: 'Ready', status: 'False' }] } },
        app('1'),
      ),
      'young',
    ],
    [
      'takes one for a device that it has yet to report',
      starting({ labels: { [LABEL.instanceType]: 'g4dn.xlarge' }, spec: { taints: [agent] } }, needing({ [GPU]: '1' })),
      'young',
    ],
    [
      'takes none once it is initialised',
      starting({ labels: { [LABEL.initialized]: 'true' }, spec: { taints: [agent] } }, app('1')),
      'm5.large',
    ],
    [
      'takes none past a lasting taint',
      starting({ spec: { taints: [agent, { key: 'other', effect: 'NoSchedule' }] } }, app('1')),
      'm5.large',
    ],
    [
      "takes none if it is not Dovetail's",
      starting({ labels: { [LABEL.provisioner]: undefined }, spec: { taints: [agent] } }, app('1')),
      'm5.large',
    ],
  ])('%s', check);
});

describe('numeric bounds', () => {
  const bound = (operator: string, value: number, key = CPUS) => ({ key, operator, values: [String(value)] });
  const asking = (...matchExpressions: object[]) =>
    app('1', { affinity: { nodeAffinity: required({ nodeSelectorTerms: [{ matchExpressions }] }) } } as PodOptions);
  const bounded = (...requirements: object[]) => pool([...M5, 'm5.4xlarge'], { requirements });
  it.each<Row>([
    ['compare as numbers', [bounded(bound('Gt', 8)), app('1')], 'm5.4xlarge'],
    ['are exclusive on both sides', [bounded(bound('Gt', 2), bound('Lt', 8)), app('4')], 'TooLarge'],
    ['are inclusive as Gte and Lte', [bounded(bound('Gte', 8), bound('Lte', 8)), app('1')], 'm5.2xlarge'],
    ['of pod and provisioner both hold', [bounded(bound('Lt', 16)), asking(bound('Gt', 4))], 'm5.2xlarge'],
    ['may leave nothing between them', [bounded(bound('Lt', 8)), asking(bound('Gt', 4))], 'RequirementsIncompatible'],
    ['narrow a list', [bounded(among(CPUS, '2', '16'), bound('Gt', 2)), app('1')], 'm5.4xlarge'],
    [
      "hold on a provisioner's own label",
      [bounded(bound('Gt', 3, 'rank')), asking(bound('Lt', 5, 'rank'))],
      'm5.large',
    ],
  ])('%s', check);
});
