import { describe, expect, it } from 'vitest';
import { parseInput } from '../../../lib/cli/input/read.ts';
import { keyOf } from '../../../lib/model/objects/meta.ts';
import { manifest, ownedBy, podManifest, read, workload, yamlOf } from './support.ts';

const namesOf = (...objects: object[]) => read(...objects).snapshot.pods.map(({ metadata }) => metadata.name);
const running = (name: string, metadata: object, phase = 'Running') =>
  podManifest(name, { nodeName: 'node-1' }, { metadata, status: { phase } });
const web = workload('Deployment', 'web', { replicas: 3 });

describe('a workload', () => {
  it('stands for replicas that share one spec and know their controller', () => {
    const { pods } = read(workload('Deployment', 'web', { replicas: 2 }, { metadata: { namespace: 'shop' } })).snapshot;
    expect(pods.map(keyOf)).toEqual(['shop/web-0', 'shop/web-1']);
    expect(pods[0]?.spec).toBe(pods[1]?.spec);
    expect(pods[0]?.metadata.labels).toBe(pods[1]?.metadata.labels);
    expect(pods[0]?.metadata.ownerReferences).toMatchObject([{ kind: 'Deployment', name: 'web', controller: true }]);
  });

  const set = workload('ReplicaSet', 'web-5d', { replicas: 3 }, { metadata: ownedBy('Deployment', 'web') });
  const ofSet = ownedBy('ReplicaSet', 'web-5d');
  const labels = { app: 'web' };

  it.each<[string, object[], string[]]>([
    ['a dump of all three levels', [web, set, running('x', ofSet)], ['x', 'web-0', 'web-1']],
    ['a dump without the ReplicaSet', [web, running('x', ofSet)], ['x', 'web-0', 'web-1']],
    ['a dump without the Deployment', [set, running('x', ofSet)], ['x', 'web-5d-0', 'web-5d-1']],
    ['a finished pod', [web, running('x', ofSet, 'Failed')], ['web-0', 'web-1', 'web-2']],
    [
      'a pod on its way out',
      [web, running('x', { ...ofSet, deletionTimestamp: '2026-01-01T00:00:00Z' })],
      ['x', 'web-0', 'web-1', 'web-2'],
    ],
    ['a replica written by hand', [web, running('web-1', { labels })], ['web-1', 'web-0', 'web-2']],
    ['a stranger with the same labels', [web, running('x', { labels })], ['x', 'web-0', 'web-1', 'web-2']],
    ['a stranger with a name it wants', [web, running('web-0', {})], ['web-0', 'web-1', 'web-2', 'web-3']],
    ['a pod of another namespace', [web, running('x', { ...ofSet, namespace: 'b' })], ['x', 'web-0', 'web-1', 'web-2']],
    ['itself, given twice', [web, web], ['web-0', 'web-1', 'web-2']],
  ])('counts each replica once beside %s', (_, objects, expected) => {
    expect(namesOf(...objects)).toEqual(expected);
  });

  it('replaces an earlier one of its name, and says so', () => {
    const { snapshot, warnings } = read(web, workload('Deployment', 'web'));
    expect(snapshot.pods).toHaveLength(1);
    expect(warnings[0]).toMatch(/^input:\d+: Deployment web: replaces the one at input:1$/);
  });

  it.each<[object, object, number]>([
    [{}, {}, 1],
    [{ parallelism: 5 }, {}, 5],
    [{ parallelism: 5, completions: 3 }, {}, 3],
    [{ parallelism: 5, completions: 9 }, { succeeded: 7 }, 2],
    [{ parallelism: 5 }, { succeeded: 1 }, 0],
    [{ parallelism: 5, suspend: true }, {}, 0],
    [{ completions: 9 }, { conditions: [{ type: 'Failed', status: 'True' }] }, 0],
  ])('that is a Job with %j and status %j wants %i pods', (spec, status, count) => {
    expect(namesOf(workload('Job', 'batch', spec, { status }))).toHaveLength(count);
  });

  it('that is a StatefulSet fills the gaps in its ordinals, with the claims that exist', () => {
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: { storageClassName: 'fast' } }];
    const { pods, persistentVolumeClaims } = read(
      workload('StatefulSet', 'db', { replicas: 3, ordinals: { start: 1 }, volumeClaimTemplates }),
      running('db-2', ownedBy('StatefulSet', 'db')),
      manifest('v1', 'PersistentVolumeClaim', 'data-db-1', { spec: { volumeName: 'pv-1' } }),
    ).snapshot;
    expect(pods.map(({ spec }) => spec.volumes?.[0]?.persistentVolumeClaim?.claimName)).toEqual([
      undefined,
      'data-db-1',
      'data-db-3',
    ]);
    expect(persistentVolumeClaims.map(({ spec }) => spec)).toEqual([
      { volumeName: 'pv-1' },
      { storageClassName: 'fast' },
    ]);
  });
});

describe('--replicas', () => {
  const text = yamlOf(
    web,
    workload('Job', 'web', {}, { metadata: { namespace: 'jobs' } }),
    workload('Deployment', 'api'),
  );
  const countWith = (replicas: Record<string, number>) => parseInput(text, { replicas }).snapshot.pods.length;

  it('names a workload with or without its namespace', () => {
    expect(countWith({ api: 10, 'default/web': 0, 'jobs/Job/web': 2 })).toBe(12);
  });

  it('refuses a name that fits none or several', () => {
    expect(() => countWith({ apo: 1 })).toThrow('did you mean api?');
    expect(() => countWith({ web: 1 })).toThrow('could be default/Deployment/web or jobs/Job/web');
  });
});

describe('other objects', () => {
  it('come out of a typed list, whose items have no kind', () => {
    const { metadata, spec } = podManifest('a') as { metadata: object; spec?: object };
    expect(namesOf({ apiVersion: 'v1', kind: 'PodList', items: [{ metadata, spec }] })).toEqual(['a']);
  });

  it.each(['LIST', 'List ', 'list'])('come out of a list whose kind is spelt %j', (kind) => {
    expect(namesOf({ apiVersion: 'v1', kind, items: [podManifest('a')] })).toEqual(['a']);
  });

  it('get a name from generateName', () => {
    const pod = { ...podManifest(''), metadata: { generateName: 'run-' } };
    expect(namesOf(pod, pod)).toEqual(['run-1', 'run-2']);
  });

  it('are skipped, with a word only if they would start pods', () => {
    const { snapshot, warnings } = read(
      manifest('v1', 'Service', 'web'),
      manifest('v1', 'ConfigMap', 'other', { data: 7 }),
      { ...workload('Job', 'train'), apiVersion: 'batch.volcano.sh/v1alpha1' },
    );
    expect(snapshot.pods).toEqual([]);
    expect(warnings).toEqual([
      expect.stringContaining('Job (batch.volcano.sh/v1alpha1)'),
      expect.stringContaining('no provisioner'),
    ]);
  });
});
