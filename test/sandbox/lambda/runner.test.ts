import type { Context, SQSEvent } from 'aws-lambda';
import { describe, expect, it, vi } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import { deployment } from '../../adapters/lambda/deployment.ts';

const never = () => new Promise<never>(() => undefined);

/** Runs `provision` as given. The other functions return at once. */
function running(provision: (event: SQSEvent, context: Context) => Promise<unknown>) {
  const killSignals: AbortSignal[] = [];
  const crashes: (() => void)[] = [];
  const deployed = deployment(() => (fn, killed, crash) => {
    if (fn.name !== 'provision') return async () => undefined;
    killSignals.push(killed);
    crashes.push(crash);
    return provision;
  });
  deployed.runner.start();
  return { ...deployed, killSignals, crashes };
}

describe('the Lambda runner', () => {
  it('keeps to the batch size and the concurrency cap, and reuses warm instances', async () => {
    const batches: number[] = [];
    const { clock, runner, send, killSignals } = running(async ({ Records }) => {
      batches.push(Records.length);
      await clock.sleep(SECOND);
    });
    for (let i = 0; i < 95; i++) await send('provision', '{}');
    await clock.run(SECOND / 2);
    expect(batches).toHaveLength(4);
    expect(runner.isQuiet()).toBe(false);

    expect(await clock.run(10 * SECOND, () => runner.isQuiet())).toBe(true);
    expect(Math.max(...batches)).toBe(10);
    expect(batches.reduce((a, b) => a + b)).toBe(95);
    expect(killSignals).toHaveLength(4);
  });

  it('retries only the failed message, after the visibility timeout, until it is a dead letter', async () => {
    const seen: string[] = [];
    const { clock, runner, send } = running(async ({ Records }) => {
      seen.push(...Records.map(({ body }) => body));
      const failed = Records.filter(({ body }) => body === 'bad');
      return { batchItemFailures: failed.map(({ messageId }) => ({ itemIdentifier: messageId })) };
    });
    await Promise.all([send('provision', 'good'), send('provision', 'bad')]);
    await clock.run(149 * SECOND);
    expect(seen.toSorted()).toEqual(['bad', 'good']);

    await clock.run(HOUR, () => runner.isQuiet());
    expect(seen.slice(2)).toEqual(['bad', 'bad', 'bad', 'bad']);
    expect(runner.deadLetters()).toBe(1);
  });

  it.each([
    ['throws', () => Promise.reject(new Error('no'))],
    ['names an unknown message', async () => ({ batchItemFailures: [{ itemIdentifier: 'other' }] })],
    ['answers in the wrong shape', async () => ({ batchItemFailures: ['id'] })],
  ])('fails the whole batch if the function %s', async (_, handler) => {
    const { clock, send, queue } = running(handler);
    await send('provision', '{}');
    await clock.run(SECOND);
    expect(queue('provision').depth().inFlight).toBe(1);
  });

  it('times out an invocation that never returns, destroys its instance and delivers its batch again', async () => {
    const handler = vi.fn(async (_: SQSEvent, _context: Context) => undefined).mockImplementationOnce(never);
    const { clock, send, killSignals, invocationsOf } = running(handler);
    await send('provision', '{}');
    await clock.run(119 * SECOND);
    expect(handler.mock.calls[0]![1].getRemainingTimeInMillis()).toBe(SECOND);
    expect(invocationsOf('provision')).toEqual([]);

    await clock.run(MINUTE);
    expect(invocationsOf('provision')).toMatchObject([{ outcome: 'TimedOut' }, { outcome: 'Returned', cold: true }]);
    expect(killSignals.map(({ aborted }) => aborted)).toEqual([true, false]);
  });

  it('ends an invocation as its instance crashes, and delivers its batch to a new one', async () => {
    const handler = vi.fn(async () => undefined).mockImplementationOnce(never);
    const { clock, send, crashes, invocationsOf } = running(handler);
    await send('provision', '{}');
    await clock.run(SECOND);
    crashes[0]!();
    await clock.run(SECOND);
    expect(invocationsOf('provision')).toMatchObject([{ outcome: 'Crashed' }]);

    await clock.run(3 * MINUTE);
    expect(invocationsOf('provision')[1]).toMatchObject({ outcome: 'Returned', cold: true });
  });

  it('sweeps at once and then every minute, cold again after a recycling', async () => {
    const { clock, runner, invocationsOf } = running(never);
    await clock.run(90 * SECOND);
    runner.recycle();
    await clock.run(MINUTE);
    expect(invocationsOf('sweep').map(({ cold }) => cold)).toEqual([true, false, true]);
  });

  it('stops in the middle of an invocation, and starts no other', async () => {
    const { clock, runner, send, killSignals, invocationsOf } = running(never);
    await send('provision', '{}');
    await clock.run(SECOND);
    runner.stop();
    await clock.run(HOUR);
    expect(invocationsOf('provision')).toMatchObject([{ outcome: 'Stopped' }]);
    expect(invocationsOf('sweep')).toHaveLength(1);
    expect(killSignals[0]!.aborted).toBe(true);
  });
});
