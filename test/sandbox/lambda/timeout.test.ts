import { expect, it, vi } from 'vitest';
import type { Context } from '../../../lib/controllers/ports/index.ts';
import { mortalClock, mortalContext } from '../../../sandbox/lambda/timeout.ts';
import { VirtualClock } from '../../../sandbox/time/virtual-clock.ts';

it('halts a killed instance in its sleep or at its next call, and closes its watches', async () => {
  const clock = new VirtualClock(0);
  const life = new AbortController();
  const [close, terminate, wentOn] = [vi.fn(), vi.fn(async () => 'Terminating'), vi.fn()];
  const ports = { cluster: { follow: async () => ({ close }) }, cloud: { terminate }, hints: {} };
  const { cloud, cluster } = mortalContext(ports as unknown as Context, life.signal);

  await cluster.follow('Pod');
  expect(await cloud.terminate('i-1')).toBe('Terminating');
  void mortalClock(clock, life.signal).sleep(1000).finally(wentOn);
  life.abort();
  void cloud.terminate('i-2').finally(wentOn);
  await clock.run(2000);

  expect(terminate.mock.calls).toEqual([['i-1']]);
  expect(close).toHaveBeenCalledOnce();
  expect(wentOn).not.toHaveBeenCalled();
});
