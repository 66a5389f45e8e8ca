import { getOrCreate } from '../../model/values/collections.ts';
import type { NodeCaps } from '../../scheduling/node-caps.ts';
import type { NodeGroup } from '../offerings/node-offering.ts';
import type { GroupSet } from '../offerings/offering-set.ts';
import type { Vector } from '../offerings/vectors.ts';
import { pack } from '../packer/pack.ts';
import type { Item } from '../packer/problem.ts';

/** Like items to be packed, and the groups from which their nodes are to be bought. `lot` is the caller's name for them. */
export interface Order<Lot> {
  lot: Lot;
  count: number;
  size: Vector;
  rules: NodeCaps;
  priority: number;
  groups: GroupSet;
}

export interface Purchase<Lot> {
  group: NodeGroup;
  contents: readonly { lot: Lot; count: number }[];
}

/** Puts orders to the packer in its own terms, and returns the nodes that it chose. */
export function cheapestNodes<Lot>(orders: readonly Order<Lot>[], budgets: Vector): Purchase<Lot>[] {
  const setIds = new Map<GroupSet, number>();
  // Renumbered as they are met, since the ids they come with follow the order of the input.
  const counterIds = new Map<number, number>();
  const capped = new Set(orders.flatMap(({ rules }) => rules.caps.map(({ counter }) => counter)));
  const idOf = (counter: number): number => getOrCreate(counterIds, counter, () => counterIds.size);
  const items = orders.map(({ size, count, groups, rules: { tallies, caps }, priority }): Item => {
    return {
      size,
      count,
      binSet: getOrCreate(setIds, groups, () => setIds.size),
      caps: caps.map(({ counter, most }) => ({ counter: idOf(counter), most })),
      tallies: tallies.filter((counter) => capped.has(counter)).map(idOf),
      priority,
    };
  });
  const sets = [...setIds.keys()];
  const offers = offersOf(sets);
  const { nodes } = pack({
    bins: offers.map(({ room, cost, charges }) => ({ room, price: cost, charges })),
    binSets: sets.map((set) => indexesOf(offers, set)),
    items,
    budgets,
  });
  return nodes.flatMap(({ bin, contents, copies }) => {
    const group = offers[bin];
    const lots = contents.flatMap(({ item, count }) => (orders[item] ? { lot: orders[item].lot, count } : []));
    return group ? Array<Purchase<Lot>>(copies).fill({ group, contents: lots }) : [];
  });
}

function offersOf(sets: readonly GroupSet[]): readonly NodeGroup[] {
  const [widest, ...others] = sets.toSorted((a, b) => b.all.length - a.all.length);
  if (!widest) return [];
  const isNew = (group: NodeGroup): boolean => group.companions.length > 0 || !widest.has(group);
  const more = new Set(others.flatMap(({ offers }) => offers.filter(isNew)));
  return more.size === 0 ? widest.offers : [...widest.offers, ...more].sort((a, b) => a.index - b.index);
}

function indexesOf(offers: readonly NodeGroup[], set: GroupSet): number[] {
  const indexes: number[] = [];
  offers.forEach((group, index) => {
    if (offers === set.offers || set.has(group)) indexes.push(index);
  });
  return indexes;
}
