import { type Random, seededRandom } from '../../model/values/random.ts';
import { holds } from './bin-types.ts';
import { timesWithin } from './model.ts';
import { type Frame, type Pattern, Sketch } from './pattern-builder.ts';
import type { Kind, Kinds } from './pattern-rows.ts';
import type { Quote } from './relaxation.ts';
import { CoveringProgram } from './simplex.ts';

/*
 * Column generation. A linear programme finds the cheapest mix of the patterns known so far, and its dual prices say
 * what a pod of each kind costs in that mix. A new pattern whose pods cost more than its node improves the mix. New
 * patterns are sketched at random, either afresh or by varying one that is in use.
 */

/** The search ends with the first round that saves less than this share of the cost. */
const LEAST_SAVING = 0.001;
const MOST_ROUNDS = 25;
const SKETCHES_PER_KIND = 3;
const SKETCHES_PER_ROUND = 150;
/** A pattern must beat its price by this share, to be worth a step of the programme. */
const LEAST_GAIN = 0.001;
/** How likely a varied pattern is to lose pods of each kind, beside the one kind that always loses some. */
const THINNING = 0.3;

/** What a pod costs on nodes that hold only its kind. */
function priceAlone({ model, size, mostPerNode }: Kind, frames: readonly Frame[]): number {
  let least = Infinity;
  for (let i = 0; i < frames.length; i++) {
    const { offer, room } = frames[i]!;
    if (offer.sites[model.binSet] === 0) continue;
    least = Math.min(least, offer.price / Math.min(mostPerNode, Math.floor(timesWithin(size, room))));
  }
  return least;
}

class PatternSearch {
  readonly program: CoveringProgram<Pattern>;
  readonly #kinds: readonly Kind[];
  /** The best value for money first. */
  readonly #frames: readonly Frame[];
  readonly #sketch: Sketch;
  readonly #random: Random = seededRandom(1);

  constructor(kinds: readonly Kind[], frames: readonly Frame[]) {
    this.#kinds = kinds;
    this.#frames = frames;
    this.#sketch = new Sketch(kinds);
    // A little dearer than the plainest patterns, so that those are taken into the mix too.
    const stopgaps = kinds.map((kind) => priceAlone(kind, frames) * (1 + 2 * LEAST_GAIN));
    this.program = new CoveringProgram(
      kinds.map(({ count }) => count),
      stopgaps,
    );
  }

  tryPattern(): void {
    const { program } = this;
    const [one, other] = [this.#below(this.#kinds.length), this.#below(this.#kinds.length)];
    const popular = program.basis[program.bought[one]! > program.bought[other]! ? one : other];
    const frame = popular && this.#random() < 0.5 ? this.#vary(popular) : this.#startAfresh(popular?.frame);
    this.#sketch.complete(frame, program.prices, this.#random() / 2);
    if (this.#sketch.worth(program.prices) > frame.offer.price * (1 + LEAST_GAIN)) {
      program.offer(this.#sketch.toPattern(frame));
    }
  }

  #vary({ frame, rows, amounts }: Pattern): Frame {
    this.#sketch.clear(frame);
    const thinned = this.#below(rows.length);
    for (let i = 0; i < rows.length; i++) {
      this.#sketch.add(rows[i]!, i === thinned || this.#random() < THINNING ? this.#below(amounts[i]!) : amounts[i]!);
    }
    return frame;
  }

  /** Starts with some pods of any one kind, on a frame that is in use or else on any, the better ones more often. */
  #startAfresh(inUse: Frame | undefined): Frame {
    const frames = this.#frames;
    const row = this.#below(this.#kinds.length);
    const { model, size } = this.#kinds[row]!;
    let frame = this.#random() < 0.5 ? inUse : undefined;
    let next = Math.floor(this.#random() ** 3 * frames.length);
    while (!frame || !holds(frame.offer, model)) frame = frames[next++ % frames.length];
    this.#sketch.clear(frame);
    this.#sketch.add(row, Math.ceil(this.#random() ** 1.5 * Math.floor(timesWithin(size, frame.room))));
    return frame;
  }

  #below(limit: number): number {
    return Math.floor(this.#random() * limit);
  }
}

/** Patterns, and how many nodes of each would hold the kinds most cheaply if nodes came in fractions. */
export function cheapestMix({ kinds, tight }: Kinds, quotes: readonly Quote[]): { pattern: Pattern; nodes: number }[] {
  const places = tight.map(({ most }) => most);
  const rows = kinds.map((_, row) => row);
  const frames = quotes.map(({ offer }) => ({
    offer,
    room: offer.room.concat(places),
    kinds: rows.filter((row) => holds(offer, kinds[row]!.model)),
  }));
  const search = new PatternSearch(kinds, frames);
  const { program } = search;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const before = program.cost;
    for (let i = 0; i < SKETCHES_PER_ROUND + SKETCHES_PER_KIND * kinds.length; i++) search.tryPattern();
    if (program.cost > before * (1 - LEAST_SAVING)) break;
  }
  return program.basis.flatMap((pattern, i) => (pattern ? { pattern, nodes: program.bought[i]! } : []));
}
