import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../lib/model/values/duration.ts';
import { ANNOTATION, FINALIZER } from '../../lib/model/values/names.ts';
import type { SimulationOptions } from '../../sandbox/simulation.ts';
import { fleet, withProvisioner } from './disruption/support.ts';

/* A function stalls between a read and the write that rests on it, while the cluster moves on. */

/** Once armed, holds back the first cluster call of `fn` whose JSON matches, for `ms`. */
function stall(fn: string, call: RegExp, ms: number) {
  const state = { isArmed: false, hasBegun: false };
  const intercept: SimulationOptions['intercept'] = (context, name) => {
    if (name !== fn) return context;
    const cluster = new Proxy(context.cluster, {
      get:
        (target, method) =>
        async (...args: unknown[]) => {
          if (state.isArmed && !state.hasBegun && call.test(JSON.stringify([method, ...args]))) {
            state.hasBegun = true;
            await context.clock.sleep(ms);
          }
          return Reflect.get(target, method)(...args);
        },
    });
    return { ...context, cluster };
  };
  return Object.assign(state, { intercept });
}

test('deleting a provisioner spares the nodes of a new one of its name', async () => {
  const held = stall('terminate', /"list","NodeClaim".*provisioner=default/, 40 * SECOND);
  const world = await withProvisioner({ metadata: { finalizers: [FINALIZER] } }, { intercept: held.intercept });
  held.isArmed = true;
  await world.act(world.cluster.delete('Provisioner', { name: 'default' }));
  await world.until('the deletion stalls', () => held.hasBegun);

  await world.act(world.cluster.patch('Provisioner', { name: 'default' }, { metadata: { finalizers: null } }));
  await world.addProvisioner();
  world.deploy('web', 1);
  await world.clock.run(3 * MINUTE);
  expect(world.recording.logged('Removing node')).toEqual([]);
  expect(world.serving('web')).toHaveLength(1);
});

test('a replacement that is being given back takes no pod, which it would then evict', async () => {
  const held = stall('disrupt', /"removalReason":"MoveCalledOff"/, 5 * SECOND);
  const world = await fleet(1, {}, { intercept: held.intercept });
  const [old] = world.all('Node');
  held.isArmed = true;
  await world.editTemplate();
  await world.untilStage('Replacing');
  const metadata = { annotations: { [ANNOTATION.doNotDisrupt]: 'true' } };
  await world.act(world.cluster.patch('Node', old.metadata, { metadata }));
  await world.until('the replacement is about to go', () => held.hasBegun);

  world.deploy('late', 1);
  await world.clock.run(3 * MINUTE);
  expect(world.evictions()).toBe(0);
  expect(world.serving('late')).toHaveLength(1);
});
