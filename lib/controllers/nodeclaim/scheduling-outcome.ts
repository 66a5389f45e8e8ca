import type { NodeClaim } from '../../model/api/node-claim.ts';
import { conditionOf, isDeleting, keyOf } from '../../model/objects/meta.ts';
import type { Node } from '../../model/objects/node.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isPending, workloadOf } from '../../model/pods.ts';
import { MINUTE, SECOND } from '../../model/values/duration.ts';
import { LABEL } from '../../model/values/names.ts';
import type { Context } from '../ports/index.ts';
import { clearFailures, countFailure } from '../shared/breaker.ts';
import { doEach } from '../shared/concurrency.ts';
import { listAll } from '../shared/snapshot.ts';
import { writeStatus } from '../shared/writes.ts';
import { ageMs, pollDelayMs } from './next-step.ts';
import { clearNominations } from './steering/nomination.ts';
import { readPods } from './steering/planned-pods.ts';
import type { StepResult } from './step.ts';

/** While pods land this often, those that are still absent are not worth reading. */
const BUSY_MS = 5 * SECOND;
/** How long planned pods keep their seats on an open node on which no pod lands. */
const ASSIGNMENT_TIMEOUT_MS = 30 * SECOND;
/** A nomination that still stands has not been tried yet, and the scheduler may have thousands of pods to get through. */
const NOMINATION_TIMEOUT_MS = 3 * MINUTE;

/** Watches over an open node until its planned pods have landed, or have had their chance. */
export async function waitForPodsToBind(context: Context, claim: NodeClaim, node: Node): Promise<StepResult> {
  const { name } = node.metadata;
  const boundPods = await listAll(context, 'Pod', { fieldSelector: `spec.nodeName=${name}` });
  const now = context.clock.now();
  const openMs = ageMs(claim.status.openedAt, now);
  const boundTimes = boundPods.flatMap((pod) => conditionOf(pod, 'PodScheduled')?.lastTransitionTime ?? []);
  const quietMs = Math.min(openMs, ...boundTimes.map((time) => ageMs(time, now)));
  const later = { claim, waitMs: pollDelayMs(openMs, 5 * SECOND) };
  const bound = new Set(boundPods.map(keyOf));
  const notYetBound = (claim.status.plannedPods ?? []).filter((key) => !bound.has(key));
  if (notYetBound.length > 0 && quietMs < BUSY_MS && openMs < NOMINATION_TIMEOUT_MS) return later;

  const waiting = (await readPods(context, notYetBound)).filter(isPending);
  const nominees = waiting.filter(({ status }) => status?.nominatedNodeName === name);
  const mayStillBind = nominees.length > 0 || (waiting.length > 0 && quietMs < ASSIGNMENT_TIMEOUT_MS);
  if (mayStillBind && openMs < NOMINATION_TIMEOUT_MS) return later;

  // With a pod on its way out, a nomination may be the scheduler's own, for a preemption.
  if (!boundPods.some(isDeleting)) await clearNominations(context, nominees);
  await recordSchedulingOutcome(context, claim, boundPods, waiting);
  const settled = await writeStatus(context.cluster, claim, { plannedPods: null, plannedWorkloads: null });
  if (waiting.length > 0) await context.hints.publish([{ kind: 'PodsPending' }]);
  return { claim: settled };
}

/** A node that took no pod of a workload for which it was bought counts towards that workload's breaker. */
async function recordSchedulingOutcome(
  context: Context,
  claim: NodeClaim,
  boundPods: readonly Pod[],
  unbound: readonly Pod[],
): Promise<void> {
  const bound = new Set(boundPods.map(workloadOf));
  await clearFailures(
    context,
    [...bound].map((workload) => ({ scope: 'Workload', name: workload })),
  );
  const refused = new Set(unbound.map(workloadOf).filter((workload) => !bound.has(workload)));
  const cause = `Node ${claim.status.nodeName} opened, but took none of its pods.`;
  // The nodes of one plan count once: a spread that is short of room in one zone strands pods on many.
  const batch = claim.metadata.labels?.[LABEL.batch];
  await doEach(refused, (name) => countFailure(context, { scope: 'Workload', name }, cause, batch));
}
