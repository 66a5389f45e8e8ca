import type { Pod } from './objects/pod.ts';
import { durationMs, durationSchema } from './values/duration.ts';
import { ANNOTATION } from './values/names.ts';

/** Whether a pod asks not to be evicted: for good with `true`, or for a duration counted from its start. */
export function isProtected({ metadata, status }: Pod, now: number): boolean {
  const value = metadata.annotations?.[ANNOTATION.doNotDisrupt];
  if (value === 'true' || metadata.annotations?.[ANNOTATION.doNotEvict] === 'true') return true;
  const duration = durationSchema.safeParse(value);
  if (!duration.success) return false;
  return !status?.startTime || now < Date.parse(status.startTime) + durationMs(duration.data);
}
