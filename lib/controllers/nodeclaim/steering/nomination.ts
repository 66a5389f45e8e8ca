import { keyOf } from '../../../model/objects/meta.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import { isDaemonPod, isPending } from '../../../model/pods.ts';
import { SECOND } from '../../../model/values/duration.ts';
import { messageOf } from '../../../model/values/errors.ts';
import type { Context } from '../../ports/index.ts';
import { backoffMs } from '../../shared/backoff.ts';
import { doEach, tryEach } from '../../shared/concurrency.ts';
import { isNearDeadline } from '../../shared/deadline.ts';
import { listAll, UNBOUND_PODS } from '../../shared/listing.ts';
import { ignoreConflict, isConflict, preconditionsOf } from '../../shared/writes.ts';
import { readPods } from './planned-pods.ts';

/** The DaemonSet controller sets this on each of its pods. */
const DAEMON_LABEL = 'pod-template-generation';
const FIRST_PAUSE_MS = 250;
/** More pods than one node usually takes. For more, one list is quicker than a read of each. */
const MAX_SINGLE_READS = 120;

/** By pod's `NAMESPACE/NAME`, the name of its node. */
export type Nominations = ReadonlyMap<string, string>;

/** Nominates pods that have no nomination. One that has changed since it was read is left for the next round. */
export async function nominate(context: Context, pods: readonly Pod[], nominations: Nominations): Promise<void> {
  const failures = await tryEach(pods.filter(lacksNomination), async (pod) => {
    if (isNearDeadline(context)) return;
    const status = { nominatedNodeName: nominations.get(keyOf(pod)) };
    await context.cluster.patchStatus('Pod', pod.metadata, { metadata: preconditionsOf(pod), status });
  });
  const fault = failures.find(({ error }) => !isConflict(error));
  if (fault)
    throw new Error(`Could not nominate ${keyOf(fault.item)}: ${messageOf(fault.error)}`, { cause: fault.error });
}

/**
 * Nominates again, for up to `timeoutMs`, until all pods are nominated at once. The scheduler clears that of each pod
 * which it tries while the node is cordoned, and every node that joins makes it try them all.
 */
export async function restoreNominations(context: Context, nominations: Nominations, timeoutMs: number): Promise<void> {
  const giveUpAt = context.clock.now() + timeoutMs;
  const read = async (): Promise<Pod[]> =>
    nominations.size <= MAX_SINGLE_READS
      ? readPods(context, [...nominations.keys()])
      : (await listAll(context, 'Pod', UNBOUND_PODS)).filter((pod) => nominations.has(keyOf(pod)));
  for (let retries = 0; (await read()).some(lacksNomination); retries++) {
    const pauseMs = backoffMs(retries, FIRST_PAUSE_MS);
    const isLast = context.clock.now() + pauseMs >= giveUpAt || isNearDeadline(context, 20 * SECOND + pauseMs);
    // A cleared nomination can itself make the scheduler try all pods again. Restoring it at once would repeat that for ever.
    if (!isLast) await context.clock.sleep(pauseMs);
    await nominate(context, await read(), nominations);
    if (isLast) return;
  }
}

/** DaemonSets' pods that the scheduler has yet to get to, by node. Unless they are nominated too, others take their room. */
export async function waitingDaemons(context: Context): Promise<{ pod: Pod; nodeName: string }[]> {
  const pods = await listAll(context, 'Pod', { ...UNBOUND_PODS, labelSelector: DAEMON_LABEL });
  return pods.filter(isDaemonPod).flatMap((pod) => {
    const [term] =
      pod.spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
    const nodeName = term?.matchFields?.[0]?.values?.[0];
    return nodeName ? { pod, nodeName } : [];
  });
}

/** A nomination that outlived its assignment would reserve room for nothing, and look like a preemption under way. */
export function clearNominations({ cluster }: Context, pods: readonly Pod[]): Promise<void> {
  return doEach(pods, (pod) =>
    ignoreConflict(
      cluster.patchStatus('Pod', pod.metadata, { metadata: preconditionsOf(pod), status: { nominatedNodeName: null } }),
    ),
  );
}

function lacksNomination(pod: Pod): boolean {
  return isPending(pod) && !pod.status?.nominatedNodeName;
}
