import type { NodeClaim } from '../../model/api/node-claim.ts';
import { SECOND } from '../../model/values/duration.ts';
import { messageOf } from '../../model/values/errors.ts';
import { nodeFinder } from '../nodeclaim/lookup.ts';
import { performStep } from '../nodeclaim/perform.ts';
import { reconcile } from '../nodeclaim/reconciler.ts';
import { dueHint } from '../nodeclaim/step.ts';
import type { Context } from '../ports/index.ts';
import { tryEach } from '../shared/concurrency.ts';
import { requeue } from '../shared/requeue.ts';
import type { Pass } from './pass.ts';
import { reportLaunch } from './report.ts';

const RETRY_AFTER_MS = 2 * SECOND;

/** Launches the claims that a pass has committed, and returns them as they then are. It needs no Lease. */
export async function launchAll(context: Context, pass: Pass): Promise<NodeClaim[]> {
  const claims: NodeClaim[] = [];
  // The pods' Events are recorded in the background, so that they delay no launch.
  let reported = Promise.resolve();
  const nodes = nodeFinder(context);
  const failures = await tryEach(pass.committed, async (claim) => {
    const after = await reconcile(context, claim, { as: 'provision', perform: performStep, nodes });
    if (!after) return;
    claims.push(after);
    reported = reported.then(() => reportLaunch(context, pass, after));
  });
  // Should even this fail, the sweep finds the claim overdue.
  await tryEach(failures, ({ item: claim, error }) => {
    context.log.error('Could not advance a claim', { claim: claim.metadata.name, cause: messageOf(error) });
    return requeue(context, dueHint('provision', claim), RETRY_AFTER_MS);
  });
  await reported;
  return claims;
}
