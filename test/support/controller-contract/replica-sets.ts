import { expect } from 'vitest';
import { controllerOf, isDeleting } from '../../../lib/model/objects/meta.ts';
import { START_SECONDS, STOP_SECONDS } from '../../../sandbox/kubelet/pod-times.ts';
import { DELETION_COST } from '../../../sandbox/kubernetes/validation.ts';
import { node } from '../builders.ts';
import { type Cases, QUIET_MS, type World } from './world.ts';

interface Role {
  name: string;
  host?: string;
  phase?: string;
  readySeconds?: number;
  cost?: string;
  restarts?: number;
}

/** In the order in which they go. The four peers became Ready within the same power of two, so their UIDs decide. */
const ROLES: Role[] = [
  { name: 'unassigned', cost: '9' },
  { name: 'pending', host: 'a', phase: 'Pending', cost: '8' },
  { name: 'unknown', host: 'b', phase: 'Unknown', cost: '7' },
  { name: 'restarting', host: 'c', restarts: 5, cost: '6' },
  { name: 'unready', host: 'd', cost: '6' },
  { name: 'cheap', host: 'e', readySeconds: 900_000, cost: '-1' },
  { name: 'crowded', host: 'f', readySeconds: 20_000 },
  { name: 'young', host: 'g', readySeconds: 600 },
  ...[0, 1, 2, 3].map((i) => ({ name: 'peer', host: `h${i}`, readySeconds: 5000 + 100 * i })),
  { name: 'old', host: 'f', readySeconds: 100_000 },
  { name: 'costly', host: 'i', readySeconds: 60, cost: '1' },
];

/** Scales a Deployment down by one, and returns the UID of the pod that went. */
async function scaleDownByOne(world: World, template: ReturnType<World['template']>) {
  const active = async () =>
    (await world.pods('web')).filter((pod) => !isDeleting(pod)).map(({ metadata }) => metadata.uid);
  const before = await active();
  await world.apply({ name: 'web', template, replicas: before.length - 1 });
  return world.eventually(async () => {
    const after = await active();
    expect(after).toHaveLength(before.length - 1);
    return before.find((uid) => !after.includes(uid));
  });
}

export const REPLICA_SET_CASES: Cases = {
  async 'a ReplicaSet scales down by assignment, phase, readiness, cost, crowding, ready time and restarts'(world) {
    const { cluster, clock, namespace } = world;
    const template = world.template('web', {}, { schedulerName: 'nobody' });
    await world.apply({ name: 'web', template, replicas: ROLES.length });
    const pods = await world.untilPods('web', Array(ROLES.length).fill('Pending'));
    for (const host of new Set(ROLES.flatMap(({ host }) => host ?? []))) {
      await cluster.create('Node', node({ name: `${namespace}-${host}` }));
    }
    for (const [i, { host, phase = 'Running', readySeconds, cost, restarts = 0 }] of ROLES.entries()) {
      const { metadata } = pods[i];
      if (cost) await cluster.patch('Pod', metadata, { metadata: { annotations: { [DELETION_COST]: cost } } });
      if (!host) continue;
      await cluster.bind(pods[i], `${namespace}-${host}`);
      const lastTransitionTime = new Date(clock.now() - (readySeconds ?? 0) * 1000).toISOString();
      const conditions = [
        { type: 'Ready', status: readySeconds ? ('True' as const) : ('False' as const), lastTransitionTime },
      ];
      const containerStatuses = [{ name: 'main', restartCount: restarts }];
      await cluster.patchStatus('Pod', metadata, { status: { phase, conditions, containerStatuses } });
    }
    // The last write made a pod Ready, so a controller that has counted it has seen all the others.
    const readyReplicas = ROLES.filter(({ readySeconds }) => readySeconds).length;
    await world.eventually(async () =>
      expect((await world.read('Deployment', 'web')).status).toMatchObject({ readyReplicas }),
    );

    const gone: (string | undefined)[] = [];
    for (const _ of ROLES) gone.push(await scaleDownByOne(world, template));
    const roleOf = (uid?: string) => ROLES[pods.findIndex(({ metadata }) => metadata.uid === uid)].name;
    expect(gone.map(roleOf)).toEqual(ROLES.map(({ name }) => name));
    const peers = gone.filter((uid) => roleOf(uid) === 'peer');
    expect(peers).toEqual(peers.toSorted());
  },

  async 'a ReplicaSet gives up the much younger of two pods that are otherwise alike'(world) {
    const template = world.template('web', {}, { schedulerName: 'nobody' });
    await world.apply({ name: 'web', template, replicas: 1 });
    const [older] = await world.untilPods('web', ['Pending']);
    await world.pass(15_000);
    await world.apply({ name: 'web', template, replicas: 2 });
    await world.untilPods('web', ['Pending', 'Pending']);
    expect(await scaleDownByOne(world, template)).not.toBe(older.metadata.uid);
  },

  async 'a deletion cost must be a plain 32-bit number'({ cluster, namespace, template }) {
    for (const cost of ['+1', '01', '1.5', '2147483648', '']) {
      const metadata = { name: 'costed', namespace, annotations: { [DELETION_COST]: cost } };
      await expect(cluster.create('Pod', { metadata, spec: template('web').spec })).rejects.toMatchObject({
        kind: 'Invalid',
      });
    }
  },

  async 'a ReplicaSet replaces a terminating pod at once, but the pod keeps its room'(world) {
    await world.bootNode();
    const template = world.template('web', { [STOP_SECONDS]: '600' }, { requests: { cpu: '1' } });
    await world.apply({ name: 'web', template, replicas: 1 });
    const [first] = await world.untilPods('web', ['Ready']);
    await world.cluster.evict(first);
    await world.untilPods('web', ['Terminating', 'Pending']);
    await world.pass(QUIET_MS);
    await world.untilPods('web', ['Terminating', 'Pending']);
    await world.finishDeleting(first);
    await world.untilPods('web', ['Ready']);
  },

  async 'a ReplicaSet releases a pod that loses its template hash, and adopts it when the hash is back'(world) {
    await world.bootNode();
    await world.apply({ name: 'web', template: world.template('web', { [START_SECONDS]: 'Infinity' }), replicas: 1 });
    const [first] = await world.untilPods('web', ['Running']);
    await world.makeReady(first);
    const hash = first.metadata.labels?.['pod-template-hash'];
    const set = await world.read('ReplicaSet', `web-${hash}`);
    expect(controllerOf(set)).toMatchObject({ kind: 'Deployment', name: 'web' });
    expect(set.spec.selector).toEqual({ matchLabels: { app: 'web', 'pod-template-hash': hash } });

    const ownerIs = (uid?: string) =>
      world.eventually(async () => expect(controllerOf(await world.read('Pod', first.metadata.name))?.uid).toBe(uid));
    await world.cluster.patch('Pod', first.metadata, { metadata: { labels: { 'pod-template-hash': null } } });
    await ownerIs(undefined);
    await world.untilPods('web', ['Ready', 'Running']);
    await world.cluster.patch('Pod', first.metadata, { metadata: { labels: first.metadata.labels } });
    await ownerIs(set.metadata.uid);
    await world.untilPods('web', ['Ready']);
  },

  async 'a rolling update keeps an old pod until a new one has been Ready for minReadySeconds'(world) {
    await world.bootNode();
    const web = { name: 'web', replicas: 1, minReadySeconds: 5 };
    await world.apply({ ...web, template: world.template('web', { [STOP_SECONDS]: '600' }) });
    await world.eventually(async () =>
      expect((await world.read('Deployment', 'web')).status.availableReplicas).toBe(1),
    );
    await world.apply({ ...web, template: world.template('web', { [START_SECONDS]: 'Infinity' }) });
    const [old, successor] = await world.untilPods('web', ['Ready', 'Running']);
    const readyAt = world.clock.now();
    await world.makeReady(successor);
    const [leaving] = await world.untilPods('web', ['Terminating', 'Ready']);
    expect(leaving.metadata.uid).toBe(old.metadata.uid);
    // Times are stored to the second.
    expect(world.clock.now() - readyAt).toBeGreaterThanOrEqual(4000);
  },

  async 'a Recreate update starts no pod until the old ones are gone'(world) {
    await world.bootNode();
    const web = { name: 'web', replicas: 1, strategy: { type: 'Recreate' as const } };
    await world.apply({ ...web, template: world.template('web', { [STOP_SECONDS]: '600' }) });
    await world.untilPods('web', ['Ready']);
    await world.apply({ ...web, template: world.template('web') });
    await world.pass(QUIET_MS);
    const [old] = await world.untilPods('web', ['Terminating']);
    await world.finishDeleting(old);
    await world.untilPods('web', ['Ready']);
  },
};
