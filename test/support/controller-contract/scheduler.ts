import { expect } from 'vitest';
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
};
