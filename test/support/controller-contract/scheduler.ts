import { expect } from 'vitest';
import { LABEL } from '../../../lib/model/values/names.ts';
import { type Cases, QUIET_MS } from './world.ts';

export const SCHEDULER_CASES: Cases = {
  async 'the scheduler uses a node with a PreferNoSchedule taint only when the other is full'(world) {
    const [avoided, preferred] = [await world.bootNode(), await world.bootNode()];
    await world.cluster.patch('Node', avoided, { spec: { taints: [{ key: 'leaving', effect: 'PreferNoSchedule' }] } });
    await world.pass(QUIET_MS);
    await world.apply({ name: 'web', template: world.template('web', {}, { requests: { cpu: '600m' } }), replicas: 4 });
    const hosts = (await world.untilPods('web', Array(4).fill('Ready'))).map(({ spec }) => spec.nodeName);
    expect([preferred, avoided].map(({ name }) => hosts.filter((host) => host === name).length)).toEqual([3, 1]);
  },

  async 'the scheduler meets a preference rather than use the emptier node'(world) {
    const [busy, empty] = [await world.bootNode(), await world.bootNode()];
    await world.pass(QUIET_MS);
    const on = (name: string) => ({
      matchExpressions: [{ key: LABEL.hostname, operator: 'In' as const, values: [name] }],
    });
    const preferring = (name: string) => ({
      requests: { cpu: '600m' },
      affinity: {
        nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference: on(name) }] },
      },
    });
    await world.apply({ name: 'db', template: world.template('db', {}, preferring(busy.name)), replicas: 1 });
    await world.untilPods('db', ['Ready']);
    await world.apply({ name: 'web', template: world.template('web', {}, preferring(busy.name)), replicas: 1 });
    const [near] = await world.untilPods('web', ['Ready']);
    expect(near?.spec.nodeName).toBe(busy.name);

    await world.apply({
      name: 'large',
      template: world.template('large', {}, { ...preferring(busy.name), requests: { cpu: '1' } }),
      replicas: 1,
    });
    const [displaced] = await world.untilPods('large', ['Ready']);
    expect(displaced?.spec.nodeName).toBe(empty.name);
  },
};
