import { vi } from 'vitest';
import { builtinCatalog } from '../../../lib/model/catalog/builtin/index.ts';
import { seededRandom } from '../../../lib/model/values/random.ts';
import { Account } from '../../../sandbox/aws/account.ts';
import type { Instantiate, Invocation } from '../../../sandbox/lambda/environments.ts';
import { LambdaRunner } from '../../../sandbox/lambda/runner.ts';
import { VirtualClock } from '../../../sandbox/time/virtual-clock.ts';

/** The stack as it ships, in a fresh stand-in account, with handlers of the test's choosing. It is not started. */
export function deployment(handlers: (world: { account: Account; clock: VirtualClock }) => Instantiate) {
  const clock = new VirtualClock(Date.UTC(2026, 11, 1));
  const random = seededRandom(1);
  const account = new Account({ catalog: builtinCatalog(), clock, random });
  const runner = new LambdaRunner({ account, clock, random, instantiate: handlers({ account, clock }) });
  const invocations: Invocation[] = [];
  runner.on('invoked', (invocation) => invocations.push(invocation));
  const queue = (name: string) => account.sqs.queue(`dovetail-demo-${name}`);
  return {
    account,
    clock,
    runner,
    queue,
    send: (name: string, MessageBody: string) =>
      account.call('dovetail-demo-sweep', 'sqs', 'SendMessage', { QueueUrl: queue(name).url, MessageBody }),
    invocationsOf: (name: string) => invocations.filter((invocation) => invocation.function === name),
  };
}

export const spiedLog = () => ({ debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() });
