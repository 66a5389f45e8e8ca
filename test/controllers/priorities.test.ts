import { expect, test } from 'vitest';
import { MINUTE } from '../../lib/model/values/duration.ts';
import { PRIORITY_CONFIG_MAP } from '../../lib/model/values/names.ts';
import { scenario } from '../support/scenario.ts';

async function prioritised() {
  const world = await scenario();
  const { act, cluster } = world;
  await world.addProvisioner();
  let batches = 0;
  return {
    ...world,
    async configure(priorities: string) {
      const change = { metadata: PRIORITY_CONFIG_MAP, data: { priorities } };
      const exists = await act(cluster.get('ConfigMap', PRIORITY_CONFIG_MAP));
      await act(exists ? cluster.patch('ConfigMap', PRIORITY_CONFIG_MAP, change) : cluster.create('ConfigMap', change));
    },
    /** The type that a cold function buys for one more pod. */
    async nextType() {
      world.runner.recycle();
      const name = `app-${++batches}`;
      world.deploy(name, 1, { requests: { cpu: '1500m' } });
      await world.untilRunning(name, 1);
      return world.recording.logged('Launched instance').at(-1)?.fields.instanceType;
    },
    updates: () =>
      world.recording.measurements.filter(({ name }) => name === 'PriorityConfigUpdates').map(({ reason }) => reason),
  };
}

test('an edit applies on the next pass, and deleting the ConfigMap withdraws it', async () => {
  const world = await prioritised();
  await world.configure('10: [r5\\.large]\n1: [.*]');
  expect(await world.nextType()).toBe('r5.large');
  await world.configure('10: [m5\\.large]\n1: [.*]');
  expect(await world.nextType()).toBe('m5.large');
  await world.act(world.cluster.delete('ConfigMap', PRIORITY_CONFIG_MAP));
  expect(await world.nextType()).toBe('c6a.large');
  expect(world.updates()).toEqual(['Good', 'Good']);
});

test.each([
  ['empty', '', /empty/],
  ['unparsable', '10: [r5', /line 1/],
  ['a bad pattern', '10: ["m5("]', /m5\(/],
])('a configuration that is %s is reported once, and the last good one outlives cold starts', async (_, bad, cause) => {
  const world = await prioritised();
  await world.configure('10: [r5\\.large]');
  await world.clock.run(MINUTE);
  await world.configure(bad);
  expect(await world.nextType()).toBe('r5.large');
  await world.clock.run(2 * MINUTE);
  expect(world.events('PriorityConfigMapInvalid').map(({ message }) => message)).toEqual([
    expect.stringMatching(cause),
  ]);
  expect(world.updates()).toEqual(['Good', 'Invalid']);
});

test('with no good configuration ever, the expander makes no choice', async () => {
  const world = await prioritised();
  await world.configure('not: [a priority]');
  expect(await world.nextType()).toBe('c6a.large');
  expect(world.events('PriorityConfigMapInvalid')[0].message).toContain('makes no choice');
});

test('unmatched groups are named in one Event on the ConfigMap', async () => {
  const world = await prioritised();
  await world.configure('10: [r5\\.large]');
  await world.nextType();
  await world.nextType();
  expect(world.events('PriorityConfigMapNotMatchedGroup')).toMatchObject([
    {
      involvedObject: { kind: 'ConfigMap', ...PRIORITY_CONFIG_MAP },
      message: expect.stringMatching(/default\.\w+\.\w+\.on-demand\.us-east-1a.* and \d+ more/),
    },
  ]);
});
