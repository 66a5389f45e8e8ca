import { maintenanceTimeOf } from '../../../model/maintenance.ts';
import { timestamp } from '../../../model/values/duration.ts';
import type { DisruptionMethod } from './method.ts';
import { rollOut } from './rollout.ts';

/** Replaces nodes ahead of AWS's maintenance. One that is still there as the time nears is drained by its claim's own steps. */
export const maintenance: DisruptionMethod = {
  reason: 'ScheduledMaintenance',
  detector:
    () =>
    ({ claim }) => {
      const time = claim ? maintenanceTimeOf(claim) : Number.POSITIVE_INFINITY;
      return Number.isFinite(time)
        ? `AWS has scheduled maintenance on its instance for ${timestamp(time)}.`
        : undefined;
    },
  addMoves: (plan, candidates) => rollOut(plan, candidates, 'ScheduledMaintenance'),
};
