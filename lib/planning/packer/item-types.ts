import { getOrCreate, sumBy } from '../../model/values/collections.ts';
import { podsIn, type Shape, type ShapeCount, totalValue } from './model.ts';
import { type AntiAffinityGroup, isInGroup, maxPerNodeOf } from './node-counters.ts';
import type { LinearRelaxation } from './relaxation.ts';

/* Reduces a batch to a few item types. Each is one row of the linear programme in column-generation.ts. */

/**
 * Shapes of equal size and eligibility, which are interchangeable in a pattern as far as their zones and caps allow.
 */
export interface ItemType {
  /** The hardest to place first. */
  shapes: Shape[];
  /** The last of `shapes`. Patterns are built by its rules. */
  easiest: Shape;
  /** The shapes' size, followed by a 1 or 0 for its membership of each tight group. */
  size: number[];
  count: number;
  maxPerNode: number;
}

export interface PatternProblem {
  types: ItemType[];
  /**
   * Anti-affinity groups so large that most nodes must hold a member. Patterns treat their slots as more dimensions.
   */
  tightGroups: AntiAffinityGroup[];
}

/**
 * The rarest types, up to this share of the batch, are left out. Each would slow the search as much as a common one.
 */
const RARE_SHARE = 0.005;
const TIGHT_SHARE = 0.5;
const MAX_TIGHT_GROUPS = 8;

export function hardness({ excludedShare, caps }: Shape): number {
  return excludedShare + caps.length / 10;
}

function itemTypeOf(items: readonly ShapeCount[], tightGroups: readonly AntiAffinityGroup[]): ItemType {
  const shapes = items.map(({ shape }) => shape).sort((a, b) => hardness(b) - hardness(a));
  const easiest = shapes.at(-1)!;
  const count = podsIn(items);
  const size = [...easiest.size, ...tightGroups.map(({ counter }) => (isInGroup(easiest, counter) ? 1 : 0))];
  return { shapes, easiest, size, count, maxPerNode: Math.min(count, maxPerNodeOf(easiest)) };
}

/** Rarity is judged by size too: where anti-affinity forces more nodes than the sizes need, size has no value. */
function withoutRarest(types: readonly ShapeCount[][]): ShapeCount[][] {
  const sizeValueOf = (items: readonly ShapeCount[]): number =>
    sumBy(items, ({ shape, count }) => shape.sizeValue * count);
  const [sizeValue, value] = [sumBy(types, sizeValueOf), sumBy(types, totalValue)];
  const ranked = types
    .map((items) => ({ items, share: Math.max(sizeValueOf(items) / sizeValue, totalValue(items) / value) }))
    .sort((a, b) => b.share - a.share);
  for (let spare = RARE_SHARE; ranked.at(-1)!.share < spare; ) spare -= ranked.pop()!.share;
  return ranked.map(({ items }) => items);
}

/** The item types that make up nearly all of a batch. Undefined if there are more than `most`. */
export function commonItemTypes(
  items: readonly ShapeCount[],
  { groups, nodes }: LinearRelaxation,
  most: number,
): PatternProblem | undefined {
  const tightGroups = [...groups.values()].filter((group) => group.pods / group.most > TIGHT_SHARE * nodes);
  if (tightGroups.length > MAX_TIGHT_GROUPS) return undefined;
  const alike = new Map<string, ShapeCount[]>();
  for (const item of items) {
    const { shape } = item;
    const memberships =
      shape.caps.length > 0 ? tightGroups.map(({ counter }, i) => (isInGroup(shape, counter) ? i : '')) : [];
    getOrCreate(alike, `${shape.size} ${shape.eligibility} ${memberships.join('')}`, () => []).push(item);
    if (alike.size > 4 * most) return undefined;
  }

  const common = withoutRarest([...alike.values()]);
  return common.length > most
    ? undefined
    : { types: common.map((members) => itemTypeOf(members, tightGroups)), tightGroups };
}
