import type { Context as LambdaContext } from 'aws-lambda';
import type { Clock } from '../../lib/controllers/ports/clock.ts';
import { type Random, randomId } from '../../lib/model/values/random.ts';
import type { Region } from './cloudformation.ts';
import type { DeployedFunction } from './stack.ts';

export type Handler = (event: never, context: LambdaContext) => Promise<unknown>;

/**
 * A cold start. `killed` is aborted when Lambda would destroy the instance, whatever it is doing. `crash` destroys it
 * now, as running out of memory would.
 */
export type Instantiate = (fn: DeployedFunction, killed: AbortSignal, crash: () => void) => Handler;

type Ending =
  | { outcome: 'Returned'; response: unknown; error?: undefined }
  | { outcome: 'Threw'; response?: undefined; error: unknown }
  | { outcome: 'TimedOut' | 'Crashed' | 'Stopped'; response?: undefined; error?: undefined };

export type Invocation = { function: string; cold: boolean } & Ending;

export interface Platform {
  account: Region;
  clock: Clock;
  random: Random;
  instantiate: Instantiate;
}

interface Instance {
  life: AbortController;
  handler?: Handler;
}

/** One function's instances. Each serves one invocation at a time, and stays warm for the next. */
export class Instances {
  readonly #fn: DeployedFunction;
  readonly #platform: Platform;
  #idle: Instance[] = [];
  /** With the means to cut each one's invocation short. */
  readonly #busy = new Map<Instance, AbortController>();
  #stopped = false;

  constructor(fn: DeployedFunction, platform: Platform) {
    this.#fn = fn;
    this.#platform = platform;
  }

  get running(): number {
    return this.#busy.size;
  }

  async invoke(event: unknown): Promise<Invocation> {
    const instance = this.#idle.pop() ?? { life: new AbortController() };
    const started = { function: this.#fn.name, cold: !instance.handler };
    if (this.#stopped) return { ...started, outcome: 'Stopped' };

    const over = new AbortController();
    this.#busy.set(instance, over);
    const cutShort = this.#platform.clock
      .sleep(this.#fn.timeoutMs, over.signal)
      .then((): Ending => ({ outcome: this.#stopped ? 'Stopped' : over.signal.aborted ? 'Crashed' : 'TimedOut' }));
    const ending = await Promise.race([this.#run(instance, event), cutShort]);
    // Without a reason, each abort would build an error and its stack.
    over.abort(ending.outcome);
    this.#busy.delete(instance);
    if (ending.outcome === 'TimedOut' || this.#stopped) instance.life.abort();
    if (!instance.life.signal.aborted) this.#idle.push(instance);
    return { ...started, ...ending };
  }

  recycle(): void {
    for (const { life } of this.#idle.splice(0)) life.abort();
  }

  stop(): void {
    this.#stopped = true;
    this.recycle();
    for (const [{ life }, over] of this.#busy) {
      life.abort();
      over.abort();
    }
  }

  #crash(instance: Instance): void {
    instance.life.abort();
    this.#busy.get(instance)?.abort();
    this.#idle = this.#idle.filter((each) => each !== instance);
  }

  async #run(instance: Instance, event: unknown): Promise<Ending> {
    try {
      instance.handler ??= this.#platform.instantiate(this.#fn, instance.life.signal, () => this.#crash(instance));
      return { outcome: 'Returned', response: await instance.handler(event as never, this.#newContext()) };
    } catch (error) {
      return { outcome: 'Threw', error };
    }
  }

  #newContext(): LambdaContext {
    const { fullName, timeoutMs, memoryMiB } = this.#fn;
    const { account, clock, random } = this.#platform;
    const deadline = clock.now() + timeoutMs;
    const context: Omit<LambdaContext, 'done' | 'fail' | 'succeed'> = {
      awsRequestId: randomId(random),
      callbackWaitsForEmptyEventLoop: false,
      functionName: fullName,
      functionVersion: '$LATEST',
      invokedFunctionArn: `arn:aws:lambda:${account.region}:${account.id}:function:${fullName}`,
      logGroupName: `/aws/lambda/${fullName}`,
      logStreamName: 'sandbox',
      memoryLimitInMB: String(memoryMiB),
      getRemainingTimeInMillis: () => Math.max(0, deadline - clock.now()),
    };
    // The type still lists the callback methods that nodejs24.x dropped.
    return context as LambdaContext;
  }
}
