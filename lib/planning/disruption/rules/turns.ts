import { z } from 'zod';
import { isCreatedSince, isDeleting, keyOf } from '../../../model/objects/meta.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import { isBound } from '../../../model/pods.ts';
import { isSafeToEvict } from '../../../model/protection.ts';
import { isServing, isSurged } from '../../../model/surge.ts';
import { MINUTE, SECOND, timestampSchema } from '../../../model/values/duration.ts';
import { needsSuccessor } from '../../cluster/pods.ts';

/* In the drains of moves, a workload's replicas leave in turn: the next goes when an earlier one's successor is Ready. */

/** How long a successor may take to become Ready. A Deployment waits as long for progress by default. */
export const SUCCESSOR_TIMEOUT_MS = 10 * MINUTE;
/** A controller has created a successor this long after its pod is gone. */
const SUCCESSOR_CREATED_WITHIN_MS = 5 * SECOND;

/** A pod that a drain has decided to evict. Every drain counts it as gone from then on, whatever its own listing shows. */
export const turnSchema = z.object({ workload: z.string(), pod: z.string(), at: timestampSchema });
export type Turn = z.infer<typeof turnSchema>;

/** A StatefulSet's successor has the name of the pod before it, so the UID is needed too. */
export function turnIdOf(pod: Pod): string {
  return `${pod.metadata.name}/${pod.metadata.uid}`;
}

/** A quarter, as in a Deployment's default rolling update. So a large workload leaves in about four turns. */
export function mostReplicasAway(replicas: number): number {
  return Math.max(1, Math.floor(replicas / 4));
}

export interface WorkloadState {
  /** Such as `Deployment shop/web`. */
  workload: string;
  /** Its unfinished pods, on all nodes and on none. */
  pods: readonly Pod[];
  /** Its controller's `replicas`, if that can be read. */
  wanted: number | undefined;
  /** Those that were taken in the last `SUCCESSOR_TIMEOUT_MS`. */
  turns: readonly Turn[];
}

export interface DrainFacts {
  startedAt: number;
  now: number;
  isForSaving: boolean;
}

export interface TurnDecision {
  evict: Pod[];
  /** What becomes of the other pods, if there are any. */
  rest?:
    | { kind: 'Waiting' }
    | { kind: 'Blocked'; message: string }
    /** It is the last Ready replica, and no other is on its way. */
    | { kind: 'Last'; pod: Pod };
}

/** Which of the pods that are `due` on one node may be evicted now. They are among `state.pods`. */
export function decideTurn(due: readonly Pod[], state: WorkloadState, drain: DrainFacts): TurnDecision {
  const { workload, pods, wanted, turns } = state;
  const existing = pods.filter(needsSuccessor);
  if ((wanted ?? existing.length) === 0) return { evict: [...due] };

  const taken = new Set(turns.map(({ pod }) => pod));
  const ready = pods.filter((pod) => isServing(pod) && (due.includes(pod) || !taken.has(turnIdOf(pod))));
  const unready = existing.filter((pod) => !isDeleting(pod) && !isServing(pod));
  const isStarting = (pod: Pod): boolean => isCreatedSince(pod, drain.now - SUCCESSOR_TIMEOUT_MS);
  const isSuccessor = (pod: Pod): boolean => isCreatedSince(pod, drain.startedAt);
  // A replica that failed before this drain is not waited for. Nor is one without a node, which may need this one gone.
  const abandoned = unready.filter((pod) => !isStarting(pod) && !(isSuccessor(pod) && isBound(pod)));
  // A StatefulSet creates no pod after one that is not Ready, so the missing ones are away however old their turns are.
  const hasFailedSuccessor = unready.some((pod) => !isStarting(pod) && !abandoned.includes(pod));
  const expected =
    hasFailedSuccessor && wanted !== undefined
      ? wanted
      : Math.min(wanted ?? Number.POSITIVE_INFINITY, existing.length + uncreatedSuccessors(state, drain.now));
  const leastReady = Math.max(1, expected - abandoned.length - mostReplicasAway(expected));

  const rankOf = (pod: Pod): number => (taken.has(turnIdOf(pod)) ? 0 : isSurged(pod) ? 1 : 2);
  const queue = due.filter(isServing).sort((a, b) => rankOf(a) - rankOf(b));
  const evict = [...due.filter((pod) => !isServing(pod)), ...queue.splice(0, Math.max(0, ready.length - leastReady))];
  const [next] = queue;
  if (!next) return { evict };

  const isAnyAway = expected > ready.length + unready.length;
  const hasRecentTurn = turns.some(({ pod }) => !due.some((each) => turnIdOf(each) === pod));
  if (evict.length > 0 || unready.some(isStarting) || (isAnyAway && hasRecentTurn)) {
    return { evict, rest: { kind: 'Waiting' } };
  }
  const late = unready.find(isSuccessor);
  if (ready.length === 1 && !late && !isAnyAway && !isSurged(next)) return { evict, rest: { kind: 'Last', pod: next } };
  const successor = late ? `Its replica ${keyOf(late)} is not Ready after 10m.` : 'No other is starting.';
  return {
    evict,
    rest: { kind: 'Blocked', message: `${keyOf(next)}: ${workload} cannot spare it. ${successor}` },
  };
}

/** How many evicted pods may still lack a successor. It may count too many, since `wanted` bounds the sum. */
function uncreatedSuccessors({ pods, wanted, turns }: WorkloadState, now: number): number {
  const byId = new Map(pods.map((pod) => [turnIdOf(pod), pod]));
  return turns.filter(({ pod: id, at }) => {
    const pod = byId.get(id);
    if (pod) return isDeleting(pod);
    return wanted !== undefined || now < Date.parse(at) + SUCCESSOR_CREATED_WITHIN_MS;
  }).length;
}

/** Whether a workload may be left with no Ready pod for a moment. */
export function acceptsGap(pods: readonly Pod[], { isForSaving }: DrainFacts): boolean {
  return !isForSaving || pods.every(isSafeToEvict);
}

/** Whether pods that came back to a node may all stop with it. Where a gap is accepted, others get time to land elsewhere. */
export function mayStopTogether(returned: readonly Pod[], { pods, turns }: WorkloadState, drain: DrainFacts): boolean {
  const gone = new Set([...turns.map(({ pod }) => pod), ...returned.map(turnIdOf)]);
  if (pods.some((pod) => isServing(pod) && !gone.has(turnIdOf(pod)))) return true;
  const isLone = pods.filter((pod) => !isDeleting(pod)).length <= 1;
  return acceptsGap(returned, drain) && (isLone || drain.now > drain.startedAt + SUCCESSOR_TIMEOUT_MS);
}
