import { describe, expect, it } from 'vitest';
import { onlyTypes } from '../../support/builders.ts';
import { resource, simulated, workload } from './support.ts';

const deployment = (name, replicas, cpu) => workload('Deployment', name, { replicas, cpu });

describe('with default settings', () => {
  it('steady pods are left alone beside a Deployment that flaps', async () => {
    const steady = ['a', 'b', 'c', 'd'].map((name) => deployment(name, 3, '500m'));
    const rows = Array.from({ length: 8 }, (_, i) => `${i * 360},busy,${i % 2 === 0 ? 20 : 6}`);
    const { workloads, outages } = await simulated([...steady, deployment('busy', 20, '1')], rows, { hours: 0.8 });
    const evictions = workloads.filter(({ name }) => name !== 'default/busy').map((each) => each.evictions);
    // They may move once, off a node that the first scale-down leaves far too large.
    expect(Math.max(...evictions)).toBeLessThanOrEqual(3);
    expect(outages).toBe(0);
  });

  it('a scale-down empties the nodes that the scale-ups added, with no eviction', async () => {
    const provisioner = resource('Provisioner', { nodeTemplate: 'default', requirements: [onlyTypes('m5.xlarge')] });
    const rows = ['0,web,9', '660,web,15', '1320,web,21', '1980,web,15', '2400,web,9'];
    const { evictions, terminationsByReason } = await simulated([provisioner, deployment('web', 9, '1')], rows, {
      hours: 1,
    });
    expect([evictions, terminationsByReason]).toEqual([0, { Empty: 4 }]);
  });
});
