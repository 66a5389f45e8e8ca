import { expect } from 'vitest';
import { conditionOf } from '../../../lib/model/objects/meta.ts';
import { RUN_SECONDS, STOP_SECONDS } from '../../../sandbox/kubelet/pod-times.ts';
import { type Cases, QUIET_MS, type World } from './world.ts';

const REPORT = { kind: 'Job', name: 'report' } as const;

function untilEnded(world: World, type: string) {
  return world.eventually(async () => {
    const job = await world.read('Job', 'report');
    expect(conditionOf(job, type)?.status).toBe('True');
    return {
      succeeded: job.status.succeeded ?? 0,
      failed: job.status.failed ?? 0,
      reason: conditionOf(job, type)?.reason,
    };
  });
}

export const JOB_CASES: Cases = {
  async 'a Job runs its completions, no more of them at once than its parallelism'(world) {
    await world.apply({
      ...REPORT,
      template: world.template('report', { [RUN_SECONDS]: '1' }),
      parallelism: 2,
      completions: 3,
    });
    await world.pass(QUIET_MS);
    await world.untilPods('report', ['Pending', 'Pending']);
    await world.bootNode();
    expect(await untilEnded(world, 'Complete')).toEqual({ succeeded: 3, failed: 0, reason: 'CompletionsReached' });
    await world.untilPods('report', ['Succeeded', 'Succeeded', 'Succeeded']);
  },

  async 'a Job with no completions runs each of its pods once'(world) {
    await world.bootNode();
    await world.apply({ ...REPORT, template: world.template('report', { [RUN_SECONDS]: '2' }), parallelism: 2 });
    expect(await untilEnded(world, 'Complete')).toMatchObject({ succeeded: 2, failed: 0 });
  },

  async 'an eviction fails a Job with backoffLimit 0 for good, and ends its other pods'(world) {
    await world.bootNode();
    await world.apply({ ...REPORT, template: world.template('report'), parallelism: 2, backoffLimit: 0 });
    await world.cluster.evict((await world.untilPods('report', ['Ready', 'Ready']))[0]);
    expect(await untilEnded(world, 'Failed')).toEqual({ succeeded: 0, failed: 2, reason: 'BackoffLimitExceeded' });
    await world.pass(QUIET_MS);
    await world.untilPods('report', []);
  },

  async 'a Job counts an evicted pod as failed, and replaces it after ten seconds though it is still stopping'(world) {
    await world.bootNode();
    await world.apply({ ...REPORT, template: world.template('report', { [STOP_SECONDS]: '600' }) });
    const [first] = await world.untilPods('report', ['Ready']);
    const evictedAt = world.clock.now();
    await world.cluster.evict(first);
    await world.untilPods('report', ['Terminating', 'Ready']);
    // Times are stored to the second.
    expect(world.clock.now() - evictedAt).toBeGreaterThanOrEqual(9000);
    await world.eventually(async () =>
      expect((await world.read('Job', 'report')).status).toMatchObject({ active: 1, failed: 1 }),
    );
  },
};
