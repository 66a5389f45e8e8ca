import { describe, expect, test } from 'vitest';
import { conditionOf } from '../../../lib/model/objects/meta.ts';
import { MINUTE } from '../../../lib/model/values/duration.ts';
import { fleet, withProvisioner } from './support.ts';

/** The simulation starts at 10:00 in Berlin. */
const sleep = [{ schedule: '10 10 * * *', duration: '30m', timeZone: 'Europe/Berlin' }];
const WAKES_AT = Date.UTC(2027, 0, 4, 9, 40);

describe('a provisioner that sleeps', () => {
  test('drains to zero whatever its budget, and its pods get nodes again with no event to ask for them', async () => {
    const world = await fleet(3, { sleep, disruption: { budgets: [{ nodes: '0' }] } }, { webhook: false });
    await world.untilNothingIsLeft(12 * MINUTE);
    await world.clock.run(WAKES_AT - world.clock.now() - 1);
    expect(world.launches()).toBe(3);
    expect(conditionOf(world.all('Provisioner')[0], 'Asleep')).toMatchObject({
      status: 'True',
      message: expect.stringContaining('09:40'),
    });
    expect(world.events('FailedProvisioning').at(-1)?.message).toContain('10:40');

    await world.untilRunning('web', 3, 3 * MINUTE);
    expect(world.launches()).toBe(6);
    expect(conditionOf(world.all('Provisioner')[0], 'Asleep')?.status).toBe('False');
    expect(world.recording.complaints()).toEqual([]);
  });

  test.each([
    [undefined, 1],
    ['5m', 0],
  ])('under a PDB, with terminationGracePeriod %s, keeps %i nodes', async (terminationGracePeriod, kept) => {
    const world = await fleet(2, { sleep, disruption: { terminationGracePeriod } });
    await world.protect('web', { minAvailable: 1 });
    await world.clock.run(25 * MINUTE);
    expect(world.instances()).toHaveLength(kept);
    await world.clock.run(WAKES_AT - world.clock.now());
    await world.until('the first nodes are gone', () => world.survivors() === 0);
    await world.untilRunning('web', 2);
  });

  test('gives up a node that is still starting', async () => {
    const world = await withProvisioner({ sleep }, { behaviour: () => ({ bootMs: 14 * MINUTE }) });
    world.deploy('web', 1);
    await world.clock.run(13 * MINUTE);
    expect([world.launches(), world.claims()]).toEqual([1, []]);
  });

  test('calls off a move that is under way', async () => {
    const world = await fleet(1, { sleep }, { behaviour: () => ({ bootMs: 6 * MINUTE }) });
    await world.editTemplate();
    await world.untilStage('Replacing');
    await world.untilNothingIsLeft(6 * MINUTE);
    expect(world.causes()).toEqual(['Its provisioner fell asleep.']);
  });
});
