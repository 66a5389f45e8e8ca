import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import middy from '@middy/core';
import { connect } from '../lib/adapters/aws/api/connection.ts';
import { createPublisher } from '../lib/adapters/aws/event-bus.ts';
import {
  admit,
  hasSecretPath,
  PUBLISH_WITHIN_MS,
  type UrlRequest,
  type UrlResponse,
} from '../lib/adapters/lambda/admission.ts';
import { HINT_SOURCE, readEnvironment, webhookEnvironment } from '../lib/adapters/lambda/environment.ts';
import { once } from '../lib/adapters/lambda/once.ts';
import { type Handler, MIDDY_OPTIONS, type Runtime } from '../lib/adapters/lambda/runtime.ts';
import { JsonLog } from '../lib/adapters/telemetry/json-log.ts';
import { systemClock } from '../lib/adapters/telemetry/system-clock.ts';

export function createHandler(runtime: Runtime): Handler<UrlRequest, UrlResponse> {
  const instance = once(() => {
    const { EVENT_BUS: busName, LOG_LEVEL, WEBHOOK_SECRET: secret } = readEnvironment(webhookEnvironment, runtime.env);
    const { clock = systemClock, random = Math.random, log = new JsonLog(LOG_LEVEL) } = runtime;
    const events = connect(EventBridgeClient, runtime.aws, { timeoutMs: PUBLISH_WITHIN_MS });
    const publish = createPublisher({ events, busName, source: HINT_SOURCE, clock, random, attempts: 2 });
    return { secret, publish, clock, log };
  });

  return middy<UrlRequest, UrlResponse>(MIDDY_OPTIONS)
    .before(({ event }) => (hasSecretPath(event, instance().secret) ? undefined : { statusCode: 404 }))
    .before(({ context }) => {
      const { log } = instance();
      if (log instanceof JsonLog) log.beginInvocation(context);
    })
    .handler((request) => admit(instance(), request));
}

export const handler = createHandler({ env: process.env });
