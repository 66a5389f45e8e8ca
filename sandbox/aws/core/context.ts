import { createHash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Clock } from '../../../lib/controllers/ports/clock.ts';
import type { Random } from '../../../lib/model/values/random.ts';
import type { Conditions } from './behavior.ts';

export const ACCOUNT_ID = '111122223333';
export const CLUSTER_NAME = 'demo';

export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

/** An EC2 id that is the same in every run, so that a restarted sandbox does not look like drift. */
export function stableId(prefix: string, name: string): string {
  return `${prefix}-0${sha256(name).slice(0, 16)}`;
}

/** What every service of one account shares: its place, time, chance and conditions. */
export class AccountContext {
  readonly region: string;
  readonly clock: Clock;
  readonly random: Random;
  readonly conditions: Conditions;
  readonly #closing = new AbortController();
  readonly closed: AbortSignal = this.#closing.signal;
  #idCount = 0;

  constructor(region: string, clock: Clock, random: Random, conditions: Conditions) {
    this.region = region;
    this.clock = clock;
    this.random = random;
    this.conditions = conditions;
    setMaxListeners(0, this.closed);
  }

  arn(service: string, resource: string): string {
    return `arn:aws:${service}:${this.region}:${ACCOUNT_ID}:${resource}`;
  }

  /** A new EC2 id. Its last digits count up, so that no two are alike whatever `random` yields. */
  newId(prefix: string): string {
    return `${prefix}-0${this.#randomHex()}${this.#countingHex()}`;
  }

  newUuid(): string {
    const digits = this.#randomHex() + this.#randomHex() + this.#randomHex() + this.#countingHex();
    return digits.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }

  /** Runs `work` later, unless the account has closed by then. */
  after(delayMs: number, work: () => void): void {
    void this.clock.sleep(delayMs, this.closed).then(() => {
      if (!this.closed.aborted) work();
    });
  }

  close(): void {
    this.#closing.abort();
  }

  #randomHex(): string {
    return hex(Math.floor(this.random() * 2 ** 32));
  }

  #countingHex(): string {
    return hex(++this.#idCount);
  }
}

function hex(word: number): string {
  return word.toString(16).padStart(8, '0');
}
