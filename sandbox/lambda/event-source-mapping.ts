import type { SQSRecord } from 'aws-lambda';
import { z } from 'zod';
import type { Queue } from '../aws/sqs/queue.ts';
import type { Invocation } from './environments.ts';
import type { QueueTrigger } from './stack.ts';

const responseSchema = z
  .object({ batchItemFailures: z.array(z.object({ itemIdentifier: z.string() })).nullish() })
  .nullish();

/** Feeds a queue to a function until `stopped`. At most `maximumConcurrency` batches are out at a time. */
export function consume(
  queue: Queue,
  trigger: QueueTrigger,
  invoke: (event: unknown) => Promise<Invocation>,
  stopped: AbortSignal,
): void {
  const inFlight = new Set<Promise<unknown>>();
  async function work(batch: SQSRecord[]): Promise<void> {
    const invocation = await invoke({ Records: batch });
    for (const { receiptHandle } of succeededRecords(batch, invocation, trigger)) queue.delete(receiptHandle);
  }
  async function poll(): Promise<void> {
    while (!stopped.aborted) {
      const batch = queue.receive(trigger.batchSize);
      if (batch.length === 0) {
        await queue.whenVisible(stopped);
        continue;
      }
      const working: Promise<unknown> = work(batch).then(() => inFlight.delete(working));
      inFlight.add(working);
      if (inFlight.size >= trigger.maximumConcurrency) await Promise.race(inFlight);
    }
  }
  void poll();
}

/** An error, a time-out, a response of the wrong shape or an unknown id each fail the whole batch. */
function succeededRecords(
  batch: SQSRecord[],
  invocation: Invocation,
  { reportsItemFailures }: QueueTrigger,
): SQSRecord[] {
  if (invocation.outcome !== 'Returned') return [];
  if (!reportsItemFailures) return batch;
  const response = responseSchema.safeParse(invocation.response);
  if (!response.success) return [];
  const failed = new Set(response.data?.batchItemFailures?.map(({ itemIdentifier }) => itemIdentifier));
  if ([...failed].some((id) => !batch.some(({ messageId }) => messageId === id))) return [];
  return batch.filter(({ messageId }) => !failed.has(messageId));
}
