import { type Random, seededRandom } from '../../model/values/random.ts';
import { searchPackings } from './branch-and-bound.ts';
import { costOf, type Load, type Meter, type Offer, partsOf, TOLERANCE, valueOfParts } from './model.ts';
import type { Quote } from './relaxation.ts';

/* Tears up a few nodes, wasteful ones by preference, and packs their pods again for as little or less. */

const STEPS_PER_MOVE = 700;
const MOST_TORN = 5;
const MOST_FOR_LARGE = 3;
const MOST_FOR_URGENT = 2;
/** The first node to be torn is the worst of this many, and each other the worse of two. */
const FIRST_DRAWS = 6;

function wasteOf({ offer, parts }: Load): number {
  return offer.price - valueOfParts(parts);
}

/** How many copies of which loads to tear up. */
function draw(loads: readonly Load[], random: Random): Map<Load, number> {
  const any = (): Load => loads[Math.floor(random() * loads.length)]!;
  const torn = new Map<Load, number>();
  for (let wanted = 2 + Math.floor(random() * (MOST_TORN - 1)), misses = 0; wanted > 0 && misses < 4; ) {
    let worst = any();
    for (let draws = torn.size === 0 ? FIRST_DRAWS : 2; draws > 1; draws--) {
      const other = any();
      if (wasteOf(other) > wasteOf(worst)) worst = other;
    }
    const copies = (torn.get(worst) ?? 0) + 1;
    if (copies > worst.copies) misses++;
    else {
      torn.set(worst, copies);
      wanted--;
    }
  }
  return torn;
}

/** `quotes` must be from the latest valuation of all that the loads hold. `stepsAt` says when to stop. */
export function repair(
  loads: readonly Load[],
  offers: readonly Offer[],
  quotes: readonly Quote[],
  stepsAt: (cost: number) => number,
): Load[] {
  const random = seededRandom(1);
  const meter: Meter = { steps: 0 };
  let current = loads.map((load) => ({ ...load }));
  for (let steps = stepsAt(costOf(current)); meter.steps < steps; ) {
    const torn = [...draw(current, random)];
    const old = torn.map(([{ offer, parts }, copies]) => ({ offer, parts, copies }));
    const parts = partsOf(old);
    const nodes = old.reduce((sum, { copies }) => sum + copies, 0);
    // An equal packing is taken too, since it may lead to a better one.
    const costToBeat = costOf(old) + TOLERANCE;
    meter.steps += 100 + 2 * parts.length;
    const search = {
      offers,
      quotes: quotes.filter(({ offer }) => offer.price < costToBeat),
      taste: { forLarge: random() * MOST_FOR_LARGE, forUrgent: random() * MOST_FOR_URGENT },
      costToBeat,
      mostNodes: nodes + Math.round(random()),
      steps: STEPS_PER_MOVE + 10 * parts.length,
      random,
    };
    const fresh = searchPackings(parts, search, meter);
    if (!fresh) continue;
    // What works for these nodes works for their copies.
    const times = Math.min(...torn.map(([load, copies]) => Math.floor(load.copies / copies)));
    for (const [load, copies] of torn) load.copies -= copies * times;
    for (const load of fresh) load.copies = times;
    current = current.filter(({ copies }) => copies > 0).concat(fresh);
    steps = stepsAt(costOf(current));
  }
  return current;
}
