import { describe, expect, it } from 'vitest';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import type { StatefulSet } from '../../../lib/model/objects/workloads.ts';
import { NO_OWNERS, OwnerIndex, type Owners } from '../../../lib/model/owners.ts';
import { podRequests } from '../../../lib/model/requests.ts';
import { HOUR, MINUTE } from '../../../lib/model/values/duration.ts';
import { ANNOTATION, LABEL } from '../../../lib/model/values/names.ts';
import { plan } from '../../../lib/planning/provisioning/plan.ts';
import { successorOf } from '../../../lib/scheduling/successors.ts';
import { type PodOptions, pod } from '../../support/builders.ts';
import { ownedBy, required, term, type World } from '../support/world.ts';
import { ago, clusterOf, codesOf, disrupt, moveRecord, movesOf, pdb, type RunningOptions, running } from './support.ts';

const cpu = (amount: string) => ({ requests: { cpu: amount } });
const sidecar = { name: 'proxy', resources: cpu('100m') };
const containers = (amount: string) => ({ containers: [{ name: 'main', resources: cpu(amount) }, sidecar] });

function ownerWith(options: PodOptions, metadata = {}) {
  const template = { metadata: { labels: { app: 'web', ...options.labels } }, spec: pod(options).spec };
  return { metadata: { name: 'web', namespace: 'default', ...metadata }, spec: { replicas: 1, template } };
}
const replicaSet = (options: PodOptions) => ({ replicaSets: [ownerWith(options)] });
function deployment(options: PodOptions, next = options, paused = false) {
  const { metadata, spec } = ownerWith(next);
  return {
    replicaSets: [ownerWith(options, ownedBy('Deployment', 'web'))],
    deployments: [{ metadata, spec: { ...spec, paused } }],
  };
}
function statefulSet(options: PodOptions, more: Partial<StatefulSet['spec']> = {}, updateRevision = 'new') {
  const { metadata, spec } = ownerWith(options);
  return {
    statefulSets: [{ metadata, spec: { ...spec, ...more }, status: { currentRevision: 'old', updateRevision } }],
  };
}

/** A running pod of `web`, which may be evicted though it is the only one. */
function replica({ kind = 'ReplicaSet', generation, ...options }: PodOptions & { kind?: string; generation?: number }) {
  const annotations = { [ANNOTATION.safeToEvict]: 'true' };
  const metadata = { ...ownedBy(kind, 'web'), generation, annotations, ...options.metadata };
  const labels = { app: 'web', 'controller-revision-hash': 'old' };
  return pod({ name: 'web-0', nodeName: 'a', labels, ...options, metadata });
}
const stateful = (options: PodOptions) => replica({ kind: 'StatefulSet', generation: 1, ...options });
const next = (subject: Pod, owners: Partial<Owners>) =>
  successorOf(subject, new OwnerIndex({ ...NO_OWNERS, ...owners }));

const infeasible = {
  conditions: [{ type: 'PodResizePending', status: 'True' as const, reason: 'Infeasible' }],
  containerStatuses: [{ name: 'main', resources: cpu('1') }],
};
const partitioned = { updateStrategy: { rollingUpdate: { partition: 1 } } };

it.each<[string, Pod, Partial<Owners>, number]>([
  ['has no known owner', replica(cpu('1')), {}, 1000],
  ['was shrunk in place', replica({ ...cpu('500m'), generation: 2 }), deployment(cpu('3')), 3000],
  ['may have been, as no generation says', replica(cpu('500m')), deployment(cpu('3')), 3000],
  ['was grown in place, as it may be again', replica({ ...cpu('3'), generation: 2 }), deployment(cpu('1')), 3000],
  ['was shrunk by admission', replica({ ...cpu('500m'), generation: 1 }), deployment(cpu('3')), 500],
  ['could not be grown', replica({ ...cpu('99'), generation: 2, status: infeasible }), deployment(cpu('2')), 2000],
  ['was given a sidecar, and shrunk', replica({ ...containers('1'), generation: 2 }), deployment(cpu('3')), 3100],
  ['was given requests by admission', replica(cpu('1')), replicaSet({}), 1000],
  ['has a ReplicaSet that was edited', replica({ ...cpu('1'), generation: 1 }), replicaSet(containers('2')), 2100],
  [
    'has a template with only limits',
    replica(cpu('1')),
    replicaSet({ containers: [{ name: 'main', resources: { limits: { cpu: 4 } } }] }),
    4000,
  ],
  [
    'has a template with a larger init container',
    replica(cpu('1')),
    replicaSet({ initContainers: [{ name: 'init', resources: cpu('5') }] }),
    5000,
  ],
  ['has a template with pod-level requests', replica(cpu('1')), replicaSet({ resources: cpu('6') }), 6000],
  ['is being rolled over', replica({ ...cpu('1'), generation: 1 }), deployment(cpu('1'), cpu('2')), 2000],
  ['is being rolled over to less', replica({ ...cpu('2'), generation: 1 }), deployment(cpu('2'), cpu('1')), 2000],
  ['is in a paused rollout', replica({ ...cpu('1'), generation: 1 }), deployment(cpu('1'), cpu('2'), true), 1000],
  [
    'is of an old revision under OnDelete',
    stateful(cpu('1')),
    statefulSet(cpu('2'), { updateStrategy: { type: 'OnDelete' } }),
    2000,
  ],
  ['is of an old revision below the partition', stateful(cpu('1')), statefulSet(cpu('2'), partitioned), 1000],
  [
    'is of an old revision above it',
    stateful({ ...cpu('1'), name: 'web-1' }),
    statefulSet(cpu('2'), partitioned),
    2000,
  ],
  ['is of the latest revision', stateful(cpu('1')), statefulSet(cpu('2'), {}, 'old'), 1000],
])('sizes the successor of a pod that %s', (_, subject, owners, millis) => {
  expect(podRequests(next(subject, owners)).cpu).toBe(millis);
});

it("gives a StatefulSet's successor its new labels and volumes, and keeps its own claim", () => {
  const mount = (name: string, claimName: string) => ({ name, persistentVolumeClaim: { claimName } });
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: {} }];
  const template = { labels: { tier: 'two' }, volumes: [mount('data', 'ignored'), mount('shared', 'second')] };
  const subject = stateful({ volumes: [mount('data', 'data-web-0'), mount('shared', 'first')] });
  const { metadata, spec } = next(subject, statefulSet(template, { volumeClaimTemplates }));
  expect(metadata.labels).toEqual({ app: 'web', tier: 'two', 'controller-revision-hash': 'new' });
  expect(spec.volumes).toEqual([mount('shared', 'second'), mount('data', 'data-web-0')]);
});

describe('a move to the one other node', () => {
  const inZone = (zone: string, key: string = LABEL.zone) => ({
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In' as const, values: [zone] }] }],
        },
      },
    },
  });
  const port = { containers: [{ name: 'main', ports: [{ hostPort: 80 }] }] };
  const neighbour = pod({ ...port, labels: { app: 'db', 'controller-revision-hash': 'new' } });
  const apart = (more = {}) => ({
    affinity: { podAntiAffinity: required([{ ...term('db', LABEL.hostname), ...more }]) },
  });
  const tainted = { taints: [{ key: 'team', effect: 'NoSchedule' as const }] };
  const tolerant = { tolerations: [{ key: 'team', operator: 'Exists' }] };
  const scratch = {
    volumes: [{ name: 'tmp', ephemeral: { volumeClaimTemplate: { spec: { storageClassName: 'gp3' } } } }],
  };
  const ebs: World = {
    storageClasses: [
      { metadata: { name: 'gp3' }, provisioner: 'ebs.csi.aws.com', volumeBindingMode: 'WaitForFirstConsumer' },
    ],
    persistentVolumeClaims: [{ metadata: { name: 'web-0-tmp', namespace: 'default' }, spec: { volumeName: 'tmp' } }],
    persistentVolumes: [
      {
        metadata: { name: 'tmp' },
        spec: {
          nodeAffinity: {
            required: inZone('zone-a').affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution,
          },
        },
      },
    ],
  };

  it.each<[string, boolean, Pod, World, RunningOptions?]>([
    ['nothing differs', true, replica(cpu('1')), replicaSet(cpu('1'))],
    ['the pod was shrunk in place', false, replica({ ...cpu('500m'), generation: 2 }), replicaSet(cpu('3'))],
    ['the template selects another zone', false, replica({}), replicaSet({ nodeSelector: { [LABEL.zone]: 'zone-a' } })],
    ["the template's affinity now allows it", true, replica(inZone('zone-a')), replicaSet(inZone('zone-b'))],
    ['admission may have added an affinity', false, replica(inZone('zone-a')), replicaSet(inZone('linux', LABEL.os))],
    ['the template has a host port', false, replica({}), replicaSet(port)],
    ['the template has an anti-affinity', false, replica({}), replicaSet(apart())],
    [
      'matchLabelKeys meets the new revision',
      false,
      stateful({}),
      statefulSet(apart({ matchLabelKeys: ['controller-revision-hash'] })),
    ],
    ['the template has a toleration', true, replica(tolerant), replicaSet(tolerant), tainted],
    ['the template has lost it', false, replica(tolerant), replicaSet({}), tainted],
    ['admission added it', true, replica({ ...tolerant, generation: 1 }), deployment({}), tainted],
    ['an ephemeral volume is made afresh in its zone', true, replica(scratch), ebs],
  ])('when %s: %s', (_, isMade, subject, world, options) => {
    const members = [running('a', 'm.16', [subject]), running('b', 'c.2', [neighbour], { zone: 'zone-b', ...options })];
    const destinations = disrupt(members, world).moves.flatMap((move) => move.destinations);
    expect(destinations.some(({ to }) => to === 'b')).toBe(isMade);
  });
});

it.each<[string, PodOptions]>([
  ['sets nodeName', { nodeName: 'a' }],
  ['has a scheduling gate', { schedulingGates: [{ name: 'quota' }] }],
])('keeps the node of a pod whose template %s', (_, template) => {
  const members = [running('a', 'm.16', [replica({ generation: 1 })], { ageMs: 800 * HOUR })];
  expect(movesOf(disrupt(members, deployment({})))).toHaveLength(1);
  expect(codesOf(disrupt(members, deployment(template)))).toEqual({ a: 'PodsDoNotFit' });
});

describe('for a pod on a draining node', () => {
  const protectedFor = (value: string) => ({
    metadata: { annotations: { [ANNOTATION.doNotDisrupt]: value } },
    status: { startTime: ago(HOUR) },
  });
  const forGood = replica(protectedFor('true'));
  const job = replica({ kind: 'Job', metadata: { annotations: {} } });
  const spent = { podDisruptionBudgets: [pdb('web', { status: { disruptionsAllowed: 0 } })] };
  const sibling = (ms: number) => ({
    pods: [
      replica({
        name: 'web-1',
        nodeName: 'b',
        status: { conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: ago(ms) }] },
      }),
    ],
  });
  const stopping = (sinceMs: number) =>
    stateful({ terminationGracePeriodSeconds: 86_400, metadata: { deletionTimestamp: ago(sinceMs - 24 * HOUR) } });
  const deadline = (terminationGracePeriod: string) => ({ spec: { terminationGracePeriod } });

  function draining(subject: Pod, options?: RunningOptions) {
    const member = running('a', 'm.16', [subject], options);
    member.claim.metadata.deletionTimestamp = ago(HOUR);
    return member;
  }

  it.each<[string, number, Pod, World?, RunningOptions?]>([
    ['that can be evicted', 1, replica({})],
    ['marked do-not-disrupt', 0, forGood],
    ['whose mark ends in an hour', 0, replica(protectedFor('2h'))],
    ['whose mark ends in two minutes', 1, replica(protectedFor('62m'))],
    ['whose terminationGracePeriod ends in an hour', 0, forGood, {}, deadline('2h')],
    ['whose terminationGracePeriod ends in two minutes', 1, forGood, {}, deadline('62m')],
    ['whose spot instance is being taken back', 1, forGood, {}, { status: { removalReason: 'SpotInterruption' } }],
    ['of a Job, when the node was deleted', 1, job],
    ['of a Job, when the node leaves by a move', 0, job, {}, { status: moveRecord({ stage: 'Draining' }) }],
    ['whose PDB never allows an eviction', 0, replica({}), spent],
    ['whose PDB waits for a replica to start', 1, replica({}), { ...spent, ...sibling(MINUTE) }],
    ['whose PDB has waited for that for an hour', 0, replica({}), { ...spent, ...sibling(HOUR) }],
    ['whose PDB allows nothing, on a node that is NotReady', 1, replica({}), spent, { ready: false }],
    ['marked do-not-disrupt, on a node that is NotReady', 1, forGood, {}, { ready: false }],
    [
      'that tolerates every taint of a NotReady node',
      0,
      replica({ tolerations: [{ operator: 'Exists' }] }),
      spent,
      { ready: false },
    ],
    ['under two PDBs', 0, replica({}), { podDisruptionBudgets: [pdb('web', {}), pdb('web', { name: 'too' })] }],
    ['of a StatefulSet, that has begun to stop', 1, stopping(MINUTE)],
    ['of a StatefulSet, that takes a day to stop', 0, stopping(HOUR)],
    ['of a StatefulSet that was scaled down', 0, stopping(MINUTE), statefulSet({}, { replicas: 0 })],
    [
      'whose ReplicaSet is being deleted',
      0,
      replica({}),
      { replicaSets: [ownerWith({}, { deletionTimestamp: ago(0) })] },
    ],
  ])('%s, %d nodes are bought', (_, count, subject, world, options) => {
    const { nodes, unschedulable } = plan(...clusterOf([draining(subject, options)], world));
    expect([nodes.length, unschedulable]).toEqual([count, []]);
  });

  const critical = { priorityClassName: 'system-cluster-critical' };
  const neighbour = (options: PodOptions = {}, kind = 'ReplicaSet') =>
    pod({ name: 'api-0', ...cpu('1'), ...options, metadata: { ...ownedBy(kind, 'api'), ...options.metadata } });
  it.each<[string, number, Pod[], World?]>([
    ['in the wave of a pod that is held', 1, [forGood, neighbour()]],
    ['that is critical, behind a pod marked do-not-disrupt', 0, [forGood, neighbour(critical)]],
    [
      'that tolerates the drain, behind a PDB',
      0,
      [replica({}), neighbour({ tolerations: [{ operator: 'Exists' }] })],
      spent,
    ],
    ['behind a pod that takes a day to stop', 0, [stopping(HOUR), neighbour(critical)]],
    ['behind a daemon marked do-not-disrupt', 0, [replica(critical), neighbour(protectedFor('true'), 'DaemonSet')]],
    ['behind a daemon whose PDB allows nothing', 1, [replica({ kind: 'DaemonSet' }), neighbour(critical)], spent],
    ['ahead of a pod that is held', 1, [replica({ ...protectedFor('true'), ...critical }), neighbour()]],
    ['behind a pod whose mark ends in two minutes', 1, [replica(protectedFor('62m')), neighbour(critical)]],
  ])('%s, %d nodes are bought', (_, count, pods, world) => {
    const member = running('a', 'm.16', pods);
    member.claim.metadata.deletionTimestamp = ago(HOUR);
    expect(plan(...clusterOf([member], world)).nodes).toHaveLength(count);
  });

  it('nothing is bought for one that came back in spite of the cordon, while another is held', () => {
    const tolerations = [{ operator: 'Exists' as const }];
    const returned = neighbour({ tolerations });
    returned.metadata.creationTimestamp = ago(HOUR / 2);
    const held = replica({ ...protectedFor('true'), tolerations });
    held.metadata.creationTimestamp = ago(2 * HOUR);
    const member = running('a', 'm.16', [held, returned], { status: { drainStartedAt: ago(HOUR) } });
    member.claim.metadata.deletionTimestamp = ago(HOUR);
    expect(plan(...clusterOf([member])).nodes).toEqual([]);
  });

  it('the node that is bought holds the successor', () => {
    const { nodes } = plan(...clusterOf([draining(replica(cpu('500m')))], replicaSet(cpu('3'))));
    expect(nodes.map(({ instanceType }) => instanceType)).toEqual(['c.4']);
  });

  it('no empty node is kept while it cannot be evicted', () => {
    expect(movesOf(disrupt([draining(forGood), running('b', 'c.2')]))).toEqual(['Empty b']);
    expect(codesOf(disrupt([draining(replica({})), running('b', 'c.2')])).b).toBe('AwaitingPods');
  });
});
