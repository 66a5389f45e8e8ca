import { expect, it, vi } from 'vitest';
import type { Context } from '../../../lib/controllers/ports/index.ts';
import { killableClock, killableContext } from '../../../sandbox/lambda/timeout.ts';
import { VirtualClock } from '../../../sandbox/time/virtual-clock.ts';

it('halts a killed instance in its sleep or at its next call, and closes its watches', async () => {
  const clock = new VirtualClock(0);
  const kill = new AbortController();
  const [close, terminate, continued] = [vi.fn(), vi.fn(async () => 'Terminating'), vi.fn()];
  const ports = { cluster: { follow: async () => ({ close }) }, cloud: { terminate }, hints: {} };
  const { cloud, cluster } = killableContext(ports as unknown as Context, kill.signal);

  await cluster.follow('Pod');
  expect(await cloud.terminate('i-1')).toBe('Terminating');
  void killableClock(clock, kill.signal).sleep(1000).finally(continued);
  kill.abort();
  void cloud.terminate('i-2').finally(continued);
  await clock.run(2000);

  expect(terminate.mock.calls).toEqual([['i-1']]);
  expect(close).toHaveBeenCalledOnce();
  expect(continued).not.toHaveBeenCalled();
});
