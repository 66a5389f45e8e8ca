import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../lib/model/api/settings.ts';
import { conditionOf, isDeleting } from '../../../lib/model/objects/meta.ts';
import { HOUR, MINUTE } from '../../../lib/model/values/duration.ts';
import { ANNOTATION } from '../../../lib/model/values/names.ts';
import { fleet, type World } from './support.ts';

const reasonsOf = ({ recording }: World) =>
  recording.measurements.filter(({ name }) => name === 'Terminations').map(({ reason }) => reason);

/** The most nodes that are leaving at one time, until `done`. */
async function mostLeaving(world: World, done: () => boolean) {
  let most = 0;
  await world.until('the old nodes are gone', () => {
    const leaving = world
      .claims()
      .filter((claim) => (claim.status.move || isDeleting(claim)) && !claim.status.terminatedAt);
    most = Math.max(most, leaving.length);
    return done();
  });
  return most;
}

describe('drift', () => {
  test('rolls a new image through the nodes within the budget, evicting each pod once', async () => {
    const world = await fleet(6, { disruption: { budgets: [{ nodes: '2' }] } });
    await world.protect('web', { maxUnavailable: 2 });
    world.account.images.publishRelease();
    expect(await mostLeaving(world, () => world.survivors() === 0)).toBe(2);
    await world.clock.run(10 * MINUTE);
    expect([world.launches(), world.evictions(), world.serving('web').length]).toEqual([12, 6, 6]);
    expect(reasonsOf(world)).toEqual(Array(6).fill('Drifted'));
    expect(world.recording.complaints()).toEqual([]);
  });

  test('halts while replacements do not join, keeps the old nodes, and goes on once the template is mended', async () => {
    let joins = true;
    const world = await fleet(
      6,
      { disruption: { budgets: [{ nodes: '3' }] } },
      { behaviour: () => (joins ? {} : { bootMs: Infinity }) },
    );
    joins = false;
    await world.editTemplate();
    await world.clock.run(HOUR);
    expect([world.survivors(), world.evictions()]).toEqual([6, 0]);
    expect(world.launches()).toBeLessThanOrEqual(6 + 3 + 3);
    expect(world.causes()[0]).toContain('did not join within 15m');
    expect(world.keptBy()).toContain('RolloutHalted');

    joins = true;
    await world.editTemplate('third');
    await world.until('the old nodes are gone', () => world.survivors() === 0, HOUR);
    await world.untilAtRest();
    world.expectNoTraceOfMoves();
    expect(world.instances()).toHaveLength(6);
  });

  test('that is held up shows on the claim, once, and no longer when it is undone', async () => {
    const world = await fleet(1, { disruption: { budgets: [{ nodes: '0', reasons: ['Drifted'] }] } });
    await world.editTemplate();
    await world.clock.run(10 * MINUTE);
    expect(conditionOf(world.claims()[0], 'Drifted')).toMatchObject({
      status: 'True',
      message: expect.stringContaining('template.tags'),
    });
    expect([world.keptBy(), world.recording.logged('Disruption is blocked').length]).toEqual([['Budget'], 1]);
    await world.act(world.cluster.patch('NodeTemplate', { name: 'default' }, { spec: { tags: null } }));
    await world.clock.run(3 * MINUTE);
    expect(conditionOf(world.claims()[0], 'Drifted')).toBeUndefined();
  });

  test('does not follow from limits, weight or budgets', async () => {
    const world = await fleet(2);
    const spec = { weight: 5, limits: { nodes: '9' }, disruption: { budgets: [{ nodes: '100%' }] } };
    await world.act(world.cluster.patch('Provisioner', { name: 'default' }, { spec }));
    await world.clock.run(10 * MINUTE);
    expect([world.survivors(), world.launches()]).toEqual([2, 2]);
  });
});

test('expiry keeps to the budget, and starts each replacement first', async () => {
  const world = await fleet(3, { disruption: { expireAfter: '30m' } });
  await world.clock.run(28 * MINUTE);
  expect(world.launches()).toBe(3);
  expect(await mostLeaving(world, () => world.survivors() === 0)).toBe(1);
  const story = world.recording.lines.map(({ message }) => message).filter((it) => /^(Opened|Cordoned) node$/.test(it));
  expect(story.slice(3)).toEqual(Array(3).fill(['Opened node', 'Cordoned node']).flat());
  expect(new Set(reasonsOf(world))).toEqual(new Set(['Expired']));
});

describe('repair', () => {
  const failing = (count: number, healthyMs = 5 * MINUTE) => {
    let launched = 0;
    return { behaviour: () => (++launched <= count ? { healthyMs } : {}) };
  };
  const disruption = { repairAfter: '10m', budgets: [{ nodes: '0' }] };

  test('replaces a node that stays NotReady, whatever the budget', async () => {
    const world = await fleet(5, { disruption }, failing(1));
    await world.clock.run(14 * MINUTE);
    expect(world.survivors()).toBe(5);
    await world.until('it is gone', () => world.survivors() === 4);
    await world.untilRunning('web', 5);
    expect([reasonsOf(world), world.launches()]).toEqual([['Unhealthy'], 6]);
  });

  test('slows down and alarms when over a fifth of the nodes are NotReady', async () => {
    const world = await fleet(5, { disruption }, failing(2, 35 * MINUTE));
    await world.clock.run(53 * MINUTE);
    expect(world.survivors()).toBe(5);
    // The pods of the two were evicted after five minutes, and got two new nodes.
    expect(world.events('DisruptionBlocked')[0].message).toContain('2 of the 7 nodes');
    expect(world.recording.measurements).toContainEqual(expect.objectContaining({ name: 'StuckNodes', value: 2 }));
    expect(await mostLeaving(world, () => world.survivors() === 3)).toBe(1);
  });
});

describe('a deleted provisioner', () => {
  test.each([
    ['Drain', 4],
    ['Budgeted', 1],
  ] as const)('with deletionPolicy %s drains %i at a time', async (deletionPolicy, atOnce) => {
    const world = await fleet(4, { deletionPolicy });
    await world.act(world.cluster.delete('Provisioner', { name: 'default' }));
    expect(await mostLeaving(world, () => world.all('Provisioner').length === 0)).toBe(atOnce);
    expect(world.instances()).toEqual([]);
  });
});

describe('the stop switch', () => {
  test('of the cluster holds a rollout, and shows on the provisioner', async () => {
    const world = await fleet(1);
    const metadata = { name: 'default', annotations: { [ANNOTATION.paused]: 'disruption' } };
    await world.act(world.cluster.create('Settings', { metadata, spec: DEFAULT_SETTINGS }));
    await world.editTemplate();
    await world.clock.run(10 * MINUTE);
    expect([world.launches(), world.keptBy()]).toEqual([1, ['Paused']]);
    expect(conditionOf(world.all('Provisioner')[0], 'Paused')).toMatchObject({
      status: 'True',
      reason: 'ClusterPaused',
    });
    await world.act(world.cluster.delete('Settings', metadata));
    await world.until('the old node is gone', () => world.survivors() === 0);
  });
});

test('a budget that cannot be read allows nothing, and shows on the provisioner', async () => {
  const world = await fleet(1);
  const budgets = [{ nodes: '100%', schedule: '0 9 * * *', duration: '1h', timeZone: 'Europe/Berlim' }];
  await world.act(world.cluster.patch('Provisioner', { name: 'default' }, { spec: { disruption: { budgets } } }));
  await world.editTemplate();
  await world.clock.run(10 * MINUTE);
  expect([world.launches(), world.keptBy()]).toEqual([1, ['Budget']]);
  const [provisioner] = world.all('Provisioner');
  expect(conditionOf(provisioner, 'SchedulesValid')).toMatchObject({
    status: 'False',
    message: expect.stringContaining('budgets[0]: timeZone "Europe/Berlim"'),
    observedGeneration: 2,
  });
});
