import { getOrCreate, sumBy } from '../../model/values/collections.ts';
import { type Part, podsIn, type Shape, valueOfParts } from './model.ts';
import { type Crowd, isInCrowd, mostTogether } from './node-counters.ts';
import type { Valuation } from './relaxation.ts';

/** Shapes of one size and family, which can stand in for each other as long as their zones and caps allow. */
export interface Kind {
  /** The hardest to place first. */
  shapes: Shape[];
  /** The easiest. A pattern follows its rules. */
  model: Shape;
  /** The model's, followed by its place in each tight crowd. */
  size: number[];
  count: number;
  mostPerNode: number;
}

export interface Kinds {
  kinds: Kind[];
  /** Crowds so large that most nodes need a member. Patterns count their places as room. */
  tight: Crowd[];
}

/** The rarest kinds, up to this share of the batch, are left out. Each would slow the search as much as any. */
const RARE_SHARE = 0.005;
const TIGHT_SHARE = 0.5;
const MOST_TIGHT = 8;

export function hardness({ narrowness, caps }: Shape): number {
  return narrowness + caps.length / 10;
}

function kindOf(parts: readonly Part[], tight: readonly Crowd[]): Kind {
  const shapes = parts.map(({ shape }) => shape).sort((a, b) => hardness(b) - hardness(a));
  const model = shapes.at(-1)!;
  const count = podsIn(parts);
  const size = [...model.size, ...tight.map(({ counter }) => (isInCrowd(model, counter) ? 1 : 0))];
  return { shapes, model, size, count, mostPerNode: Math.min(count, mostTogether(model)) };
}

/** Value alone would not do: where a crowd forces more nodes than their room calls for, room has none. */
function withoutRarest(kinds: readonly Part[][]): Part[][] {
  const bulkOf = (parts: readonly Part[]): number => sumBy(parts, ({ shape, count }) => shape.bulk * count);
  const [bulk, value] = [sumBy(kinds, bulkOf), sumBy(kinds, valueOfParts)];
  const ranked = kinds
    .map((parts) => ({ parts, share: Math.max(bulkOf(parts) / bulk, valueOfParts(parts) / value) }))
    .sort((a, b) => b.share - a.share);
  for (let spare = RARE_SHARE; ranked.at(-1)!.share < spare; ) spare -= ranked.pop()!.share;
  return ranked.map(({ parts }) => parts);
}

/** The kinds that make up nearly all of a batch, unless that takes more than `most`. */
export function commonKinds(parts: readonly Part[], { crowds, nodes }: Valuation, most: number): Kinds | undefined {
  const tight = [...crowds.values()].filter((crowd) => crowd.pods / crowd.most > TIGHT_SHARE * nodes);
  if (tight.length > MOST_TIGHT) return undefined;
  const alike = new Map<string, Part[]>();
  for (const part of parts) {
    const { shape } = part;
    const crowded = shape.caps.length > 0 ? tight.map(({ counter }, i) => (isInCrowd(shape, counter) ? i : '')) : [];
    getOrCreate(alike, `${shape.size} ${shape.family} ${crowded.join('')}`, () => []).push(part);
    if (alike.size > 4 * most) return undefined;
  }

  const common = withoutRarest([...alike.values()]);
  return common.length > most ? undefined : { kinds: common.map((members) => kindOf(members, tight)), tight };
}
