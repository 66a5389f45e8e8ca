import type { Trial } from '../run-context.ts';
import { brokenLimit, CLAIM, ownInstances, PROVISIONER, poolOf } from './facts.ts';

/** Only a launch can break these, so they are checked at the very moment of each. */
export function watchSpending(trial: Trial): void {
  const launchedFor = new Map<string | undefined, string>();
  trial.simulation.account.instances.on('launched', ({ id, tags, type, capacityType }) => {
    const claim = tags[CLAIM];
    trial.happened('instance launched', `${id}, ${capacityType} ${type.name}, for ${claim}`);
    const earlier = launchedFor.get(claim);
    if (earlier) trial.violated('one instance for each claim', `${claim} has had both ${earlier} and ${id}`);
    launchedFor.set(claim, id);

    const pool = poolOf(trial, tags[PROVISIONER]);
    const broken = pool
      ? brokenLimit(trial, pool, ownInstances(trial))
      : 'it is tagged with no provisioner of this world';
    if (broken) trial.violated('no limit exceeded', `with ${id}, ${broken}`);
  });
}
