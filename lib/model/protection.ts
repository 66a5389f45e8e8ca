import type { NodeClaim } from './api/node-claim.ts';
import { controllerOf } from './objects/meta.ts';
import type { Pod } from './objects/pod.ts';
import { durationMs, durationSchema, SECOND } from './values/duration.ts';
import { ANNOTATION } from './values/names.ts';

const DEFAULT_GRACE_SECONDS = 30;

/** Whether a pod asks not to be evicted: for good with `true`, or for a duration counted from its start. */
export function isProtected({ metadata, status }: Pod, now: number): boolean {
  const value = metadata.annotations?.[ANNOTATION.doNotDisrupt];
  if (value === 'true' || metadata.annotations?.[ANNOTATION.doNotEvict] === 'true') return true;
  const duration = durationSchema.safeParse(value);
  if (!duration.success) return false;
  return !status?.startTime || now < Date.parse(status.startTime) + durationMs(duration.data);
}

/** What a pod says of being evicted by an autoscaler, if it says anything. */
export function isSafeToEvict({ metadata }: Pod): boolean | undefined {
  const value = metadata.annotations?.[ANNOTATION.safeToEvict];
  return value === 'true' || value === 'false' ? value === 'true' : undefined;
}

/** Whether an eviction would lose a pod's work: it runs to an end, as those of Jobs, workflows and CI runners do. */
export function mustFinish(pod: Pod): boolean {
  const { restartPolicy = 'Always' } = pod.spec;
  return (controllerOf(pod)?.kind === 'Job' || restartPolicy !== 'Always') && !isSafeToEvict(pod);
}

/** Whether a drain waits for a pod instead of evicting it. Only the drain of a voluntary move has time for a Job. */
export function isHeldInDrain(pod: Pod, claim: NodeClaim | undefined, now: number): boolean {
  return isProtected(pod, now) || (claim !== undefined && leavesByMove(claim) && mustFinish(pod));
}

/** Whether a node is in a move, and nothing more urgent, such as a spot interruption, has overtaken that. */
export function leavesByMove({ status: { move, removalReason } }: NodeClaim): boolean {
  return move !== undefined && (removalReason ?? move.reason) === move.reason;
}

/** When a drain's `terminationGracePeriod` runs out. Without one, never. */
export function drainDeadline({ spec, metadata }: NodeClaim): number {
  if (!spec.terminationGracePeriod || !metadata.deletionTimestamp) return Number.POSITIVE_INFINITY;
  return Date.parse(metadata.deletionTimestamp) + durationMs(spec.terminationGracePeriod);
}

export function terminationGraceMs({ spec }: Pod): number {
  return (spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS) * SECOND;
}
