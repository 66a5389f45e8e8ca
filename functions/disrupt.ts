import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { readDeliveries, readHint } from '../lib/adapters/lambda/deliveries.ts';
import type { Handler, Runtime } from '../lib/adapters/lambda/runtime.ts';
import { workflowHandler } from '../lib/adapters/lambda/workflow-handler.ts';
import { disrupt } from '../lib/controllers/disruption/disrupt.ts';

/** An event with no records is the schedule's. A batch is served by one pass, so it succeeds or fails as a whole. */
export function createHandler(runtime: Runtime): Handler<Partial<SQSEvent>, SQSBatchResponse> {
  return workflowHandler(runtime, async (context, { Records }) => {
    await disrupt(context, Records ? readDeliveries(Records, readHint, context.log) : 'Schedule');
    return { batchItemFailures: [] };
  });
}

export const handler = createHandler({ env: process.env });
