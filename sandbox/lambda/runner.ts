import { EventEmitter, setMaxListeners } from 'node:events';
import { z } from 'zod';
import { sumBy } from '../../lib/model/values/collections.ts';
import { timestamp } from '../../lib/model/values/duration.ts';
import type { Account } from '../aws/account.ts';
import type { Queue } from '../aws/sqs/queue.ts';
import { deploy } from './deploy.ts';
import { ExecutionEnvironments, type Invocation, type LambdaPlatform } from './environments.ts';
import { consume } from './event-source-mapping.ts';
import { type DeployedFunction, type DeployedStack, loadStack } from './stack.ts';

export interface RunnerOptions extends LambdaPlatform {
  account: Account;
  /** serverless.yml with its defaults, unless given. */
  stack?: DeployedStack;
}

const urlResponseSchema = z.object({
  statusCode: z.int(),
  headers: z.record(z.string(), z.string()).optional(),
  body: z.string().default(''),
});
export type HttpResponse = z.infer<typeof urlResponseSchema>;

/** Lambda in this process: it deploys serverless.yml into a stand-in account, and invokes its functions. */
export class LambdaRunner extends EventEmitter<{ invoked: [Invocation] }> {
  readonly functions: readonly DeployedFunction[];
  readonly #options: RunnerOptions;
  readonly #environments: Map<string, ExecutionEnvironments>;
  readonly #sources: Queue[];
  readonly #stopping = new AbortController();

  constructor(options: RunnerOptions) {
    super();
    const { account, stack = loadStack(account) } = options;
    deploy(stack, account);
    this.functions = stack.functions;
    this.#options = options;
    this.#environments = new Map(stack.functions.map((fn) => [fn.name, new ExecutionEnvironments(fn, options)]));
    this.#sources = stack.functions.flatMap(({ queues }) => queues.map(({ queueArn }) => account.sqs.queue(queueArn)));
    setMaxListeners(0, this.#stopping.signal);
  }

  /** Consumes the queues, and fires each schedule now and then at its rate. */
  start(): void {
    for (const { name, queues, scheduleIntervalsMs } of this.functions) {
      for (const trigger of queues) {
        const queue = this.#options.account.sqs.queue(trigger.queueArn);
        consume(queue, trigger, (event) => this.invoke(name, event), this.#stopping.signal);
      }
      for (const intervalMs of scheduleIntervalsMs) void this.#repeat(name, intervalMs);
    }
  }

  /** Kills every instance, and leaves no timer behind. Call it before the account is closed. */
  stop(): void {
    this.#stopping.abort();
    for (const environments of this.#environments.values()) environments.stop();
  }

  /** Whatever the function does, it resolves, with the outcome. */
  async invoke(name: string, event: unknown = {}): Promise<Invocation> {
    const invocation = await this.#environmentsOf(name).invoke(event);
    this.emit('invoked', invocation);
    return invocation;
  }

  /** Drops the idle instances of one function, or of all, so that the next start is cold. */
  recycle(name?: string): void {
    for (const environments of name ? [this.#environmentsOf(name)] : this.#environments.values())
      environments.recycle();
  }

  groupsOf(principal: string): string[] {
    return this.functions.find((fn) => fn.principal === principal)?.groups ?? [];
  }

  /** Whether no function is running and no message awaits one. Dead letters do not count. */
  isQuiet(): boolean {
    return sumBy(this.#environments.values(), ({ running }) => running) + sumBy(this.#sources, messagesIn) === 0;
  }

  deadLetters(): number {
    const unconsumed = this.#options.account.sqs.queues().filter((queue) => !this.#sources.includes(queue));
    return sumBy(unconsumed, messagesIn);
  }

  get webhookPath(): string {
    return `/${this.#functionWithUrl().env.WEBHOOK_SECRET}`;
  }

  /** A POST to the Function URL. As in Lambda, a function that fails gives 502. */
  async post(target: string, body: string): Promise<HttpResponse> {
    const [rawPath, rawQueryString = ''] = target.split('?');
    const requestContext = { http: { method: 'POST', path: rawPath } };
    const event = { version: '2.0', rawPath, rawQueryString, requestContext, body, isBase64Encoded: false };
    const { response } = await this.invoke(this.#functionWithUrl().name, event);
    return urlResponseSchema.safeParse(response).data ?? { statusCode: 502, body: 'Internal Server Error' };
  }

  /** Sends an AdmissionReview as the API server would. */
  admit(review: unknown): Promise<HttpResponse> {
    return this.post(this.webhookPath, JSON.stringify(review));
  }

  async #repeat(name: string, intervalMs: number): Promise<void> {
    const { clock } = this.#options;
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      void this.invoke(name, { source: 'aws.events', 'detail-type': 'Scheduled Event', time: timestamp(clock.now()) });
      await clock.sleep(intervalMs, signal);
    }
  }

  #environmentsOf(name: string): ExecutionEnvironments {
    const environments = this.#environments.get(name);
    if (!environments) throw new Error(`The stack has no function ${name}`);
    return environments;
  }

  #functionWithUrl(): DeployedFunction {
    const fn = this.functions.find(({ hasUrl }) => hasUrl);
    if (!fn) throw new Error('The stack was deployed without a Function URL');
    return fn;
  }
}

function messagesIn(queue: Queue): number {
  const { visible, inFlight, delayed } = queue.depth();
  return visible + inFlight + delayed;
}
