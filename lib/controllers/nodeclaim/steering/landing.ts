import type { NodeClaim } from '../../../model/api/node-claim.ts';
import { conditionOf, isDeleting, keyOf } from '../../../model/objects/meta.ts';
import type { Node } from '../../../model/objects/node.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import { isPending, workloadOf } from '../../../model/pods.ts';
import { MINUTE, SECOND } from '../../../model/values/duration.ts';
import { LABEL } from '../../../model/values/names.ts';
import type { Context } from '../../ports/index.ts';
import { clearFailures, countFailure } from '../../shared/breaker.ts';
import { doEach } from '../../shared/concurrency.ts';
import { listAll } from '../../shared/snapshot.ts';
import { writeStatus } from '../../shared/writes.ts';
import { ageMs, pollDelayMs } from '../next-step.ts';
import type { Progress } from '../step.ts';
import { withdraw } from './nomination.ts';
import { readPods } from './planned-pods.ts';

/** While pods land this often, those that are still absent are not worth reading. */
const BUSY_MS = 5 * SECOND;
/** How long planned pods keep their seats on an open node on which no pod lands. */
const SEATS_HELD_MS = 30 * SECOND;
/** A nomination that still stands has not been tried yet, and the scheduler may have thousands of pods to get through. */
const LONGEST_HOLD_MS = 3 * MINUTE;

/** Watches over an open node until its planned pods have landed, or have had their chance. */
export async function awaitLanding(context: Context, claim: NodeClaim, node: Node): Promise<Progress> {
  const { name } = node.metadata;
  const residents = await listAll(context, 'Pod', { fieldSelector: `spec.nodeName=${name}` });
  const now = context.clock.now();
  const openMs = ageMs(claim.status.openedAt, now);
  const landings = residents.flatMap((pod) => conditionOf(pod, 'PodScheduled')?.lastTransitionTime ?? []);
  const quietMs = Math.min(openMs, ...landings.map((time) => ageMs(time, now)));
  const later = { claim, waitMs: pollDelayMs(openMs, 5 * SECOND) };
  const landed = new Set(residents.map(keyOf));
  const absent = (claim.status.plannedPods ?? []).filter((key) => !landed.has(key));
  if (absent.length > 0 && quietMs < BUSY_MS && openMs < LONGEST_HOLD_MS) return later;

  const waiting = (await readPods(context, absent)).filter(isPending);
  const nominees = waiting.filter(({ status }) => status?.nominatedNodeName === name);
  const mayLand = nominees.length > 0 || (waiting.length > 0 && quietMs < SEATS_HELD_MS);
  if (mayLand && openMs < LONGEST_HOLD_MS) return later;

  // With a pod on its way out, a nomination may be the scheduler's own, for a preemption.
  if (!residents.some(isDeleting)) await withdraw(context, nominees);
  await judge(context, claim, residents, waiting);
  const settled = await writeStatus(context.cluster, claim, { plannedPods: null, plannedWorkloads: null });
  if (waiting.length > 0) await context.hints.publish([{ kind: 'PodsPending' }]);
  return { claim: settled };
}

/** A node that took no pod of a workload for which it was bought counts towards that workload's breaker. */
async function judge(
  context: Context,
  claim: NodeClaim,
  residents: readonly Pod[],
  stranded: readonly Pod[],
): Promise<void> {
  const landed = new Set(residents.map(workloadOf));
  await clearFailures(
    context,
    [...landed].map((workload) => ({ scope: 'Workload', name: workload })),
  );
  const refused = new Set(stranded.map(workloadOf).filter((workload) => !landed.has(workload)));
  const cause = `Node ${claim.status.nodeName} opened, but took none of its pods.`;
  // The nodes of one plan count once: a spread that is short of room in one zone strands pods on many.
  const batch = claim.metadata.labels?.[LABEL.batch];
  await doEach(refused, (name) => countFailure(context, { scope: 'Workload', name }, cause, batch));
}
