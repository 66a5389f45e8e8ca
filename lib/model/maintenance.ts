import type { NodeClaim } from './api/node-claim.ts';
import { ANNOTATION } from './values/names.ts';

/** When AWS will stop or reboot a claim's instance. If it has announced nothing, never. */
export function maintenanceTimeOf({ metadata }: NodeClaim): number {
  const time = metadata.annotations?.[ANNOTATION.maintenanceAt];
  return (time && Date.parse(time)) || Number.POSITIVE_INFINITY;
}
