import { type Random, seededRandom } from '../../model/values/random.ts';
import { holds } from './bin-types.ts';
import type { ItemType, PatternProblem } from './item-types.ts';
import { timesWithin } from './model.ts';
import { type Pattern, type PatternBin, PatternBuilder } from './pattern-builder.ts';
import type { Rating } from './relaxation.ts';
import { CoveringProgram } from './simplex.ts';

/*
 * Column generation, as for the cutting stock problem. A pattern is one way to fill a node. A linear programme finds
 * the cheapest mix of the patterns known so far, and its dual prices say what a pod of each item type costs in that
 * mix. A new pattern improves the mix if its pods, at those prices, are worth more than its node costs. Candidates are
 * generated at random, either from scratch or by varying a pattern that is in use.
 */

/** The search ends with the first round that saves less than this share of the cost. */
const MIN_SAVING = 0.001;
const MAX_ROUNDS = 25;
const TRIES_PER_ITEM_TYPE = 3;
const TRIES_PER_ROUND = 150;
/** A pattern's value must exceed its price by this share, to be worth a pivot. */
const MIN_GAIN = 0.001;
/** When a pattern is varied, one item type always loses some pods, and each other does with this probability. */
const REDUCE_PROBABILITY = 0.3;

/** What a pod costs on nodes that hold only its item type. */
function priceAlone({ easiest, size, maxPerNode }: ItemType, bins: readonly PatternBin[]): number {
  let least = Infinity;
  for (let i = 0; i < bins.length; i++) {
    const { binType, room } = bins[i]!;
    if (binType.binMasks[easiest.binSet] === 0) continue;
    least = Math.min(least, binType.price / Math.min(maxPerNode, Math.floor(timesWithin(size, room))));
  }
  return least;
}

class PatternSearch {
  readonly program: CoveringProgram<Pattern>;
  readonly #types: readonly ItemType[];
  /** The best value for money first. */
  readonly #bins: readonly PatternBin[];
  readonly #builder: PatternBuilder;
  readonly #random: Random = seededRandom(1);

  constructor(types: readonly ItemType[], bins: readonly PatternBin[]) {
    this.#types = types;
    this.#bins = bins;
    this.#builder = new PatternBuilder(types);
    // A little above the cost of the single-type patterns, so that those enter the basis too.
    const artificialCosts = types.map((type) => priceAlone(type, bins) * (1 + 2 * MIN_GAIN));
    this.program = new CoveringProgram(
      types.map(({ count }) => count),
      artificialCosts,
    );
  }

  tryPattern(): void {
    const { program } = this;
    const [one, other] = [this.#randomInt(this.#types.length), this.#randomInt(this.#types.length)];
    const popular = program.basis[program.solution[one]! > program.solution[other]! ? one : other];
    const bin = popular && this.#random() < 0.5 ? this.#vary(popular) : this.#startNew(popular?.bin);
    this.#builder.complete(bin, program.prices, this.#random() / 2);
    if (this.#builder.value(program.prices) > bin.binType.price * (1 + MIN_GAIN)) {
      program.tryColumn(this.#builder.toPattern(bin));
    }
  }

  #vary({ bin, rows, amounts }: Pattern): PatternBin {
    this.#builder.clear(bin);
    const reduced = this.#randomInt(rows.length);
    for (let i = 0; i < rows.length; i++) {
      this.#builder.add(
        rows[i]!,
        i === reduced || this.#random() < REDUCE_PROBABILITY ? this.#randomInt(amounts[i]!) : amounts[i]!,
      );
    }
    return bin;
  }

  /** Starts with some pods of a random item type, on a bin that is in use or on a random one, favouring better bins. */
  #startNew(inUse: PatternBin | undefined): PatternBin {
    const bins = this.#bins;
    const row = this.#randomInt(this.#types.length);
    const { easiest, size } = this.#types[row]!;
    let bin = this.#random() < 0.5 ? inUse : undefined;
    let next = Math.floor(this.#random() ** 3 * bins.length);
    while (!bin || !holds(bin.binType, easiest)) bin = bins[next++ % bins.length];
    this.#builder.clear(bin);
    this.#builder.add(row, Math.ceil(this.#random() ** 1.5 * Math.floor(timesWithin(size, bin.room))));
    return bin;
  }

  #randomInt(limit: number): number {
    return Math.floor(this.#random() * limit);
  }
}

/** The patterns of the cheapest mix found, each with its fractional number of nodes. */
export function cheapestMix(
  { types, tightGroups }: PatternProblem,
  ratings: readonly Rating[],
): { pattern: Pattern; nodes: number }[] {
  const slots = tightGroups.map(({ most }) => most);
  const rows = types.map((_, row) => row);
  const bins = ratings.map(({ binType }) => ({
    binType,
    room: binType.room.concat(slots),
    types: rows.filter((row) => holds(binType, types[row]!.easiest)),
  }));
  const search = new PatternSearch(types, bins);
  const { program } = search;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const before = program.cost;
    for (let i = 0; i < TRIES_PER_ROUND + TRIES_PER_ITEM_TYPE * types.length; i++) search.tryPattern();
    if (program.cost > before * (1 - MIN_SAVING)) break;
  }
  return program.basis.flatMap((pattern, i) => (pattern ? { pattern, nodes: program.solution[i]! } : []));
}
