import middy from '@middy/core';
import type { Context as LambdaContext, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import type { Delivery } from '../../controllers/ports/hints.ts';
import type { Context, Failures } from '../../controllers/ports/index.ts';
import { EmbeddedMetrics } from '../telemetry/embedded-metrics.ts';
import { JsonLog } from '../telemetry/json-log.ts';
import { readDeliveries } from './deliveries.ts';
import { readEnvironment, type WorkflowEnvironment, workflowEnvironment } from './environment.ts';
import { once } from './once.ts';
import { buildPorts } from './ports.ts';
import { type Handler, MIDDY_OPTIONS, type Runtime } from './runtime.ts';

/** A handler that runs `work` against the ports. They are built at its first invocation and kept while it is warm. */
export function workflowHandler<Event, Result>(
  runtime: Runtime,
  work: (context: Context, event: Event, environment: WorkflowEnvironment) => Promise<Result>,
): Handler<Event, Result> {
  const instance = once(() => {
    const environment = readEnvironment(workflowEnvironment, runtime.env);
    const log = runtime.log ?? new JsonLog(environment.LOG_LEVEL);
    const metrics = runtime.metrics ?? new EmbeddedMetrics(environment.CLUSTER_NAME);
    return { environment, ports: buildPorts(environment, { ...runtime, log, metrics }) };
  });

  function flushMetrics(): void {
    const { metrics } = instance().ports;
    if (metrics instanceof EmbeddedMetrics) metrics.flush();
  }

  return middy<Event, Result>(MIDDY_OPTIONS)
    .before(({ context }) => {
      const { log } = instance().ports;
      if (log instanceof JsonLog) log.beginInvocation(context);
    })
    .after(flushMetrics)
    .onError(({ error }) => {
      // The error goes on to Lambda, which counts it and retries the batch.
      instance().ports.log.error('Invocation failed', { error });
      flushMetrics();
    })
    .handler((event: Event, lambda: LambdaContext) => {
      const { environment, ports } = instance();
      const context = { ...ports, deadline: ports.clock.now() + lambda.getRemainingTimeInMillis() };
      return work(runtime.intercept?.(context) ?? context, event, environment);
    });
}

export type QueueHandler = Handler<SQSEvent, SQSBatchResponse>;

/** A handler for SQS batches. Only the messages that the controller reports as failed go back to the queue. */
export function queueHandler<Message>(
  runtime: Runtime,
  controller: (context: Context, deliveries: Delivery<Message>[]) => Promise<Failures>,
  read: (record: SQSRecord, environment: WorkflowEnvironment) => Message | undefined,
): QueueHandler {
  return workflowHandler(runtime, async (context, { Records = [] }: SQSEvent, environment) => {
    const deliveries = readDeliveries(Records, (record) => read(record, environment), context.log);
    const failures = deliveries.length > 0 ? await controller(context, deliveries) : [];
    return { batchItemFailures: [...new Set(failures)].map((itemIdentifier) => ({ itemIdentifier })) };
  });
}
