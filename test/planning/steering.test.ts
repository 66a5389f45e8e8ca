import { describe, expect, test } from 'vitest';
import type { NodeClaim } from '../../lib/model/api/node-claim.ts';
import { DEFAULT_SETTINGS } from '../../lib/model/api/settings.ts';
import { builtinCatalog } from '../../lib/model/catalog/builtin/index.ts';
import { keyOf } from '../../lib/model/objects/meta.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { type Snapshot, snapshotOf } from '../../lib/model/snapshot.ts';
import { indexBy } from '../../lib/model/values/collections.ts';
import { timestamp } from '../../lib/model/values/duration.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { assignmentsFor, withReplacementPods } from '../../lib/planning/cluster/assignments.ts';
import { evictionWaves } from '../../lib/planning/disruption/rules/eviction-order.ts';
import { planningInput } from '../../lib/planning/input.ts';
import { planBindings } from '../../lib/planning/steering/binding-plan.ts';
import { daemonSet, type NodeOptions, node, type PodOptions, pod } from '../support/builders.ts';
import { spreadOverZones } from '../support/spread.ts';

/** `web-1` is a replica of `web`. */
function replica(name: string, options: PodOptions = {}): Pod {
  const [app = ''] = name.split('-');
  const metadata = { ownerReferences: [{ kind: 'ReplicaSet', name: app, controller: true }] };
  return pod({ name, labels: { app }, requests: { cpu: '1' }, metadata, ...options });
}

function claim(name: string, status: NodeClaim['status'] = {}): NodeClaim {
  const spec = { provisioner: 'default', nodeTemplate: 'default', instanceTypes: [], requests: {}, labels: {} };
  return {
    metadata: { name, creationTimestamp: timestamp(0) },
    spec: { ...spec, capacityType: 'on-demand' },
    status: { phase: 'Launched', ...status },
  };
}

const names = (objects: readonly { metadata: { name: string } }[]) => objects.map(({ metadata }) => metadata.name);

describe('planBindings', () => {
  const inZone = (name: string, zone: string, options: NodeOptions = {}) =>
    node({ name, labels: { [LABEL.zone]: zone }, unschedulable: true, ...options });
  const nodes = ['a', 'b', 'c'].map((zone) => inZone(zone, zone));

  /** `seats` has a letter for each pod: its node. So has the result, in the order of binding. */
  function bound(seats: string, options: PodOptions = {}, parts: Partial<Snapshot> = {}) {
    const pods = [...seats].map((_, i) => replica(`web-${i}`, { ...spreadOverZones('web'), ...options }));
    const snapshot = snapshotOf({ nodes, ...parts, pods: [...pods, ...(parts.pods ?? [])] });
    const bindings = planBindings(
      planningInput(snapshot, builtinCatalog(), DEFAULT_SETTINGS),
      new Map(pods.map((each, i) => [keyOf(each), seats.charAt(i)])),
    );
    return bindings.map(({ nodeName }) => nodeName).join('');
  }

  const beside = (options: NodeOptions) => ({
    nodes: [...nodes, inZone('old', 'a', { unschedulable: false, ...options })],
  });
  const tiny = { allocatable: { cpu: '500m' } };
  const hostAvoidance = [{ topologyKey: LABEL.hostname, labelSelector: { matchLabels: { app: 'web' } } }];
  const mounting = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
  const storage = (volumeName?: string): Partial<Snapshot> => ({
    persistentVolumeClaims: [{ metadata: { name: 'data' }, spec: { volumeName, storageClassName: 'gp3' } }],
    persistentVolumes: [{ metadata: { name: 'disk' }, spec: {} }],
    storageClasses: [{ metadata: { name: 'gp3' }, provisioner: 'ebs', volumeBindingMode: 'WaitForFirstConsumer' }],
  });

  test.each<[string, string, string, PodOptions?, Partial<Snapshot>?]>([
    ['takes the zones in turn', 'aabbcc', 'abccab'],
    ["stops at the skew while a zone's pods are elsewhere", 'aabb', 'ab'],
    ['counts the pods that run', 'aabc', 'bca', {}, { pods: [replica('web-old', { nodeName: 'a' })] }],
    ['leaves out a zone where the scheduler could add a replica', 'abc', 'bc', {}, beside({})],
    ['fears a shut node too, which may open', 'abc', 'bc', {}, beside({ unschedulable: true })],
    ['does not fear a node with no room', 'abc', 'abc', {}, beside(tiny)],
    [
      'fears a smaller pod that the spread counts',
      'abc',
      'bc',
      {},
      { ...beside(tiny), pods: [replica('web-x', { requests: {} })] },
    ],
    [
      'binds to no open node',
      'abc',
      'bc',
      {},
      { nodes: [inZone('a', 'a', { unschedulable: false }), ...nodes.slice(1)] },
    ],
    ['binds no pod that tolerates the cordon', 'abc', '', { tolerations: [{ operator: 'Exists' }] }],
    ["keeps a DaemonSet's room", 'abc', '', {}, { daemonSets: [daemonSet({ requests: { cpu: '3500m' } })] }],
    [
      'heeds a taint',
      'abc',
      'bc',
      {},
      { nodes: [inZone('a', 'a', { taints: [{ key: 'x', effect: 'NoSchedule' }] }), ...nodes.slice(1)] },
    ],
    [
      'heeds anti-affinity',
      'aabbcc',
      'abc',
      { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: hostAvoidance } } },
    ],
    ['binds a pod whose volume is bound', 'a', 'a', mounting, storage('disk')],
    ['binds no pod whose volume is unbound', 'a', '', mounting, storage()],
    ['binds no pod without a spread', 'a', '', { topologySpreadConstraints: [] }],
    ['binds no pod without a controller', 'a', '', { metadata: {} }],
    ['binds no pod of another scheduler', 'a', '', { schedulerName: 'volcano' }],
    ['binds no gated pod', 'a', '', { schedulingGates: [{ name: 'quota' }] }],
    ['binds no pod with a resource claim', 'a', '', { resourceClaims: [{ name: 'gpu' }] }],
    ['binds no pod that is preempting', 'a', '', { status: { nominatedNodeName: 'old' } }],
  ])('%s', (_, seats, expected, options, parts) => {
    expect(bound(seats, options, parts)).toBe(expected);
  });
});

describe('withSuccessors', () => {
  const planned = ['web-1', 'db-1', 'web-2'].map((name) => replica(name));
  const seating = (name: string, pods: Pod[]) => claim(name, assignmentsFor(pods.map(keyOf), indexBy(pods, keyOf)));
  const claims = [seating('first', planned.slice(0, 2)), seating('second', planned.slice(2))];

  test.each([
    ['no pod is gone', 'web-1 db-1 web-2 web-3', ['web-1 db-1', 'web-2']],
    ['one is replaced', 'db-1 web-2 web-3 web-4', ['db-1 web-3', 'web-2']],
    ['all are replaced', 'web-3 web-4 db-2', ['web-3 db-2', 'web-4']],
    ['the newcomer is of another workload', 'db-1 web-2 job-1', ['web-1 db-1', 'web-2']],
  ])('when %s', (_, living, expected) => {
    const after = withReplacementPods(
      claims,
      living.split(' ').map((name) => replica(name)),
    );
    expect(after.map(({ status }) => status.plannedPods?.join(' ').replaceAll('default/', ''))).toEqual(expected);
  });
});

describe('evictionWaves', () => {
  const pods = [
    replica('web-1'),
    replica('web-2'),
    replica('db-1', { requests: { memory: '16Gi' } }),
    replica('job-1'),
  ];
  const to = (app: string, replacement: boolean) => ({ workload: `default/ReplicaSet/${app}`, pods: 1, replacement });
  const destinations = [to('web', true), to('web', false), to('db', false), to('job', true)];

  test('fills the replacement, then the gaps from large to small', () => {
    expect(evictionWaves(pods, destinations).map(names)).toEqual([['web-2', 'job-1'], ['db-1'], ['web-1']]);
  });

  test('gives the same later waves once the first has left', () => {
    const [first = [], ...later] = evictionWaves(pods, destinations);
    const left = pods.filter((each) => !first.includes(each));
    expect(evictionWaves(left, destinations)).toEqual(later);
  });

  test('evicts all at once when no move says where they go', () => {
    expect(evictionWaves(pods)).toEqual([pods]);
  });
});
