import { describe, expect, it, vi } from 'vitest';
import type { Change, Cluster } from '../../lib/controllers/ports/cluster.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import type { PodDisruptionBudget } from '../../lib/model/objects/workloads.ts';
import { nextName, node, type PodOptions, pod, provisioner } from './builders.ts';

const OTHER_UID = '11111111-2222-4333-8444-555555555555';
const FINALIZER = 'example.com/hold';

const soon = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 30_000, interval: 20 });
const failsAs = (kind: string, request: Promise<unknown>) => expect(request).rejects.toMatchObject({ kind });
const namesOf = ({ items }: { items: { metadata: { name: string } }[] }) => items.map(({ metadata }) => metadata.name);

/** A pod that a real API server accepts. */
export function runnable(options: PodOptions = {}): Pod {
  const { metadata, spec, status } = pod(options);
  return { metadata, spec: { ...spec, containers: spec.containers.map((it) => ({ ...it, image: 'pause' })) }, status };
}

/** What every `Cluster` does. It needs Dovetail's CRDs and a disruption controller, and no kubelet. */
export function clusterContract(getCluster: () => Cluster) {
  const configMap = (metadata = {}) => ({
    metadata: { name: nextName('map'), namespace: 'default', ...metadata },
    data: { kept: '1', dropped: '2' },
  });
  const newProvisioner = () => provisioner({ name: nextName('provisioner') });
  const lease = () => ({ metadata: { name: nextName('lease'), namespace: 'default' }, spec: {} });
  const gated = (options: PodOptions = {}) => runnable({ schedulerName: 'nobody', ...options });
  const boundPod = async (options: PodOptions = {}) => {
    const { metadata } = await getCluster().create('Node', node());
    return getCluster().create('Pod', runnable({ nodeName: metadata.name, ...options }));
  };
  const runningPod = async (labels: Record<string, string>, ready: 'True' | 'False' = 'True') => {
    const { metadata } = await boundPod({ labels });
    const status = { phase: 'Running', conditions: [{ type: 'Ready', status: ready }] };
    return getCluster().patchStatus('Pod', metadata, { status });
  };
  const budget = async (labels: Record<string, string>, spec: PodDisruptionBudget['spec'], status: object) => {
    const metadata = { name: nextName('budget'), namespace: 'default' };
    await getCluster().create('PodDisruptionBudget', {
      metadata,
      spec: { selector: { matchLabels: labels }, ...spec },
    });
    await soon(async () => expect(await getCluster().get('PodDisruptionBudget', metadata)).toMatchObject({ status }));
    return metadata.name;
  };

  describe('create', () => {
    it('stamps an object, and refuses its name a second time', async () => {
      const cluster = getCluster();
      const given = configMap();
      const stored = await cluster.create('ConfigMap', given);
      expect(stored).toMatchObject(given);
      expect(stored.metadata.uid).toHaveLength(36);
      expect(stored.metadata.creationTimestamp).toMatch(/T\d\d:\d\d:\d\dZ$/);
      expect(await cluster.get('ConfigMap', given.metadata)).toEqual(stored);
      await failsAs('AlreadyExists', cluster.create('ConfigMap', given));
    });

    it("drops the status of Dovetail's kinds and of pods", async () => {
      const cluster = getCluster();
      expect(
        (await cluster.create('Provisioner', { ...newProvisioner(), status: { nodes: 3 } })).status,
      ).toBeUndefined();
      expect((await cluster.create('Pod', gated({ status: { phase: 'Running' } }))).status?.phase).toBe('Pending');
    });

    it("keeps a Node's status, and taints it as not ready", async () => {
      const { spec, status } = await getCluster().create('Node', node());
      expect(status?.allocatable?.cpu).toBe('4');
      expect(spec.taints).toEqual([{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }]);
    });

    it.each([
      ['Invalid', 'a bad name', configMap({ name: 'Not_A_Name' })],
      ['Invalid', 'a bad label', configMap({ labels: { team: 'two words' } })],
      ['Invalid', 'more than 1 MiB', { ...configMap(), data: { big: 'x'.repeat(2 ** 20 + 1) } }],
      ['NotFound', 'a missing namespace', configMap({ namespace: 'missing' })],
    ])('fails as %s for %s', (kind, _, object) => failsAs(kind, getCluster().create('ConfigMap', object)));

    it('takes an Event about a Node only in the default namespace', async () => {
      const event = (namespace: string) => ({
        metadata: { name: nextName('event'), namespace },
        involvedObject: { kind: 'Node', name: 'some-node' },
      });
      await getCluster().create('Event', event('default'));
      await failsAs('Invalid', getCluster().create('Event', event('kube-system')));
    });

    it("gives a Lease's time six digits", async () => {
      const cluster = getCluster();
      const stored = await cluster.create('Lease', { ...lease(), spec: { renewTime: '2026-01-01T00:00:00.120Z' } });
      expect(stored.spec.renewTime).toBe('2026-01-01T00:00:00.120000Z');
      const renewed = await cluster.patch('Lease', stored.metadata, { spec: { renewTime: '2026-01-01T00:00:01Z' } });
      expect(renewed.spec.renewTime).toBe('2026-01-01T00:00:01.000000Z');
    });
  });

  describe('patch', () => {
    it('merges, and makes no new version of what it leaves as it is', async () => {
      const cluster = getCluster();
      const { metadata } = await cluster.create('ConfigMap', configMap());
      const changed = await cluster.patch('ConfigMap', metadata, { data: { dropped: null, added: '3' } });
      expect(changed.data).toEqual({ kept: '1', added: '3' });
      expect(changed.metadata.resourceVersion).not.toBe(metadata.resourceVersion);
      expect(await cluster.patch('ConfigMap', metadata, { data: { added: '3' } })).toEqual(changed);
    });

    it('keeps spec and status apart, and counts generations of the spec', async () => {
      const cluster = getCluster();
      const { metadata } = await cluster.create('Provisioner', newProvisioner());
      expect(
        await cluster.patchStatus('Provisioner', metadata, { spec: { weight: 9 }, status: { nodes: 1 } }),
      ).toMatchObject({ metadata: { generation: 1 }, spec: { weight: 0 }, status: { nodes: 1 } });
      expect(await cluster.patch('Provisioner', metadata, { spec: { weight: 5 }, status: { nodes: 2 } })).toMatchObject(
        { metadata: { generation: 2 }, spec: { weight: 5 }, status: { nodes: 1 } },
      );
    });

    it.each([
      ['ConfigMap', 'patch', configMap, { data: { kept: '9' } }],
      ['Lease', 'patch', lease, { spec: { holderIdentity: 'me' } }],
      ['Node', 'patch', node, { spec: { unschedulable: true } }],
      ['Node', 'patchStatus', node, { status: { capacity: { cpu: '9' } } }],
      ['Pod', 'patch', gated, { metadata: { labels: { changed: 'yes' } } }],
      ['Pod', 'patchStatus', gated, { status: { nominatedNodeName: 'there' } }],
      ['Provisioner', 'patch', newProvisioner, { spec: { weight: 1 } }],
      ['Provisioner', 'patchStatus', newProvisioner, { status: { nodes: 1 } }],
    ] as const)('checks preconditions on a %s in %s', async (kind, method, build, change) => {
      const cluster = getCluster();
      const given = build();
      const { metadata } = await cluster.create(kind, given);
      const patch = (preconditions: object) =>
        cluster[method](kind, metadata, { ...change, metadata: { ...change.metadata, ...preconditions } });
      await failsAs('Conflict', patch({ uid: OTHER_UID }));
      expect(await patch({ uid: metadata.uid })).toMatchObject(change);
      await failsAs('Conflict', patch({ resourceVersion: metadata.resourceVersion }));
      await cluster.delete(kind, metadata);
      expect(await cluster.get(kind, metadata)).toBeUndefined();
      await failsAs('NotFound', patch({ uid: metadata.uid }));
      await cluster.create(kind, given);
      await failsAs('Conflict', patch({ uid: metadata.uid }));
      await failsAs('Conflict', patch({ uid: metadata.uid, resourceVersion: metadata.resourceVersion }));
    });

    it('leaves out what has become empty', async () => {
      const { metadata } = await getCluster().create('Node', node({ unschedulable: true }));
      expect((await getCluster().patch('Node', metadata, { spec: { taints: [], unschedulable: false } })).spec).toEqual(
        {},
      );
    });

    it("refuses a new providerID, a repeated taint and a change to a pod's spec", async () => {
      const cluster = getCluster();
      const { metadata } = await cluster.create('Node', node({ providerID: 'aws:///a/i-1' }));
      const taint = { key: 'twice', effect: 'NoSchedule' } as const;
      await failsAs('Invalid', cluster.patch('Node', metadata, { spec: { providerID: 'aws:///a/i-2' } }));
      await failsAs('Invalid', cluster.patch('Node', metadata, { spec: { taints: [taint, taint] } }));
      const waiting = await cluster.create('Pod', gated());
      await failsAs('Invalid', cluster.patch('Pod', waiting.metadata, { spec: { nodeName: metadata.name } }));
    });
  });

  describe('delete', () => {
    it('checks preconditions, and succeeds on what is gone', async () => {
      const cluster = getCluster();
      const { metadata } = await cluster.create('Provisioner', newProvisioner());
      await failsAs('Conflict', cluster.delete('Provisioner', metadata, { preconditions: { uid: OTHER_UID } }));
      const current = await cluster.patch('Provisioner', metadata, { spec: { weight: 1 } });
      await failsAs('Conflict', cluster.delete('Provisioner', metadata, { preconditions: metadata }));
      await cluster.delete('Provisioner', metadata, { preconditions: current.metadata });
      await cluster.delete('Provisioner', metadata);
      expect(await cluster.get('Provisioner', metadata)).toBeUndefined();
    });

    it.each([
      ['Node', node],
      ['Provisioner', newProvisioner],
    ] as const)("waits for a %s's finalizers, and allows no new one", async (kind, build) => {
      const cluster = getCluster();
      const { metadata } = await cluster.create(kind, build());
      const setFinalizers = (...finalizers: string[]) => cluster.patch(kind, metadata, { metadata: { finalizers } });
      await setFinalizers(FINALIZER);
      await cluster.delete(kind, metadata);
      expect((await cluster.get(kind, metadata))?.metadata.deletionTimestamp).toBeDefined();
      await failsAs('Invalid', setFinalizers(FINALIZER, 'example.com/late'));
      await setFinalizers();
      expect(await cluster.get(kind, metadata)).toBeUndefined();
    });

    it('leaves a bound pod to its kubelet, and only ever shortens its grace period', async () => {
      const cluster = getCluster();
      const { metadata } = await boundPod({ terminationGracePeriodSeconds: 600 });
      const deadlineAfter = async (gracePeriodSeconds?: number) => {
        await cluster.delete('Pod', metadata, { gracePeriodSeconds });
        return Date.parse((await cluster.get('Pod', metadata))!.metadata.deletionTimestamp!);
      };
      const first = await deadlineAfter();
      expect(await deadlineAfter(900)).toBe(first);
      expect(await deadlineAfter(500)).toBe(first - 100_000);
      await cluster.delete('Pod', metadata, { gracePeriodSeconds: 0 });
      expect(await cluster.get('Pod', metadata)).toBeUndefined();
    });
  });

  describe('list and follow', () => {
    it('selects by namespace, label and field, in the order of names', async () => {
      const cluster = getCluster();
      const [group, host] = [nextName('group'), (await cluster.create('Node', node())).metadata.name];
      await cluster.create('Pod', gated({ name: 'select-b', labels: { group, tier: 'web' }, nodeName: host }));
      await cluster.create('Pod', gated({ name: 'select-a', labels: { group } }));
      const found = async (labels: string, query = {}) =>
        namesOf(await cluster.list('Pod', { labelSelector: `group=${group}${labels}`, ...query }));
      expect(await found('')).toEqual(['select-a', 'select-b']);
      expect(await found(',tier')).toEqual(['select-b']);
      expect(await found(',tier!=web')).toEqual(['select-a']);
      expect(await found('', { fieldSelector: 'spec.nodeName=' })).toEqual(['select-a']);
      expect(await found('', { fieldSelector: `spec.nodeName=${host},status.phase!=Failed` })).toEqual(['select-b']);
      expect(await found('', { namespace: 'kube-system' })).toEqual([]);
      await failsAs('Invalid', cluster.list('Node', { fieldSelector: 'spec.providerID=x' }));
    });

    it('follows objects into and out of a query', async () => {
      const cluster = getCluster();
      const labels = { group: nextName('group') };
      const first = await cluster.create('ConfigMap', configMap({ labels }));
      const changes: Change<typeof first>[] = [];
      const live = await cluster.follow('ConfigMap', { labelSelector: `group=${labels.group}` }, (it) =>
        changes.push(it),
      );
      expect(live.current().items).toEqual([first]);

      const second = await cluster.create('ConfigMap', configMap({ labels }));
      await cluster.patch('ConfigMap', first.metadata, { metadata: { labels: null } });
      await soon(() => expect(live.current().items).toEqual([second]));
      await cluster.delete('ConfigMap', second.metadata);
      await soon(() => expect(live.current().items).toEqual([]));
      live.close();
      expect(changes).toMatchObject([
        { type: 'Stored', object: second },
        { type: 'Removed', object: { metadata: { uid: first.metadata.uid } } },
        { type: 'Removed', object: { metadata: { uid: second.metadata.uid } } },
      ]);
    });
  });

  describe('bind', () => {
    it('binds once, and only the pod that was meant', async () => {
      const cluster = getCluster();
      const host = (await cluster.create('Node', node())).metadata.name;
      const waiting = await cluster.create('Pod', gated());
      await failsAs('Conflict', cluster.bind({ ...waiting, metadata: { ...waiting.metadata, uid: OTHER_UID } }, host));
      await cluster.bind(waiting, host);
      expect(await cluster.get('Pod', waiting.metadata)).toMatchObject({
        spec: { nodeName: host },
        status: { conditions: [{ type: 'PodScheduled', status: 'True' }] },
      });
      await failsAs('Conflict', cluster.bind(waiting, 'elsewhere'));
      await failsAs('NotFound', cluster.bind(gated(), host));
    });
  });

  describe('evict', () => {
    const app = () => ({ app: nextName('app') });

    it('starts a graceful deletion, and spares a namesake', async () => {
      const cluster = getCluster();
      const running = await runningPod(app());
      const namesake = { ...running, metadata: { ...running.metadata, uid: OTHER_UID } };
      expect(await cluster.evict(namesake)).toEqual({ outcome: 'Gone' });
      expect(await cluster.evict(gated())).toEqual({ outcome: 'Gone' });
      expect((await cluster.get('Pod', running.metadata))?.metadata.deletionTimestamp).toBeUndefined();
      expect(await cluster.evict(running)).toEqual({ outcome: 'Evicted' });
      expect((await cluster.get('Pod', running.metadata))?.metadata.deletionTimestamp).toBeDefined();
    });

    it('spends a budget and then refuses, naming it', async () => {
      const labels = app();
      const [first, second] = [await runningPod(labels), await runningPod(labels)];
      const name = await budget(labels, { minAvailable: 1 }, { disruptionsAllowed: 1 });
      expect(await getCluster().evict(first)).toEqual({ outcome: 'Evicted' });
      expect(await getCluster().evict(second)).toEqual({ outcome: 'Refused', message: expect.stringContaining(name) });
    });

    it('answers a dry run as it would the eviction, and changes nothing', async () => {
      const [spared, needed] = [app(), app()];
      const [first, second] = [await runningPod(spared), await runningPod(needed)];
      await budget(spared, { minAvailable: 0 }, { disruptionsAllowed: 1 });
      await budget(needed, { minAvailable: 1 }, { disruptionsAllowed: 0 });
      for (const _ of [1, 2]) expect(await getCluster().dryRunEviction(first)).toEqual({ outcome: 'Evicted' });
      expect((await getCluster().get('Pod', first.metadata))?.metadata.deletionTimestamp).toBeUndefined();
      expect(await getCluster().dryRunEviction(second)).toMatchObject({ outcome: 'Refused' });
    });

    it('lets a Pending pod past a budget, and an unready one while the budget is met', async () => {
      const labels = app();
      const [pending, unready] = [await boundPod({ labels }), await runningPod(labels, 'False')];
      await runningPod(labels);
      await budget(labels, { minAvailable: 1 }, { disruptionsAllowed: 0, currentHealthy: 1 });
      expect(await getCluster().evict(pending)).toEqual({ outcome: 'Evicted' });
      expect(await getCluster().evict(unready)).toEqual({ outcome: 'Evicted' });
    });

    it('refuses a pod under two budgets, however generous', async () => {
      const labels = app();
      const running = await runningPod(labels);
      for (const _ of [1, 2]) await budget(labels, { minAvailable: 0 }, { disruptionsAllowed: 1 });
      const message = expect.stringContaining('more than one PodDisruptionBudget');
      expect(await getCluster().evict(running)).toEqual({ outcome: 'Refused', message });
    });
  });
}
