import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../lib/model/values/duration.ts';
import { TAG } from '../../lib/model/values/names.ts';
import type { SimulationOptions } from '../../sandbox/simulation.ts';
import { launchForeign } from '../support/account-events.ts';
import { type Scenario, scenario } from '../support/scenario.ts';

const NEVER_BOOTS = { behaviour: () => ({ bootMs: Number.POSITIVE_INFINITY }) };

async function oneInstance(options?: Partial<SimulationOptions>) {
  const world = await scenario(options);
  await world.addProvisioner({ disruption: { consolidateAfter: 'Never' } });
  world.deploy('web', 1);
  await world.until('a launch is recorded', () => world.all('NodeClaim').some(({ status }) => status.instance));
  return { ...world, instance: world.instances()[0] };
}

/** As a user in a hurry would: the finalizer first, then the object. */
async function forceAwayClaim({ all, act, cluster }: Scenario) {
  const [{ metadata }] = all('NodeClaim');
  await act(cluster.patch('NodeClaim', metadata, { metadata: { finalizers: null } }));
  await act(cluster.delete('NodeClaim', metadata));
}

function fail({ account }: Scenario, failing: string) {
  return account.intercept(({ action }, proceed) =>
    action === failing ? Promise.reject(new Error('socket hang up')) : proceed(),
  );
}

test('with no webhook, pods get nodes and a deleted provisioner takes them away', async () => {
  const world = await oneInstance({ webhook: false });
  await world.untilRunning('web', 1, 3 * MINUTE);
  await world.act(world.cluster.delete('Provisioner', { name: 'default' }));
  await world.untilNothingIsLeft(3 * MINUTE);
  expect(world.recording.complaints()).toEqual([]);
});

describe('an instance that has lost its claim', () => {
  test('is marked, and terminated only when seen again later', async () => {
    const world = await oneInstance(NEVER_BOOTS);
    world.deploy('web', 0);
    await forceAwayClaim(world);
    await world.until('it is marked', () => TAG.orphanedAt in world.instance.tags, 2 * MINUTE);
    await world.clock.run(MINUTE);
    expect(world.instance.state).toBe('running');
    await world.untilNothingIsLeft(2 * MINUTE);
  });

  test('is adopted if it has a Node, and can then be removed as usual', async () => {
    const world = await oneInstance();
    await world.untilRunning('web', 1);
    await forceAwayClaim(world);
    await world.clock.run(5 * MINUTE);
    expect(world.instances()).toEqual([world.instance]);
    expect(world.all('NodeClaim')).toMatchObject([{ status: { phase: 'Open', instance: { id: world.instance.id } } }]);
    await world.act(world.cluster.delete('Provisioner', { name: 'default' }));
    await world.untilNothingIsLeft();
  });
});

test('instances of other clusters, and of nobody, are left alone', async () => {
  const world = await oneInstance();
  const others = [
    launchForeign(world.account),
    launchForeign(world.account, { tags: { ...world.instance.tags, [TAG.cluster]: 'another' } }),
    launchForeign(world.account, {
      tags: { 'kubernetes.io/cluster/demo': 'owned', 'karpenter.sh/nodepool': 'default' },
    }),
  ];
  const tagsBefore = structuredClone(others.map(({ tags }) => tags));
  await world.clock.run(15 * MINUTE);
  expect(others.map(({ state }) => state)).toEqual(['running', 'running', 'running']);
  expect(others.map(({ tags }) => tags)).toEqual(tagsBefore);
});

test.each(['DescribeInstances', 'DescribeCluster'])('%s failing for half an hour removes nothing', async (action) => {
  const world = await oneInstance();
  await world.untilRunning('web', 1);
  const before = world.all('Node').map(({ metadata }) => metadata.uid);
  fail(world, action);
  await world.clock.run(HOUR / 2);
  expect(world.instance.state).toBe('running');
  expect(world.all('Node').map(({ metadata }) => metadata.uid)).toEqual(before);
});

describe('when the cluster is', () => {
  test.each([
    ['deleted', false],
    ['deleted and created again', true],
  ])('%s, its instances go after ten minutes and no sooner', async (_, isRecreated) => {
    const world = await oneInstance();
    await world.untilRunning('web', 1);
    world.deploy('web', 0);
    world.account.clusters.delete('demo');
    if (isRecreated) world.account.clusters.create('demo');
    await world.clock.run(10 * MINUTE);
    expect(world.instance.state).toBe('running');
    await world.until('the instance is gone', () => world.instances().length === 0, 2 * MINUTE);
    await world.until('its template is gone', () => world.account.launchTemplates.all().length === 0, 3 * MINUTE);
  });
});
