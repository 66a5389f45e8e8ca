import { durationMs } from '../../../model/values/duration.ts';
import type { DisruptionMethod } from './method.ts';
import { launchTimeOf, rollOut } from './rollout.ts';

/** Replaces nodes that are older than `expireAfter`. */
export const expiry: DisruptionMethod = {
  reason: 'Expired',
  detector({ spec: { disruption } }, { snapshot: { now } }) {
    const { expireAfter } = disruption;
    return (node) =>
      now - launchTimeOf(node, now) >= durationMs(expireAfter)
        ? `It is older than expireAfter, ${expireAfter}.`
        : undefined;
  },
  addMoves: (plan, candidates) => rollOut(plan, candidates, 'Expired'),
};
