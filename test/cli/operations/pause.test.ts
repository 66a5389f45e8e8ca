import { describe, expect, it } from 'vitest';
import { type PauseChange, pausedAfter, readPauses, setPaused } from '../../../lib/cli/operations/pause.ts';
import { MINUTE } from '../../../lib/model/values/duration.ts';
import { ANNOTATION, TAG } from '../../../lib/model/values/names.ts';
import { launchForeign } from '../../support/account-events.ts';
import { type AdminScenario, adminScenario } from './support.ts';

const change = (world: AdminScenario, request: PauseChange) => world.act(setPaused(world.cluster, request));
const SCOPES = [{ scope: 'the cluster' }, { scope: 'a provisioner', provisioner: 'default' }];

describe('the stop switch', () => {
  it.each([
    [[], 'pause', undefined, ['launch', 'disruption']],
    [[], 'pause', 'launch', ['launch']],
    [['disruption'], 'pause', 'launch', ['launch', 'disruption']],
    [['launch', 'disruption'], 'resume', 'launch', ['disruption']],
    [['launch'], 'resume', 'disruption', ['launch']],
    [['launch', 'disruption'], 'resume', undefined, []],
  ] as const)('%j, after %s of %s, is %j', (before, to, only, after) => {
    expect(pausedAfter(before, { to, only })).toEqual(after);
  });

  it('writes the annotation alone, and only if it changes', async () => {
    const world = await adminScenario();
    const before = await world.addProvisioner({ metadata: { annotations: { team: 'a' } } });
    expect(await change(world, { to: 'resume' })).toBe(false);
    expect(world.all('Settings')).toEqual([]);

    expect(await change(world, { to: 'pause', provisioner: 'default' })).toBe(true);
    expect(await change(world, { to: 'pause', provisioner: 'default' })).toBe(false);
    expect(world.all('Provisioner')[0]!.metadata.annotations).toEqual({ team: 'a', [ANNOTATION.paused]: 'all' });
    expect(world.all('Provisioner')[0]!.spec).toEqual(before.spec);

    await change(world, { to: 'pause', only: 'launch' });
    await change(world, { to: 'resume', provisioner: 'default' });
    expect(await readPauses(world.cluster)).toEqual([{ activities: ['launch'] }]);
    await expect(change(world, { to: 'pause', provisioner: 'gpu' })).rejects.toThrow(
      'no provisioner "gpu". The cluster has default.',
    );
  });
});

describe.each(SCOPES)('a pause of $scope', ({ provisioner }) => {
  it('holds back a launch that is already committed, until it is lifted', async () => {
    let isFirst = true;
    const world: AdminScenario = await adminScenario({
      intercept: (context) => ({
        ...context,
        cloud: {
          ...context.cloud,
          // The plan is made by now, and nothing is bought yet.
          async prepareLaunch(intent) {
            if (isFirst) await setPaused(world.cluster, { to: 'pause', provisioner, only: 'launch' });
            isFirst = false;
            return context.cloud.prepareLaunch(intent);
          },
        },
      }),
    });
    await world.addProvisioner();
    world.deploy('web', 1);
    await world.clock.run(2 * MINUTE);
    expect(world.all('NodeClaim').map(({ status }) => status.phase)).toEqual(['Committed']);
    expect(world.instances()).toEqual([]);

    await change(world, { to: 'resume', provisioner });
    await world.untilRunning('web', 1);
  });

  it('stops evictions, terminations, consolidation and reaping, but no launch', async () => {
    const world = await adminScenario();
    await world.running(3);
    await change(world, { to: 'pause', provisioner, only: 'disruption' });
    world.workloads.scale({ name: 'web' }, 1);
    await world.until('one pod is left', () => world.podsOf('web').length === 1);
    const [survivor] = world.podsOf('web');
    const busy = world.all('NodeClaim').find(({ status }) => status.nodeName === survivor!.spec.nodeName)!;
    const [empty] = world.all('NodeClaim').filter((claim) => claim.metadata.name !== busy.metadata.name);
    for (const { metadata } of [busy, empty!]) await world.act(world.cluster.delete('NodeClaim', metadata));
    launchForeign(world.account, { tags: { ...world.instances()[0]!.tags, [TAG.claim]: 'lost' } });
    const held = world.instances().map(({ id }) => id);

    await world.clock.run(6 * MINUTE);
    expect(world.podsOf('web').map(({ metadata }) => metadata.uid)).toEqual([survivor!.metadata.uid]);
    expect(world.instances().map(({ id }) => id)).toEqual(expect.arrayContaining(held));
    world.deploy('big', 1, { requests: { cpu: '3' } });
    await world.untilRunning('big', 1);

    await change(world, { to: 'resume', provisioner });
    await world.until('the three are gone', () => world.instances().filter(({ id }) => held.includes(id)).length <= 1);
  });
});
