import { MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import type { RunContext } from '../run-context.ts';
import type { FaultProfile } from './profile.ts';

/** The faults that last, with their longest spells. */
const LONGEST_MS = {
  'API server away': 4 * MINUTE,
  'EC2 throttles': 2 * MINUTE,
  'termination fails': 4 * MINUTE,
  'paged read cut short': 3 * MINUTE,
  // Two sightings ten minutes apart are proof, so this spell is shorter and comes only once.
  'EKS denies the cluster': 4 * MINUTE,
};

export type Outage = keyof typeof LONGEST_MS;

/** Outages, which outlast any retry. */
export class Outages {
  readonly #run: RunContext;
  readonly #profile: FaultProfile;
  readonly #endsAt = new Map<Outage, number>();

  constructor(run: RunContext, profile: FaultProfile, faultPeriodMs: number) {
    this.#run = run;
    this.#profile = profile;
    for (const outage of Object.keys(LONGEST_MS) as Outage[]) {
      for (let minute = 0; minute < faultPeriodMs; minute += MINUTE) {
        if (!profile.shouldInject(outage)) continue;
        run.after(minute + profile.rng.int(0, MINUTE), () => this.#begin(outage));
        if (outage === 'EKS denies the cluster') break;
      }
    }
  }

  isActive(outage: Outage): boolean {
    return this.#profile.has(outage) && this.#run.simulation.clock.now() < (this.#endsAt.get(outage) ?? 0);
  }

  #begin(outage: Outage): void {
    this.#endsAt.set(outage, this.#run.simulation.clock.now() + this.#profile.rng.int(2 * SECOND, LONGEST_MS[outage]));
  }
}
