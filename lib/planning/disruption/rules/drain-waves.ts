import { isCreatedSince } from '../../../model/objects/meta.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import { isDaemonPod, isFinished, isStaticPod } from '../../../model/pods.ts';
import { tolerates } from '../../../model/taints.ts';
import { SECOND } from '../../../model/values/duration.ts';
import { DISRUPTED_TAINT } from '../../../model/values/names.ts';

const CRITICAL_CLASSES = new Set<string | undefined>(['system-cluster-critical', 'system-node-critical']);
const LAST_WAVE = 4;
/** A scheduler that has not yet seen the cordon can still bind a pod, so no drain is shorter than this. */
export const CORDON_SEEN_WITHIN_MS = 5 * SECOND;

/** A daemon that tolerates the drain's taint has asked to stay to the end. Any other pod that does is evicted last. */
export function isDrainable(pod: Pod): boolean {
  return !isFinished(pod) && !isStaticPod(pod) && !(isDaemonPod(pod) && toleratesDrain(pod));
}

export function toleratesDrain(pod: Pod): boolean {
  return tolerates(pod.spec.tolerations, DISRUPTED_TAINT);
}

/** Ordinary pods, ordinary daemons, critical pods, critical daemons: each wave may need those after it to shut down. */
export function waveOf(pod: Pod): number {
  if (toleratesDrain(pod)) return LAST_WAVE;
  return (CRITICAL_CLASSES.has(pod.spec.priorityClassName) ? 2 : 0) + (isDaemonPod(pod) ? 1 : 0);
}

/** A pod gets past the cordon by a toleration, or by setting `nodeName`. The second shows only in its creation time. */
export function ignoredCordon(pod: Pod, startedAt: number): boolean {
  return isCreatedSince(pod, toleratesDrain(pod) ? startedAt : startedAt + CORDON_SEEN_WITHIN_MS + SECOND);
}
