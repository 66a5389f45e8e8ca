import type { z } from 'zod';
import type { Clock } from '../../../controllers/ports/clock.ts';
import { CloudError } from '../../../controllers/ports/cloud.ts';
import type { Log, Metrics } from '../../../controllers/ports/telemetry.ts';
import { describeIssues } from '../../../model/values/errors.ts';
import type { Random } from '../../../model/values/random.ts';
import type { AwsClients } from './clients.ts';
import { AwsFailure, failureOf } from './failure.ts';
import { Pacer, PUT_OFF } from './rate-limiter.ts';
import { mayPass, retrying } from './retry.ts';

export interface GatewayOptions {
  clients: AwsClients;
  clock: Clock;
  random: Random;
  log: Log;
  metrics: Metrics;
}

type Send<T> = (clients: AwsClients) => Promise<T>;

/** The one way to the account: each call is paced, retried and counted. Actions are named as in IAM. */
export class Gateway {
  readonly clock: Clock;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly #clients: AwsClients;
  readonly #random: Random;
  readonly #pacer: Pacer;

  constructor({ clients, clock, random, log, metrics }: GatewayOptions) {
    this.clock = clock;
    this.log = log;
    this.metrics = metrics;
    this.#clients = clients;
    this.#random = random;
    this.#pacer = new Pacer(clock);
  }

  region(): Promise<string> {
    return this.#clients.ec2.config.region();
  }

  call<T>(action: string, send: Send<T>, { retries = mayPass } = {}): Promise<T> {
    return retrying(action, () => this.#attempt(action, send), {
      clock: this.clock,
      random: this.#random,
      retries: (failure) => failure.code !== PUT_OFF && retries(failure),
    });
  }

  /** As `call`, except that the error `code` is an answer like any other, and gives undefined. */
  callUnless<T>(code: string, action: string, send: Send<T>): Promise<T | undefined> {
    return this.call(action, (clients) =>
      send(clients).catch((error: unknown) => {
        if (error instanceof Error && error.name === code) return undefined;
        throw error;
      }),
    );
  }

  /** The items of every page, or a failure: never a part. Pages may be short or empty before the last. */
  async list<Page extends { NextToken?: string }, Item>(
    action: string,
    send: (clients: AwsClients, token: string | undefined) => Promise<Page>,
    itemsOf: (page: Page) => readonly Item[] | undefined,
  ): Promise<Item[]> {
    const items: Item[] = [];
    let token: string | undefined;
    do {
      const page = await this.call(action, (clients) => send(clients, token));
      if (token && page.NextToken === token) {
        throw new AwsFailure('Unavailable', 'RepeatedPage', `${action} gave the same page twice`);
      }
      items.push(...(itemsOf(page) ?? []));
      token = page.NextToken;
    } while (token);
    return items;
  }

  /** For a throttle that came inside an answer, where `call` cannot see it. */
  slowDown(action: string): void {
    this.#pacer.drain(action);
  }

  async #attempt<T>(action: string, send: Send<T>): Promise<T> {
    await this.#pacer.admit(action);
    try {
      return await send(this.#clients);
    } catch (error) {
      const failure = failureOf(action, error);
      if (failure.kind === 'Throttled') this.#pacer.drain(action);
      if (action.startsWith('ec2:')) this.metrics.record('Ec2Errors', 1, failure.kind);
      throw failure;
    }
  }
}

/** The SDK types every field as optional. This insists on those that we need. */
export function understood<T>(schema: z.ZodType<T>, answer: unknown, subject: string): T {
  const result = schema.safeParse(answer);
  if (result.success) return result.data;
  throw new CloudError('Unavailable', `AWS described ${subject} incompletely: ${describeIssues(result.error)}`);
}
