import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { QueueName } from '../../model/hints.ts';
import { groupBy } from '../../model/values/collections.ts';
import { messageOf } from '../../model/values/errors.ts';
import type { Delivery } from '../ports/hints.ts';
import type { Context, Failures } from '../ports/index.ts';
import { tryEach } from '../shared/concurrency.ts';
import { describeInstances, nodeFinder } from './lookup.ts';
import { performStep } from './perform.ts';
import { reconcile } from './reconciler.ts';

interface BatchResult {
  failures: Failures;
  /** The claims that were there before the batch, and are gone after it. */
  released: NodeClaim[];
}

/**
 * Finds the claims that a batch of messages is about, and reconciles each once. A message fails, and so comes again, only
 * if the work on one of its own claims failed.
 */
export async function reconcileClaims<T extends object>(
  context: Context,
  as: QueueName,
  deliveries: readonly Delivery<T>[],
  claimsOf: (message: T) => Promise<(NodeClaim | undefined)[]>,
): Promise<BatchResult> {
  const found: { delivery: Delivery<T>; claim: NodeClaim }[] = [];
  const lookupFailures = await tryEach(deliveries, async (delivery) => {
    for (const claim of await claimsOf(delivery.message)) if (claim) found.push({ delivery, claim });
  });
  for (const { item, error } of lookupFailures) {
    context.log.error('Could not act on a message', { hint: item.message, cause: messageOf(error) });
  }

  const byClaim = [...groupBy(found, ({ claim }) => claim.metadata.name).values()];
  const claims = byClaim.map(([{ claim }]) => claim);
  // A new node must open even while EC2 throttles, so registering never asks it anything.
  const observe = await describeInstances(context, as === 'register' ? [] : claims);
  const nodes = nodeFinder(context);
  const released: NodeClaim[] = [];
  const failed = await tryEach(byClaim, async (messages) => {
    const [{ claim }] = messages;
    const { nextStepAt } = claim.status;
    const isDue = messages.some(({ delivery: { message } }) => 'dueAt' in message && message.dueAt === nextStepAt);
    const request = {
      as,
      perform: performStep,
      nodes,
      instance: observe(claim),
      dueAt: isDue ? nextStepAt : undefined,
    };
    if (!(await reconcile(context, claim, request))) released.push(claim);
  });
  for (const { item, error } of failed) {
    context.log.error('Could not advance a claim', { claim: item[0].claim.metadata.name, cause: messageOf(error) });
  }

  const retried = [
    ...lookupFailures.map(({ item }) => item),
    ...failed.flatMap(({ item }) => item.map((each) => each.delivery)),
  ];
  return { failures: [...new Set(retried.map(({ id }) => id))], released };
}
