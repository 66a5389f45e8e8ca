import { describe, expect, it, vi } from 'vitest';
import { readHintOrInterruption } from '../../../lib/adapters/lambda/deliveries.ts';
import { queueHandler, workflowHandler } from '../../../lib/adapters/lambda/workflow-handler.ts';
import type { Delivery } from '../../../lib/controllers/ports/hints.ts';
import type { Context } from '../../../lib/controllers/ports/index.ts';
import type { Hint, Interruption } from '../../../lib/model/hints.ts';
import { directConnection } from '../../../sandbox/aws/connection.ts';
import { launchForeign, scheduledMaintenance } from '../../support/account-events.ts';
import { deployment, spiedLog } from './deployment.ts';

const due = (claim: string): Hint => ({ kind: 'TerminationDue', claim });
const bodyOf = (hint: Hint) => JSON.stringify({ source: 'dovetail', 'detail-type': hint.kind, detail: hint });

/** Runs `terminate`'s handler with a controller that the test supplies. */
function terminating(
  workflow: (context: Context, deliveries: Delivery<Hint | Interruption>[]) => Promise<string[]> = async () => [],
) {
  const log = spiedLog();
  const spy = vi.fn(workflow);
  const world = deployment(({ account, clock }) => ({ name, env, principal }) => {
    if (name !== 'terminate') return async () => undefined;
    return queueHandler({ env, clock, log, aws: directConnection(account, principal) }, spy, readHintOrInterruption);
  });
  return {
    ...world,
    log,
    spy,
    async received() {
      world.runner.start();
      await world.clock.run(10_000);
      return spy.mock.calls.flatMap(([, deliveries]) => deliveries.map(({ message }) => message));
    },
  };
}

describe('a queue handler', () => {
  it('sets malformed records aside and sends back only the failed one', async () => {
    const { send, received, log, queue } = terminating(async (_, deliveries) =>
      deliveries.filter(({ message }) => 'claim' in message && message.claim === 'fails').map(({ id }) => id),
    );
    for (const body of ['{', bodyOf(due('')), bodyOf(due('works')), bodyOf(due('fails'))])
      await send('terminate', body);

    expect(new Set(await received())).toEqual(new Set([due('works'), due('fails')]));
    expect(log.warn.mock.calls.map(([message, { problem }]) => `${message}: ${problem}`).sort()).toEqual([
      'Set aside malformed message: The body is not JSON',
      expect.stringContaining('detail.claim'),
    ]);
    expect(queue('terminate').depth()).toEqual({ visible: 0, inFlight: 1, delayed: 0 });
  });

  it('accepts an interruption from the interruptions queue, and from no other', async () => {
    const { account, send, received } = terminating();
    const { id } = launchForeign(account, { capacityType: 'spot' });
    account.interruptions.spotWarning(id);
    scheduledMaintenance(account, id);
    const copy = {
      source: 'aws.ec2',
      'detail-type': 'EC2 Spot Instance Interruption Warning',
      detail: { 'instance-id': 'i-other' },
    };
    await send('terminate', JSON.stringify(copy));

    const causes = [{ cause: 'SpotInterruption' }, { cause: 'ScheduledMaintenance', startsAt: expect.any(Number) }];
    expect(new Set(await received())).toEqual(
      new Set(causes.map((cause) => ({ kind: 'Interruption', ...cause, instanceIds: [id] }))),
    );
    await expect(send('interruptions', JSON.stringify(copy))).rejects.toThrow(/not authorized/);
  });

  it('gives the controller its deadline, the time of sending, and hints that come back', async () => {
    const { send, received, spy, clock } = terminating(async ({ hints }) => {
      if (spy.mock.calls.length === 1)
        await Promise.all([hints.requeue(due('later'), 5000), hints.publish([due('now')])]);
      return [];
    });
    const sentAt = clock.now();
    await send('terminate', bodyOf(due('first')));
    expect(await received()).toEqual([due('first'), due('now'), due('later')]);
    expect(spy.mock.calls[0]).toMatchObject([{ deadline: sentAt + 60_000 }, [{ sentAt }]]);
  });

  it('logs once that the cluster is out of reach, keeps the batch, and still writes its metrics', async () => {
    const { account, send, received, log, queue } = terminating(async ({ cluster, metrics }) => {
      metrics.record('Terminations', 1, 'Deleted');
      await cluster.list('Node');
      return [];
    });
    account.clusters.delete('demo');
    await send('terminate', bodyOf(due('a')));
    const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    await received();
    const written = write.mock.calls.join();
    write.mockRestore();

    const error = expect.objectContaining({
      kind: 'Unavailable',
      message: expect.stringContaining('no cluster named demo'),
    });
    expect(log.error.mock.calls).toEqual([['Invocation failed', { error }]]);
    expect(queue('terminate').depth().inFlight).toBe(1);
    expect(written).toContain('"Terminations":1');
  });
});

it('names every variable that the environment lacks', async () => {
  const handler = workflowHandler({ env: { LOG_LEVEL: 'loud' } }, async () => undefined);
  await expect(handler({}, {} as never)).rejects.toThrow(
    /EVENT_BUS must be set; LOG_LEVEL must be one of .*CLUSTER_NAME must be set/,
  );
});
