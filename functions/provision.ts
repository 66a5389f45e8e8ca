import { readHint } from '../lib/adapters/lambda/deliveries.ts';
import type { Runtime } from '../lib/adapters/lambda/runtime.ts';
import { type QueueHandler, queueHandler } from '../lib/adapters/lambda/workflow-handler.ts';
import { provision } from '../lib/controllers/provisioning/provision.ts';

export function createHandler(runtime: Runtime): QueueHandler {
  return queueHandler(runtime, provision, readHint);
}

export const handler = createHandler({ env: process.env });
