import { keyOf } from '../../lib/model/objects/meta.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { SECOND } from '../../lib/model/values/duration.ts';

/** Annotations that give one pod its own times, in seconds. `Infinity` means never. */
export const START_SECONDS = 'sandbox.dovetail.sh/start-seconds';
export const STOP_SECONDS = 'sandbox.dovetail.sh/stop-seconds';
/** From Running until the pod succeeds. A pod without it runs until it is deleted. */
export const RUN_SECONDS = 'sandbox.dovetail.sh/run-seconds';

export interface PodTimes {
  /** From Running, which a pod is as soon as it is bound, until it is Ready. */
  podStartMs: number;
  /** How long a pod takes to exit, unless its grace period ends first. */
  podStopMs: number;
}

/** The pod's own times where it has them, and what is wrong with any annotation that had to be ignored. */
export function timesOf(pod: Pod, defaults: PodTimes): PodTimes & { podRunMs: number; problems: string[] } {
  const problems: string[] = [];
  const read = (annotation: string, defaultMs: number): number => {
    const text = pod.metadata.annotations?.[annotation];
    if (text === undefined) return defaultMs;
    if (/^(\d+(\.\d+)?|Infinity)$/.test(text)) return Number(text) * SECOND;
    problems.push(`Pod ${keyOf(pod)}: ${annotation} must be a number of seconds; found ${JSON.stringify(text)}`);
    return defaultMs;
  };
  return {
    podStartMs: read(START_SECONDS, defaults.podStartMs),
    podStopMs: read(STOP_SECONDS, defaults.podStopMs),
    podRunMs: read(RUN_SECONDS, Number.POSITIVE_INFINITY),
    problems,
  };
}
