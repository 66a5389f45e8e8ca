import { required } from '../../model/values/assert.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import type { NodeCaps } from '../../scheduling/node-caps.ts';
import type { NodeOffering } from '../offerings/node-offering.ts';
import type { OfferingSet } from '../offerings/offering-set.ts';
import type { Vector } from '../offerings/vectors.ts';
import { pack } from '../packer/pack.ts';
import type { Item } from '../packer/problem.ts';

/** `count` like things to be packed, and the offerings from which their nodes may be bought. */
export interface PackRequest<Subject> {
  /** What the caller knows them as. */
  item: Subject;
  count: number;
  size: Vector;
  rules: NodeCaps;
  priority: number;
  offerings: OfferingSet;
}

export interface PackedOffering<Subject> {
  offering: NodeOffering;
  contents: readonly { item: Subject; count: number }[];
}

/** Translates requests and offerings to the packer's items and bins, and returns the nodes that it chose. */
export function cheapestNodes<Subject>(
  requests: readonly PackRequest<Subject>[],
  remainingLimits: Vector,
): PackedOffering<Subject>[] {
  const setIds = new Map<OfferingSet, number>();
  // Counters are renumbered as they are met, since the ids that they come with depend on the order of the input.
  const counterIds = new Map<number, number>();
  const capped = new Set(requests.flatMap(({ rules }) => rules.caps.map(({ counter }) => counter)));
  const idOf = (counter: number): number => getOrCreate(counterIds, counter, () => counterIds.size);
  const items = requests.map(
    ({ size, count, offerings, rules: { countedBy, caps }, priority }): Item => ({
      size,
      count,
      binSet: getOrCreate(setIds, offerings, () => setIds.size),
      caps: caps.map(({ counter, most }) => ({ counter: idOf(counter), most })),
      countedBy: countedBy.filter((counter) => capped.has(counter)).map(idOf),
      priority,
    }),
  );
  const sets = [...setIds.keys()];
  const offerings = unionOf(sets);
  const { nodes } = pack({
    bins: offerings.map(({ room, cost, limitUsage }) => ({ room, price: cost, limitUsage })),
    binSets: sets.map((set) => indexesOf(offerings, set)),
    items,
    remainingLimits: remainingLimits,
  });
  return nodes.flatMap(({ bin, contents, copies }) =>
    Array<PackedOffering<Subject>>(copies).fill({
      offering: required(offerings[bin], `the offering of bin ${bin}`),
      contents: contents.map(({ item, count }) => ({ item: required(requests[item], `request ${item}`).item, count })),
    }),
  );
}

/** The launchable offerings of all the sets, cheapest first. */
function unionOf(sets: readonly OfferingSet[]): readonly NodeOffering[] {
  const [widest, ...others] = sets.toSorted((a, b) => b.all.length - a.all.length);
  if (!widest) return [];
  const isNew = (offering: NodeOffering): boolean => offering.minValuesAlternatives.length > 0 || !widest.has(offering);
  const more = new Set(others.flatMap(({ launchable }) => launchable.filter(isNew)));
  return more.size === 0 ? widest.launchable : [...widest.launchable, ...more].sort((a, b) => a.index - b.index);
}

function indexesOf(offerings: readonly NodeOffering[], set: OfferingSet): number[] {
  const indexes: number[] = [];
  offerings.forEach((offering, index) => {
    if (offerings === set.launchable || set.has(offering)) indexes.push(index);
  });
  return indexes;
}
