import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { GetQueueAttributesCommand, SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import { compilePattern } from '../../../sandbox/aws/events/pattern.ts';
import { launchForeign, rebalance, scheduledMaintenance } from '../../support/account-events.ts';
import { setUpEc2, TRANSPORTS } from './setup.ts';
import { newAccount } from './small-account.ts';

function subscribe(account, pattern, bus?) {
  const queue = account.sqs.createQueue({ name: 'inbox' });
  const rule = account.eventBridge.putRule({ name: 'rule', bus, pattern, targets: [{ arn: queue.arn }] });
  const Condition = { ArnEquals: { 'aws:SourceArn': rule } };
  const Principal = { Service: 'events.amazonaws.com' };
  queue.setPolicy({
    Statement: { Effect: 'Allow', Principal, Action: 'sqs:SendMessage', Resource: queue.arn, Condition },
  });
  return () =>
    queue.receive(100).map(({ body, receiptHandle }) => {
      queue.delete(receiptHandle);
      return JSON.parse(body);
    });
}

describe.each(TRANSPORTS)('messaging, %s', (transport) => {
  const entry = { EventBusName: 'bus', Source: 'app', DetailType: 'Hello', Detail: '{"a":1}' };
  async function bus() {
    const { account, connect } = await setUpEc2(transport);
    account.eventBridge.createBus('bus');
    const Condition = { StringEquals: { 'events:source': 'app' } };
    account.principals.add('app', [
      { Statement: { Effect: 'Allow', Action: 'events:PutEvents', Resource: '*', Condition } },
    ]);
    const put = (Entries, principal?) => connect(EventBridgeClient, principal).send(new PutEventsCommand({ Entries }));
    return { account, put, received: subscribe(account, { 'detail-type': ['Hello'] }, 'bus') };
  }

  it('fails entries one by one, and silently drops those that have no bus or rule', async () => {
    const { put, received } = await bus();
    const changes = [
      {},
      { Source: 'aws.ec2' },
      { Detail: '[]' },
      { Source: undefined },
      { EventBusName: 'none' },
      { DetailType: 'Bye' },
    ];
    const { FailedEntryCount, Entries } = await put(changes.map((change) => ({ ...entry, ...change })));
    expect(Entries!.map(({ ErrorCode = 'ok' }) => ErrorCode)).toEqual([
      'ok',
      'NotAuthorizedForSourceException',
      'MalformedDetail',
      'InvalidArgument',
      'ok',
      'ok',
    ]);
    expect(FailedEntryCount).toBe(3);
    expect(received()).toMatchObject([
      { version: '0', id: Entries![0]!.EventId, time: '2026-12-25T00:00:00Z', detail: { a: 1 } },
    ]);
  });

  it('refuses eleven entries, a megabyte, and a source that the policy does not name', async () => {
    const { put, received } = await bus();
    await expect(put(Array(11).fill(entry))).rejects.toMatchObject({ name: 'ValidationException' });
    await expect(put([{ ...entry, Detail: `{"a":"${'x'.repeat(2 ** 20)}"}` }])).rejects.toMatchObject({
      name: 'ValidationException',
    });
    await expect(put([entry, { ...entry, Source: 'other' }], 'app')).rejects.toMatchObject({
      name: 'AccessDeniedException',
    });
    await put([entry], 'app');
    expect(received()).toHaveLength(1);
  });

  it('delivers exactly the entries that did not fail', async () => {
    const { account, put, received } = await bus();
    account.conditions.putEventsFailureRate = 0.5;
    const { FailedEntryCount } = await put(Array(10).fill(entry));
    expect(FailedEntryCount).toBeGreaterThan(0);
    expect(received()).toHaveLength(10 - FailedEntryCount!);
  });

  it("delivers nothing that the queue's policy does not allow", async () => {
    const { account, put, received } = await bus();
    const lost = [];
    account.eventBridge.on('undelivered', ({ rule }) => lost.push(rule));
    const targets = [{ arn: account.sqs.queue('inbox').arn }];
    const rule = account.eventBridge.putRule({ name: 'second', bus: 'bus', pattern: { source: ['app'] }, targets });
    await put([entry]);
    expect(received()).toHaveLength(1);
    expect(lost).toEqual([rule]);
  });

  it('delays a message by up to fifteen minutes', async () => {
    const { account, clock, connect } = await setUpEc2(transport);
    const sqs = connect(SQSClient);
    const queue = account.sqs.createQueue({ name: 'work' });
    const send = (DelaySeconds) =>
      sqs.send(new SendMessageCommand({ QueueUrl: queue.url, MessageBody: 'é', DelaySeconds }));
    await expect(send(901)).rejects.toMatchObject({ name: 'InvalidParameterValue' });
    await send(900);
    const { Attributes } = await sqs.send(
      new GetQueueAttributesCommand({ QueueUrl: queue.url, AttributeNames: ['All'] }),
    );
    expect(Attributes).toMatchObject({ ApproximateNumberOfMessages: '0', ApproximateNumberOfMessagesDelayed: '1' });
    const start = clock.now();
    await clock.finish(queue.whenVisible());
    expect(clock.now() - start).toBe(15 * MINUTE);
    expect(queue.receive(10)).toMatchObject([{ body: 'é', eventSourceARN: queue.arn }]);
  });
});

describe('a queue', () => {
  it('brings a message back until it is dead-lettered, and ignores a stale handle', async () => {
    const { account, clock } = newAccount();
    const queue = account.sqs.createQueue({ name: 'work', redrive: { queue: 'dead', maxReceiveCount: 2 } });
    const dead = account.sqs.createQueue({ name: 'dead', retentionMs: HOUR });
    account.sqs.deliver(queue, 'poison');
    const [first] = queue.receive(1);
    expect(queue.receive(1)).toEqual([]);
    await clock.run(30 * SECOND);
    expect(queue.receive(1)).toMatchObject([{ attributes: { ApproximateReceiveCount: '2' } }]);
    queue.delete(first!.receiptHandle);
    await clock.run(30 * SECOND);
    expect(queue.receive(1)).toEqual([]);
    expect(dead.depth().visible).toBe(1);
    await clock.run(HOUR);
    expect(dead.depth().visible).toBe(0);
  });

  it('wakes a waiter for a message, an abort or the end of the account, and not otherwise', async () => {
    const { account, clock } = newAccount();
    const stop = new AbortController();
    const woken = [];
    for (const name of ['sent', 'aborted', 'closed']) {
      void account.sqs
        .createQueue({ name })
        .whenVisible(name === 'aborted' ? stop.signal : undefined)
        .then(() => woken.push(name));
    }
    account.sqs.deliver(account.sqs.queue('sent'), 'late', 15 * MINUTE);
    for (const [count, step] of [
      () => {},
      () => account.sqs.deliver(account.sqs.queue('sent'), 'now'),
      () => stop.abort(),
      () => account.close(),
    ].entries()) {
      step();
      await clock.run(MINUTE);
      expect(woken).toEqual(['sent', 'aborted', 'closed'].slice(0, count));
    }
  });

  it('drops, repeats and delays on request', () => {
    const { account } = newAccount();
    const queue = account.sqs.createQueue({ name: 'work' });
    account.sqs.deliveryDelays = (_queue, body) => JSON.parse(body);
    for (const body of ['[]', '[0,0]', '[5000]']) account.sqs.deliver(queue, body);
    expect(queue.receive(10).map(({ body }) => body)).toEqual(['[0,0]', '[0,0]']);
    expect(queue.depth()).toEqual({ visible: 0, inFlight: 2, delayed: 1 });
  });
});

describe("AWS's own events", () => {
  it('warns about a spot instance and takes it two minutes later', async () => {
    const { account, clock } = newAccount();
    const { id } = launchForeign(account, { capacityType: 'spot' });
    await clock.run(MINUTE);
    const received = subscribe(account, { source: ['aws.ec2'] });
    account.interruptions.spotWarning(id);
    await clock.run(2 * MINUTE - 1);
    expect(received()).toMatchObject([
      { 'detail-type': 'EC2 Spot Instance Interruption Warning', detail: { 'instance-id': id } },
    ]);
    await clock.run(MINUTE);
    expect(
      received()
        .map(({ detail }) => detail.state)
        .sort(),
    ).toEqual(['shutting-down', 'terminated']);
  });

  it('names the instance in a Health event, and has no rebalance for on-demand', () => {
    const { account } = newAccount();
    const { id } = launchForeign(account);
    const received = subscribe(account, {
      source: ['aws.health'],
      detail: { service: ['EC2'], eventTypeCategory: ['scheduledChange'] },
    });
    scheduledMaintenance(account, id);
    expect(received()).toMatchObject([{ detail: { affectedEntities: [{ entityValue: id }] } }]);
    expect(() => rebalance(account, id)).toThrow(/not a spot instance/);
  });
});

describe('an event pattern', () => {
  const event = { source: 'app.demo', detail: { count: 1, none: null, items: [{ name: 'a' }, { name: 'b' }] } };
  it.each([
    [{ source: ['other', 'app.demo'], detail: { count: [1] } }, true],
    [{ source: ['app'] }, false],
    [{ detail: { count: ['1'] } }, false],
    [{ source: [{ prefix: 'app.' }] }, true],
    [{ source: [{ suffix: 'app' }] }, false],
    [{ source: [{ 'equals-ignore-case': 'APP.demo' }] }, true],
    [{ source: [{ 'anything-but': ['app.demo'] }] }, false],
    [{ source: [{ 'anything-but': { prefix: 'aws.' } }] }, true],
    [{ missing: [{ 'anything-but': 'x' }] }, false],
    [{ missing: { deeper: [{ exists: false }] } }, true],
    [{ detail: [{ exists: true }] }, false],
    [{ detail: { none: [null], items: { name: ['b'] } } }, true],
    [{ $or: [{ source: ['x'] }, { detail: { count: [1] } }] }, true],
  ])('%j gives %s', (pattern, matches) => {
    expect(compilePattern(pattern)(event)).toBe(matches);
  });

  it.each([{}, { source: 'app' }, { source: [] }, { source: [{ regex: '.' }] }])('%j is refused', (pattern) => {
    expect(() => compilePattern(pattern)).toThrow(/^pattern/);
  });
});
