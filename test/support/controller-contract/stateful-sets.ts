import { expect } from 'vitest';
import { START_SECONDS, STOP_SECONDS } from '../../../sandbox/kubelet/pod-times.ts';
import { type Cases, QUIET_MS, stateOf, type World } from './world.ts';

const BY_HAND = { [START_SECONDS]: 'Infinity', [STOP_SECONDS]: '600' };

/** Waits for these pods by name, and checks that the controller then does no more. */
async function restsAt(world: World, states: Record<string, string>) {
  const check = async () => {
    const pods = await world.pods('db');
    expect(Object.fromEntries(pods.map((pod) => [pod.metadata.name, stateOf(pod)]))).toEqual(states);
    return pods;
  };
  await world.eventually(check);
  await world.pass(QUIET_MS);
  return check();
}

export const STATEFUL_SET_CASES: Cases = {
  async 'an OrderedReady StatefulSet starts from the lowest ordinal and stops from the highest, one at a time'(world) {
    await world.bootNode();
    const db = { kind: 'StatefulSet' as const, name: 'db', template: world.template('db', BY_HAND) };
    await world.apply({ ...db, replicas: 2 });
    await world.makeReady((await restsAt(world, { 'db-0': 'Running' }))[0]);
    await world.makeReady((await restsAt(world, { 'db-0': 'Ready', 'db-1': 'Running' }))[1]);
    await world.apply({ ...db, replicas: 0 });
    await world.finishDeleting((await restsAt(world, { 'db-0': 'Ready', 'db-1': 'Terminating' }))[1]);
    await restsAt(world, { 'db-0': 'Terminating' });
  },

  async 'a Parallel StatefulSet waits for no other pod, but a successor waits until its namesake is gone'(world) {
    await world.bootNode();
    const template = world.template('db', BY_HAND);
    const db = {
      kind: 'StatefulSet',
      name: 'db',
      template,
      podManagementPolicy: 'Parallel',
      ordinals: { start: 4 },
    } as const;
    await world.apply({ ...db, replicas: 3 });
    const [first] = await restsAt(world, { 'db-4': 'Running', 'db-5': 'Running', 'db-6': 'Running' });
    await world.cluster.evict(first);
    await world.apply({ ...db, replicas: 1 });
    await restsAt(world, { 'db-4': 'Terminating', 'db-5': 'Terminating', 'db-6': 'Terminating' });
    await world.finishDeleting(first);
    const [successor] = await restsAt(world, { 'db-4': 'Running', 'db-5': 'Terminating', 'db-6': 'Terminating' });
    expect(successor.metadata.uid).not.toBe(first.metadata.uid);
  },

  async 'a StatefulSet takes a new template from the highest ordinal down'(world) {
    await world.bootNode();
    const db = { kind: 'StatefulSet' as const, name: 'db', replicas: 2 };
    await world.apply({ ...db, template: world.template('db') });
    await world.untilPods('db', ['Ready', 'Ready']);
    await world.apply({ ...db, template: world.template('db', BY_HAND) });
    await world.makeReady((await restsAt(world, { 'db-0': 'Ready', 'db-1': 'Running' }))[1]);
    await restsAt(world, { 'db-0': 'Running', 'db-1': 'Ready' });
  },

  async 'a StatefulSet makes a claim for each pod, which outlives the pod'(world) {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec }];
    const db = { kind: 'StatefulSet' as const, name: 'db', template: world.template('db'), volumeClaimTemplates };
    await world.apply({ ...db, replicas: 1 });
    const [pod] = await world.untilPods('db', ['Pending']);
    expect(pod.spec.volumes).toContainEqual({ name: 'data', persistentVolumeClaim: { claimName: 'data-db-0' } });
    await world.apply({ ...db, replicas: 0 });
    await restsAt(world, {});
    const { items } = await world.cluster.list('PersistentVolumeClaim', { namespace: world.namespace });
    expect(items).toMatchObject([{ metadata: { name: 'data-db-0', labels: { app: 'db' } } }]);
  },
};
