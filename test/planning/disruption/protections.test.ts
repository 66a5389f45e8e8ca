import { describe, expect, it } from 'vitest';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import type { PersistentVolume, PersistentVolumeClaim } from '../../../lib/model/objects/storage.ts';
import { HOUR } from '../../../lib/model/values/duration.ts';
import { ANNOTATION, LABEL } from '../../../lib/model/values/names.ts';
import { pod } from '../../support/builders.ts';
import { ownedBy, type World } from '../support/world.ts';
import { ago, codesOf, disrupt, movesOf, pdb, pool, type RunningOptions, replicas, running } from './support.ts';

const marked = (value?: string) => (value ? { annotations: { [ANNOTATION.safeToEvict]: value } } : {});
const podOf = (kind: string | undefined, safeToEvict?: string, options = {}) =>
  pod({
    requests: { cpu: '1' },
    metadata: { ...(kind && ownedBy(kind, 'owner')), ...marked(safeToEvict) },
    ...options,
  });

/** What becomes of a node that is too large for its pods: the code that keeps it, or the reason for which it leaves. */
function fateOf(pods: Pod[], options: RunningOptions = {}, world: World = {}) {
  const plan = disrupt([running('a', 'm.16', pods, options)], world);
  return codesOf(plan).a ?? plan.moves[0]?.reason;
}

const expired = { ageMs: 800 * HOUR };
const withDeadline = { ...expired, spec: { terminationGracePeriod: '1h' } };

it.each<[string, Pod, string, string, string]>([
  ['a running Job', podOf('Job'), 'RunningJob', 'RunningJob', 'Expired'],
  ['a Job that is safe to evict', podOf('Job', 'true'), 'Underutilized', 'Expired', 'Expired'],
  ['a Job that has ended', podOf('Job', undefined, { status: { phase: 'Succeeded' } }), 'Empty', 'Empty', 'Empty'],
  [
    'a step of a workflow',
    podOf('Workflow', undefined, { restartPolicy: 'Never' }),
    'RunningJob',
    'RunningJob',
    'Expired',
  ],
  ['a replica that is not safe to evict', podOf('ReplicaSet', 'false'), 'DoNotDisrupt', 'Expired', 'Expired'],
  ['a daemon that is not safe to evict', podOf('DaemonSet', 'false'), 'Empty', 'Empty', 'Empty'],
  ['a mark that means nothing', podOf('Job', 'yes'), 'RunningJob', 'RunningJob', 'Expired'],
  ['a pod with no controller', podOf(undefined), 'NoController', 'NoController', 'NoController'],
  ['the same, safe to evict', podOf(undefined, 'true'), 'Underutilized', 'Expired', 'Expired'],
])('%s: for a saving, on expiry, and with terminationGracePeriod', (_, subject, ...fates) => {
  expect([{}, expired, withDeadline].map((options) => fateOf([subject], options))).toEqual(fates);
});

it('counts the eviction of a pod with no controller, and buys nothing for it', () => {
  const { moves } = disrupt([running('a', 'm.16', [podOf(undefined, 'true')])]);
  expect(moves).toMatchObject([{ evictions: 1, replacements: [] }]);
});

it('does not let safe-to-evict override do-not-disrupt', () => {
  const annotations = { [ANNOTATION.safeToEvict]: 'true', [ANNOTATION.doNotDisrupt]: 'true' };
  expect(fateOf(replicas(1, '1', { metadata: { annotations } }))).toBe('DoNotDisrupt');
});

describe('a volume', () => {
  const at = (key: string, value: string) => ({
    nodeAffinity: {
      required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In' as const, values: [value] }] }] },
    },
  });
  const claim = (metadata = {}): PersistentVolumeClaim => ({
    metadata: { name: 'data', namespace: 'default', ...metadata },
    spec: { volumeName: 'disk' },
  });
  const storage = (spec: PersistentVolume['spec'], claims = [claim()], phase?: string): World => ({
    persistentVolumes: [{ metadata: { name: 'disk' }, spec, status: { phase } }],
    persistentVolumeClaims: claims,
  });
  const local = { local: {}, claimRef: { name: 'data' }, ...at(LABEL.hostname, 'a') };
  const labels = { 'topology.topolvm.io/node': 'a', rack: 'one' };

  it.each<[string, World, string]>([
    ['that is local and bound', storage(local), 'LocalVolume'],
    ["that a CSI driver ties to the node's name", storage(at('topology.topolvm.io/node', 'a')), 'LocalVolume'],
    ['that is local, by another label', storage({ local: {}, ...at('rack', 'one') }), 'LocalVolume'],
    ['whose claim cannot be read', storage(local, [], 'Bound'), 'LocalVolume'],
    ['of another node', storage({ local: {}, ...at(LABEL.hostname, 'b') }), 'Empty'],
    ['in the zone', storage(at(LABEL.zone, 'zone-a')), 'Empty'],
    ['that was released', storage(local, [], 'Released'), 'Empty'],
    ['whose claim is being deleted', storage(local, [claim({ deletionTimestamp: ago(0) })], 'Bound'), 'Empty'],
    ['that is ephemeral', storage(local, [claim(ownedBy('Pod', 'web'))], 'Bound'), 'Empty'],
  ])('%s', (_, world, fate) => {
    expect(fateOf([], { labels }, world)).toBe(fate);
  });

  it('keeps its node from expiry, sleep and repair too', () => {
    const asleep = { provisioners: [pool({ sleep: [{ schedule: '@daily', duration: '24h' }] })] };
    const dead = running('a', 'm.16');
    dead.node.status!.conditions = [{ type: 'Ready', status: 'Unknown', lastTransitionTime: ago(HOUR) }];
    expect(movesOf(disrupt([dead]))).toEqual(['Unhealthy a']);
    expect([
      fateOf([], withDeadline, storage(local)),
      fateOf([], {}, { ...storage(local), ...asleep }),
      codesOf(disrupt([dead], storage(local))).a,
    ]).toEqual(['LocalVolume', 'LocalVolume', 'LocalVolume']);
  });
});

describe('the Eviction API', () => {
  const unready = { status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'False' as const }] } };
  const figures = (currentHealthy: number, desiredHealthy: number, disruptionsAllowed = 0) => ({
    status: { currentHealthy, desiredHealthy, disruptionsAllowed },
  });
  const always = { unhealthyPodEvictionPolicy: 'AlwaysAllow' };
  const edited = (observedGeneration: number) => ({
    ...pdb('web', { status: { disruptionsAllowed: 1, observedGeneration } }),
    metadata: { name: 'web', generation: 2 },
  });

  it.each<[string, object, ReturnType<typeof pdb>[], boolean]>([
    ['an unready pod where none need be healthy, and none is', unready, [pdb('web', figures(0, 0))], false],
    ['the same from a manifest', unready, [pdb('web', { maxUnavailable: 1 })], false],
    ['the same with AlwaysAllow', unready, [pdb('web', { ...figures(0, 0), ...always })], true],
    ['an unready pod where enough are healthy', unready, [pdb('web', figures(2, 2))], true],
    ['an unready pod with a disruption to spare', unready, [pdb('web', figures(1, 0, 1))], true],
    ['an unready pod under two PDBs', unready, [pdb('web', always), pdb('web', { ...always, name: 'too' })], false],
    [
      'a Pending pod under two PDBs',
      { status: { phase: 'Pending' } },
      [pdb('web', {}), pdb('web', { name: 'too' })],
      true,
    ],
    ['a status that is older than the spec', {}, [edited(1)], false],
    ['a status that is current', {}, [edited(2)], true],
  ])('%s', (_, options, podDisruptionBudgets, isEvicted) => {
    const fate = fateOf(replicas(1, '1', { ...options, metadata: marked('true') }), {}, { podDisruptionBudgets });
    expect(fate).toBe(isEvicted ? 'Underutilized' : 'PodDisruptionBudget');
  });
});
