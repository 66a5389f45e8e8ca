import { describe, expect, it } from 'vitest';
import { createHints } from '../../../lib/adapters/aws/hints.ts';
import { MalformedMessage, parseMessage } from '../../../lib/adapters/aws/messages.ts';
import type { Hint } from '../../../lib/model/hints.ts';
import { MINUTE } from '../../../lib/model/values/duration.ts';
import { launchForeign, rebalance, scheduledMaintenance } from '../../support/account-events.ts';
import { setUpCloud } from './setup.ts';

/** A bus whose every event, AWS's included, goes to the terminate queue. */
async function withEventBus(conditions: Parameters<typeof setUpCloud>[0] = {}) {
  const setup = await setUpCloud(conditions);
  const { sqs, eventBridge } = setup.account;
  const [provision, register, terminate] = ['provision', 'register', 'terminate'].map((name) =>
    sqs.createQueue({ name }),
  );
  terminate!.setPolicy({
    Version: '2012-10-17',
    Statement: [
      {
        Effect: 'Allow',
        Principal: { Service: 'events.amazonaws.com' },
        Action: 'sqs:SendMessage',
        Resource: terminate!.arn,
      },
    ],
  });
  const pattern = { source: ['dovetail', 'aws.ec2', 'aws.health'] };
  eventBridge.putRule({ name: 'all', pattern, targets: [{ arn: terminate!.arn }] });
  const queueUrls = {
    provision: provision!.url,
    register: register!.url,
    terminate: terminate!.url,
    disrupt: terminate!.url,
  };
  const hints = createHints({ ...setup, busName: 'default', source: 'dovetail', queueUrls });
  const received = (name: string) =>
    sqs
      .queue(name)!
      .receive(100)
      .flatMap(({ body }) => parseMessage(body) ?? []);
  return { ...setup, hints, received };
}

const due = (count: number) =>
  Array.from({ length: count }, (_, i): Hint => ({ kind: 'TerminationDue', claim: `claim-${i}` }));

describe('hints', () => {
  it('each reach the bus once, though some entries fail inside a 200', async () => {
    const { hints, clock, received, inputsOf } = await withEventBus({ putEventsFailureRate: 0.15, overHttp: true });
    await clock.finish(hints.publish(due(25)));
    await clock.run(MINUTE);
    const messages = received('terminate');
    expect(messages).toHaveLength(25);
    expect(messages).toEqual(expect.arrayContaining(due(25)));
    expect(inputsOf('PutEvents').length).toBeGreaterThan(3);
  });

  it('that keep failing are reported', async () => {
    const { hints, clock } = await withEventBus({ putEventsFailureRate: 1 });
    await expect(clock.finish(hints.publish(due(2)))).rejects.toThrow('events:PutEvents failed for 2 of 2');
  });

  it.each([
    [-5, 0],
    [1001, 2000],
    [60 * MINUTE, 15 * MINUTE],
  ])('requeued for %i ms reach their own queue after %i', async (delayMs, expectedMs) => {
    const { hints, clock, account, received } = await withEventBus({ overHttp: true });
    const hint: Hint = { kind: 'RegistrationDue', claim: 'default-1' };
    const started = clock.now();
    await hints.requeue(hint, delayMs);
    await clock.finish(account.sqs.queue('register')!.whenVisible());
    expect(clock.now() - started).toBe(expectedMs);
    expect(received('register')).toEqual([hint]);
  });
});

describe('a queue message', () => {
  it.each([
    ['spotWarning', (account, id) => account.interruptions.spotWarning(id), 'SpotInterruption'],
    ['rebalance', rebalance, 'Rebalance'],
    ['scheduledMaintenance', scheduledMaintenance, 'ScheduledMaintenance'],
  ] as const)("from AWS's %s is an interruption", async (_name, announce, cause) => {
    const { account, clock, received } = await withEventBus();
    const { id } = launchForeign(account, { capacityType: 'spot' });
    announce(account, id);
    await clock.run(MINUTE);
    const startsAt = cause === 'ScheduledMaintenance' ? expect.any(Number) : undefined;
    expect(received('terminate')).toEqual([{ kind: 'Interruption', cause, instanceIds: [id], startsAt }]);
  });

  const body = (source: string, type: string, detail: object) =>
    JSON.stringify({ source, 'detail-type': type, detail });
  const stateChange = (source: string, state: string) =>
    body(source, 'EC2 Instance State-change Notification', { 'instance-id': 'i-1', state });

  it('about a state counts only when the instance is ending', () => {
    expect(parseMessage(stateChange('aws.ec2', 'stopping'))).toMatchObject({
      cause: 'StateChange',
      instanceIds: ['i-1'],
    });
    expect(parseMessage(stateChange('aws.ec2', 'running'))).toBeUndefined();
  });

  it.each([
    [{ startTime: 'Mon, 18 Jan 2027 09:00:00 GMT' }, { startsAt: Date.UTC(2027, 0, 18, 9) }],
    [{ startTime: 'soon' }, {}],
    [{ statusCode: 'closed' }, undefined],
  ])('from AWS Health with %o gives %o', (more, expected) => {
    const detail = { service: 'EC2', eventTypeCategory: 'scheduledChange', affectedEntities: [{ entityValue: 'i-1' }] };
    expect(parseMessage(body('aws.health', 'AWS Health Event', { ...detail, ...more }))).toEqual(
      expected && { kind: 'Interruption', cause: 'ScheduledMaintenance', instanceIds: ['i-1'], ...expected },
    );
  });

  it('from AWS Health counts only for scheduled changes', () => {
    const detail = { service: 'EC2', eventTypeCategory: 'issue', affectedEntities: [{ entityValue: 'i-1' }] };
    expect(parseMessage(body('aws.health', 'AWS Health Event', detail))).toBeUndefined();
  });

  it.each([
    ['is not JSON', '{', 'not JSON'],
    ['has no envelope', 'null', 'expected object'],
    ['lacks a field', body('dovetail', 'NodeChanged', { kind: 'NodeChanged' }), 'detail.node'],
    ["has an interruption's form but not AWS's source", stateChange('dovetail', 'terminated'), 'detail.kind'],
    [
      'calls itself an interruption',
      body('dovetail', 'Interruption', { kind: 'Interruption', instanceIds: ['i-1'] }),
      'detail.kind',
    ],
  ])('is refused if it %s', (_, text, complaint) => {
    expect(() => parseMessage(text)).toThrow(MalformedMessage);
    expect(() => parseMessage(text)).toThrow(complaint);
  });
});
