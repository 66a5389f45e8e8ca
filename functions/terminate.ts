import { readHintOrInterruption } from '../lib/adapters/lambda/deliveries.ts';
import type { Runtime } from '../lib/adapters/lambda/runtime.ts';
import { type QueueHandler, queueHandler } from '../lib/adapters/lambda/workflow-handler.ts';
import { terminate } from '../lib/controllers/nodeclaim/terminate.ts';

export function createHandler(runtime: Runtime): QueueHandler {
  return queueHandler(runtime, terminate, readHintOrInterruption);
}

export const handler = createHandler({ env: process.env });
