import type { Pod } from '../../../lib/model/objects/pod.ts';
import { isBound, isPodReady } from '../../../lib/model/pods.ts';
import { groupBy } from '../../../lib/model/values/collections.ts';
import type { StoredPod } from '../schemas.ts';
import { DELETION_COST } from '../validation.ts';
import { readyTimeOf } from './owners.ts';

const PHASES = ['Pending', 'Unknown', 'Running'];
const NANOSECONDS_PER_MS = 1e6;

/**
 * Sorts pods as a ReplicaSet does when it scales down: the first is deleted first. `related` are the active pods of
 * all the ReplicaSets of the same Deployment. They are counted once, so one scale-down can empty a crowded node.
 */
export function inScaleDownOrder(pods: readonly Pod[], related: readonly Pod[], now: number): Pod[] {
  const relatedByNode = groupBy(related, ({ spec }) => spec.nodeName);
  const ranks: ((pod: StoredPod) => number)[] = [
    (pod) => Number(isBound(pod)),
    ({ status }) => PHASES.indexOf(status?.phase ?? 'Pending'),
    (pod) => Number(isPodReady(pod)),
    ({ metadata }) => Number(metadata.annotations?.[DELETION_COST] ?? 0),
    ({ spec }) => -(relatedByNode.get(spec.nodeName)?.length ?? 0),
  ];

  /** The younger goes first. Ages within the same power of two count as alike, and then the UID decides. */
  const compareAges = (a: Pod, b: Pod, timeOf: (pod: Pod) => number | undefined): number => {
    const [first, second] = [timeOf(a), timeOf(b)];
    if (first === undefined || second === undefined || first === second) return 0;
    const magnitude = (time: number): number =>
      now > time ? Math.floor(Math.log2((now - time) * NANOSECONDS_PER_MS)) : -1;
    return magnitude(first) - magnitude(second) || (String(a.metadata.uid) < String(b.metadata.uid) ? -1 : 1);
  };

  return pods.toSorted((a, b) => {
    for (const rank of ranks) if (rank(a) !== rank(b)) return rank(a) - rank(b);
    return compareAges(a, b, readyTimeOf) || restartsOf(b) - restartsOf(a) || compareAges(a, b, creationTimeOf);
  });
}

function restartsOf({ status }: StoredPod): number {
  return Math.max(0, ...(status?.containerStatuses ?? []).map(({ restartCount = 0 }) => restartCount));
}

function creationTimeOf({ metadata: { creationTimestamp } }: Pod): number | undefined {
  return creationTimestamp === undefined ? undefined : Date.parse(creationTimestamp);
}
