import { describe, expect, it } from 'vitest';
import { ApiError } from '../../lib/adapters/kubernetes/failures.ts';
import { readNodePools } from '../../lib/controllers/shared/node-pools.ts';
import { settingsSchema } from '../../lib/model/api/settings.ts';
import { liveNodePoolSchema } from '../../lib/model/karpenter/node-pool.ts';
import { MINUTE } from '../../lib/model/values/duration.ts';
import { onlyTypes } from '../support/builders.ts';
import { scenario } from '../support/scenario.ts';

const requirements = [onlyTypes('m5.large')];
const headroom = [{ count: 1, requests: { cpu: '1500m' } }];

describe('in a running cluster', { timeout: 30_000 }, () => {
  it('headroom is there before the pod, is refilled after it, and then rests', async () => {
    const world = await scenario();
    await world.addProvisioner({ requirements, headroom });
    await world.until('a node is open', () => world.all('NodeClaim').some(({ status }) => status.phase === 'Open'));
    expect(world.all('Pod')).toEqual([]);

    world.deploy('web', 1);
    await world.untilRunning('web', 1, MINUTE / 4);
    await world.until('the room is refilled', () => world.instances().length === 2, 2 * MINUTE);
    const bought = world.instances().map(({ id }) => id);
    await world.clock.run(15 * MINUTE);
    expect(world.instances().map(({ id }) => id)).toEqual(bought);
  });

  it('missing headroom is told once, on the provisioner', async () => {
    const world = await scenario();
    await world.addProvisioner({ requirements, headroom, limits: { nodes: '0' } });
    await world.clock.run(5 * MINUTE);
    expect(world.events('HeadroomMissing')).toMatchObject([
      { involvedObject: { kind: 'Provisioner' }, message: expect.stringContaining('nodes limit reached') },
    ]);
  });

  it('pods are told of a sleep, and get their node when it ends', async () => {
    const world = await scenario();
    const now = new Date(world.clock.now());
    await world.addProvisioner({ sleep: [{ schedule: `${now.getUTCMinutes()} * * * *`, duration: '10m' }] });
    world.deploy('web', 1);
    await world.clock.run(8 * MINUTE);
    expect(world.instances()).toEqual([]);
    expect(world.events('FailedProvisioning')).toMatchObject([{ message: expect.stringContaining('it sleeps until') }]);
    await world.untilRunning('web', 1, 5 * MINUTE);
  });

  it("coexistence finds no NodePool once Karpenter's CRDs are gone, and guesses at no other failure", async () => {
    const failingWith = (code: number) => ({
      cluster: { list: () => Promise.reject(new ApiError('GET nodepools', { code, message: '' })) },
    });
    await expect(readNodePools(failingWith(404) as never)).resolves.toEqual([]);
    await expect(readNodePools(failingWith(503) as never)).rejects.toThrow('503');
  });

  it("Karpenter's pods move over when its NodePool's limit is set to 0", async () => {
    const world = await scenario();
    const { act, cluster } = world;
    const metadata = { name: 'default' };
    const spec = { template: { spec: { nodeClassRef: metadata } } };
    await act(cluster.create('NodePool', liveNodePoolSchema.parse({ metadata: { name: 'old' }, spec })));
    await act(cluster.create('Settings', settingsSchema.parse({ metadata, spec: { coexistence: 'Karpenter' } })));
    await world.addProvisioner();
    world.deploy('web', 2);
    await world.clock.run(3 * MINUTE);
    expect(world.instances()).toEqual([]);

    await act(cluster.patch('NodePool', { name: 'old' }, { spec: { limits: { cpu: '0' } } }));
    await world.untilRunning('web', 2, 4 * MINUTE);
  });
});
