import { type Random, seededRandom } from '../../../lib/model/values/random.ts';
import type { Bin, Item, Packing, PackingProblem } from '../../../lib/planning/packer/problem.ts';

/* Problems for the packer, and a checker of its answers that shares no code with it. */

export const bin = (price: number, room: number[], limitUsage: number[] = []): Bin => ({ price, room, limitUsage });

export function item(count: number, size: number[], more: Partial<Item> = {}): Item {
  return { count, size, binSet: 0, countedBy: [], caps: [], priority: 0, ...more };
}

/** At most `most` to a node, of all the items with this counter. */
export const antiAffinity = (counter: number, most = 1) => ({ countedBy: [counter], caps: [{ counter, most }] });

export function problemOf(bins: Bin[], items: Item[], more: Partial<PackingProblem> = {}): PackingProblem {
  return { bins, items, binSets: [bins.map((_, index) => index)], remainingLimits: [], ...more };
}

export interface Scale {
  items: [least: number, most: number];
  count: [least: number, most: number];
  /** Whether there are limits on nodes and on CPUs. */
  limited?: boolean;
}

const between = (random: Random, least: number, most: number) => least + Math.floor(random() * (most - least + 1));

/** Families of types that double in size, in up to three zones, and items under every kind of rule. */
export function randomProblem(seed: number, { items, count, limited }: Scale): PackingProblem {
  const random = seededRandom(seed);
  const upTo = (most: number) => between(random, 0, most);
  const zones = between(random, 1, 3);
  const pricedByZone = random() < 0.3;
  const offerings = [2, 4, 8].flatMap((ratio, family) =>
    [1, 2, 4, 8, 16].slice(upTo(1), 5 - upTo(1)).flatMap((cpus) => {
      const price = cpus * (30 + 3 * ratio + upTo(6));
      const room = [cpus * 1000 - 150, cpus * ratio * 1000 - 400, 4 + 3 * cpus];
      const limitUsage = limited ? [family === 2 && seed % 2 ? 0 : 1, family === 2 && seed % 2 ? 0 : cpus] : [];
      return Array.from({ length: zones }, (_, zone) => ({
        bin: bin((price + (pricedByZone ? upTo(10) : 0)) / 1000, room, limitUsage),
        zone,
        family,
      })).filter(() => random() < 0.95);
    }),
  );
  const where = (test: (offering: (typeof offerings)[number]) => boolean) =>
    offerings.flatMap((offering, index) => (test(offering) ? index : []));
  const binSets = [
    where(() => true),
    where(({ family }) => family !== 0),
    ...Array.from({ length: zones }, (_, own) => where(({ zone }) => zone === own)),
  ];

  const rules = (counter: number): Partial<Item>[] => [
    antiAffinity(counter, between(random, 1, 3)),
    { countedBy: [counter] },
    { caps: [{ counter, most: upTo(1) }] },
  ];
  const randomItem = (): Item => {
    const cpu = [0, 100, 250, 500, 1000, 1700, 3000, between(random, 1, 9000)][upTo(7)]!;
    return item(between(random, ...count), [cpu, cpu * upTo(9), 1], {
      binSet: random() < 0.5 ? 0 : upTo(binSets.length - 1),
      priority: upTo(2),
      ...rules(upTo(2))[upTo(9)],
    });
  };
  return {
    bins: offerings.map((offering) => offering.bin),
    binSets,
    items: Array.from({ length: between(random, ...items) }, randomItem),
    remainingLimits: limited ? [upTo(12), upTo(80)] : [],
  };
}

/** Whether one node of a bin may hold these pods, each given by its item's index. */
export function mayHold({ bins, binSets, items }: PackingProblem, index: number, pods: readonly number[]): boolean {
  const held = pods.map((pod) => items[pod]!);
  const countOf = (counter: number) => held.filter(({ countedBy }) => countedBy.includes(counter)).length;
  return (
    bins[index]!.room.every((room, d) => held.reduce((sum, { size }) => sum + size[d]!, 0) <= room) &&
    [...new Set(held)].every(
      ({ binSet, caps }) =>
        binSets[binSet]!.includes(index) && caps.every(({ counter, most }) => countOf(counter) <= most),
    )
  );
}

export function priceOf({ bins }: PackingProblem, { nodes }: Packing): number {
  return nodes.reduce((sum, node) => sum + bins[node.bin]!.price * node.copies, 0);
}

export const nodesIn = ({ nodes }: Packing) => nodes.reduce((sum, { copies }) => sum + copies, 0);

/** Every way in which a packing is not a valid and complete answer. */
export function violationsOf(problem: PackingProblem, { nodes, unplaced }: Packing): string[] {
  const { bins, items, remainingLimits } = problem;
  const violations: string[] = [];
  const missing = items.map(({ count }, index) => count - unplaced[index]!);
  const limitsLeft = [...remainingLimits];
  for (const node of nodes) {
    const pods = node.contents.flatMap(({ item, count }) => Array<number>(count).fill(item));
    if (pods.length === 0 || !Number.isInteger(node.copies) || node.copies < 1) violations.push('a node is empty');
    if (!mayHold(problem, node.bin, pods)) violations.push(`bin ${node.bin} cannot hold ${pods}`);
    for (const pod of pods) missing[pod]! -= node.copies;
    for (const [b, used] of bins[node.bin]!.limitUsage.entries()) limitsLeft[b]! -= used * node.copies;
  }
  if (limitsLeft.some((left) => left < 0)) violations.push(`the limits are exceeded: ${limitsLeft}`);
  for (const index of items.keys()) {
    if (missing[index] !== 0 || unplaced[index]! < 0) violations.push(`item ${index} is miscounted`);
    const couldBuy = ({ limitUsage }: Bin, b: number) =>
      limitUsage.every((used, i) => used <= limitsLeft[i]!) && mayHold(problem, b, [index]);
    if (unplaced[index]! > 0 && bins.some(couldBuy)) violations.push(`item ${index} is left out for no reason`);
  }
  return violations;
}
