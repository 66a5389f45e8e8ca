import { MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import type { Trial } from '../run-context.ts';
import type { Weather } from './profile.ts';

/** The faults that last, with their longest spells. */
const LONGEST_MS = {
  'API server away': 4 * MINUTE,
  'EC2 throttles': 2 * MINUTE,
  'paged read cut short': 3 * MINUTE,
  // Two sightings ten minutes apart are proof, so this spell is shorter and comes only once.
  'EKS denies the cluster': 4 * MINUTE,
};

export type Spell = keyof typeof LONGEST_MS;

/** Outages, which outlast any retry. */
export class Spells {
  readonly #trial: Trial;
  readonly #weather: Weather;
  readonly #endsAt = new Map<Spell, number>();

  constructor(trial: Trial, weather: Weather, stormMs: number) {
    this.#trial = trial;
    this.#weather = weather;
    for (const spell of Object.keys(LONGEST_MS) as Spell[]) {
      for (let minute = 0; minute < stormMs; minute += MINUTE) {
        if (!weather.strikes(spell)) continue;
        trial.after(minute + weather.dice.int(0, MINUTE), () => this.#begin(spell));
        if (spell === 'EKS denies the cluster') break;
      }
    }
  }

  holds(spell: Spell): boolean {
    return this.#weather.has(spell) && this.#trial.simulation.clock.now() < (this.#endsAt.get(spell) ?? 0);
  }

  #begin(spell: Spell): void {
    this.#endsAt.set(spell, this.#trial.simulation.clock.now() + this.#weather.dice.int(2 * SECOND, LONGEST_MS[spell]));
  }
}
