import { isAsleep } from '../../../model/sleep.ts';
import type { DisruptionMethod } from './method.ts';
import { causeOf } from './plan-builder.ts';

/** Removes all nodes of a provisioner during its hours of sleep. */
export const sleep: DisruptionMethod = {
  reason: 'Asleep',
  detector(provisioner, { snapshot }) {
    const message = isAsleep(provisioner, snapshot.now)
      ? `Provisioner ${provisioner.metadata.name} is asleep.`
      : undefined;
    return () => message;
  },
  addMoves(plan, candidates) {
    for (const candidate of candidates) plan.addMove([candidate], causeOf(candidate));
  },
};
