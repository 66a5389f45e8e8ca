import type { RunContext } from '../run-context.ts';
import { brokenLimit, CLAIM, ownInstances, PROVISIONER, provisionerConfigOf } from './facts.ts';

/** Only a launch can break these, so they are checked at the very moment of each. */
export function watchSpending(run: RunContext): void {
  const launchedFor = new Map<string | undefined, string>();
  run.simulation.account.instances.on('launched', ({ id, tags, type, capacityType }) => {
    const claim = tags[CLAIM];
    run.recordEvent('instance launched', `${id}, ${capacityType} ${type.name}, for ${claim}`);
    const earlier = launchedFor.get(claim);
    if (earlier) run.recordViolation('one instance for each claim', `${claim} has had both ${earlier} and ${id}`);
    launchedFor.set(claim, id);

    const provisioner = provisionerConfigOf(run, tags[PROVISIONER]);
    const broken = provisioner
      ? brokenLimit(run, provisioner, ownInstances(run))
      : 'it is tagged with no provisioner of this world';
    if (broken) run.recordViolation('no limit exceeded', `with ${id}, ${broken}`);
  });
}
