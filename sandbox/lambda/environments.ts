import type { Context as LambdaContext } from 'aws-lambda';
import type { Clock } from '../../lib/controllers/ports/clock.ts';
import { type Random, randomId } from '../../lib/model/values/random.ts';
import type { AccountLocation } from './cloudformation.ts';
import type { DeployedFunction } from './stack.ts';

export type FunctionHandler = (event: never, context: LambdaContext) => Promise<unknown>;

/**
 * A cold start. `killed` is aborted when Lambda would destroy the instance, whatever it is doing. `crash` destroys it
 * now, as running out of memory would.
 */
export type Instantiate = (fn: DeployedFunction, killed: AbortSignal, crash: () => void) => FunctionHandler;

type InvocationResult =
  | { outcome: 'Returned'; response: unknown; error?: undefined }
  | { outcome: 'Threw'; response?: undefined; error: unknown }
  | { outcome: 'TimedOut' | 'Crashed' | 'Stopped'; response?: undefined; error?: undefined };

export type Invocation = { function: string; cold: boolean } & InvocationResult;

export interface LambdaPlatform {
  account: AccountLocation;
  clock: Clock;
  random: Random;
  instantiate: Instantiate;
}

interface ExecutionEnvironment {
  kill: AbortController;
  handler?: FunctionHandler;
}

/** One function's instances. Each serves one invocation at a time, and stays warm for the next. */
export class ExecutionEnvironments {
  readonly #fn: DeployedFunction;
  readonly #platform: LambdaPlatform;
  #idle: ExecutionEnvironment[] = [];
  /** With the means to cut each one's invocation short. */
  readonly #busy = new Map<ExecutionEnvironment, AbortController>();
  #stopped = false;

  constructor(fn: DeployedFunction, platform: LambdaPlatform) {
    this.#fn = fn;
    this.#platform = platform;
  }

  get running(): number {
    return this.#busy.size;
  }

  async invoke(event: unknown): Promise<Invocation> {
    const environment = this.#idle.pop() ?? { kill: new AbortController() };
    const started = { function: this.#fn.name, cold: !environment.handler };
    if (this.#stopped) return { ...started, outcome: 'Stopped' };

    const invocationEnd = new AbortController();
    this.#busy.set(environment, invocationEnd);
    const interrupted = this.#platform.clock.sleep(this.#fn.timeoutMs, invocationEnd.signal).then(
      (): InvocationResult => ({
        outcome: this.#stopped ? 'Stopped' : invocationEnd.signal.aborted ? 'Crashed' : 'TimedOut',
      }),
    );
    const result = await Promise.race([this.#run(environment, event), interrupted]);
    // Without a reason, each abort would build an error and its stack.
    invocationEnd.abort(result.outcome);
    this.#busy.delete(environment);
    if (result.outcome === 'TimedOut' || this.#stopped) environment.kill.abort();
    if (!environment.kill.signal.aborted) this.#idle.push(environment);
    return { ...started, ...result };
  }

  recycle(): void {
    for (const { kill } of this.#idle.splice(0)) kill.abort();
  }

  stop(): void {
    this.#stopped = true;
    this.recycle();
    for (const [{ kill }, invocationEnd] of this.#busy) {
      kill.abort();
      invocationEnd.abort();
    }
  }

  #crash(environment: ExecutionEnvironment): void {
    environment.kill.abort();
    this.#busy.get(environment)?.abort();
    this.#idle = this.#idle.filter((each) => each !== environment);
  }

  async #run(environment: ExecutionEnvironment, event: unknown): Promise<InvocationResult> {
    try {
      environment.handler ??= this.#platform.instantiate(this.#fn, environment.kill.signal, () =>
        this.#crash(environment),
      );
      return { outcome: 'Returned', response: await environment.handler(event as never, this.#newContext()) };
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
