import { describe, expect, it } from 'vitest';
import { pack } from '../../../lib/planning/packer/pack.ts';
import {
  antiAffinity,
  bin,
  item,
  nodesIn,
  priceOf,
  problemOf,
  randomProblem,
  type Scale,
  violationsOf,
} from './problems.ts';

const SCALES: (Scale & { name: string; seeds: number })[] = [
  { name: 'a few nodes', items: [3, 15], count: [1, 6], seeds: 40 },
  { name: 'many nodes and few sizes', items: [1, 12], count: [20, 400], seeds: 40 },
  { name: 'many sizes', items: [150, 300], count: [0, 2], seeds: 10 },
  { name: 'a few pods under limits', items: [1, 5], count: [1, 4], limited: true, seeds: 60 },
  { name: 'many pods under limits', items: [3, 10], count: [5, 40], limited: true, seeds: 20 },
];

describe.each(SCALES)('packing $name', ({ seeds, ...scale }) => {
  it('keeps every rule and limit, and leaves out only what it must', () => {
    for (let seed = 0; seed < seeds; seed++) {
      const problem = randomProblem(seed, scale);
      expect(violationsOf(problem, pack(problem)), `seed ${seed}`).toEqual([]);
    }
  });

  it('is deterministic, and does not change the problem', () => {
    const problem = randomProblem(seeds, scale);
    expect(pack(problem)).toEqual(pack(problem));
    expect(problem).toEqual(randomProblem(seeds, scale));
  });
});

describe('unusual problems', () => {
  const sixtyZones = Array.from({ length: 60 }, () => bin(1, [8]));
  it.each([
    { name: 'no items', problem: problemOf([bin(1, [4])], []), nodes: 0 },
    { name: 'no bins', problem: problemOf([], [item(3, [1])]), nodes: 0 },
    { name: 'a bin that DaemonSets overfill', problem: problemOf([bin(1, [-1, 9])], [item(3, [0, 1])]), nodes: 0 },
    {
      name: 'an item whose cap allows none of its own pods',
      problem: problemOf([bin(1, [4])], [item(3, [1], antiAffinity(0, 0))]),
      nodes: 0,
    },
    { name: 'items with no size', problem: problemOf([bin(1, [4])], [item(500, [0]), item(500, [0])]), nodes: 1 },
    { name: 'free bins', problem: problemOf([bin(0, [4]), bin(0, [50])], [item(500, [1]), item(250, [2])]), nodes: 20 },
    {
      name: 'sizes that are exact to the byte',
      problem: problemOf([bin(1, [2 ** 44 + 1])], [item(300, [2 ** 43]), item(300, [2 ** 43 + 1])]),
      nodes: 300,
    },
    {
      name: 'more equal bins than a bin type has mask bits',
      problem: problemOf(
        sixtyZones,
        sixtyZones.map((_, binSet) => item(8, [1], { binSet })),
        {
          binSets: sixtyZones.map((_, index) => [index]),
        },
      ),
      nodes: 60,
    },
  ])('$name', ({ problem, nodes }) => {
    const packing = pack(problem);
    expect(violationsOf(problem, packing)).toEqual([]);
    expect(nodesIn(packing)).toBe(nodes);
  });
});

describe('under a limit', () => {
  /** Each uses one node of the limit. The smaller, the cheaper for its room. */
  const bins = [bin(1, [4], [1]), bin(2.1, [8], [1]), bin(5, [16], [1])];

  it('buys the cheapest nodes if they are within it', () => {
    const problem = problemOf(bins, [item(64, [1])], { remainingLimits: [16] });
    expect(priceOf(problem, pack(problem))).toBe(16);
  });

  it.each([
    { limit: 8, price: 16.8 },
    { limit: 4, price: 20 },
  ])('turns to nodes just large enough for $limit to hold every pod', ({ limit, price }) => {
    const problem = problemOf(bins, [item(64, [1])], { remainingLimits: [limit] });
    const packing = pack(problem);
    expect(packing.unplaced).toEqual([0]);
    expect(priceOf(problem, packing)).toBeCloseTo(price);
  });

  it('places higher priorities first', () => {
    const items = [item(40, [1], { priority: -1 }), item(10, [4], { priority: 5 }), item(20, [2], { priority: 1 })];
    expect(pack(problemOf(bins, items, { remainingLimits: [4] })).unplaced).toEqual([40, 0, 8]);
  });

  it('shares the room evenly within a priority', () => {
    const items = [item(40, [1]), item(40, [1]), item(40, [1])];
    expect(pack(problemOf(bins, items, { remainingLimits: [3] })).unplaced).toEqual([24, 24, 24]);
  });

  it('does not hold pods back for an anti-affinity that needs more nodes than it allows', () => {
    const items = [item(30, [1], antiAffinity(0)), item(45, [1])];
    expect(pack(problemOf(bins, items, { remainingLimits: [3] })).unplaced).toEqual([27, 0]);
  });

  it('uses it up on cheap nodes before it buys expensive ones that it does not cover', () => {
    const problem = problemOf([bin(1, [4], [1]), bin(3, [4], [0])], [item(400, [1])], { remainingLimits: [30] });
    expect(priceOf(problem, pack(problem))).toBe(30 + 70 * 3);
  });

  it('keeps it for the pods that have nowhere else to go', () => {
    const problem = problemOf([bin(1, [4], [1]), bin(3, [4], [0])], [item(40, [1]), item(40, [1], { binSet: 1 })], {
      binSets: [[0, 1], [0]],
      remainingLimits: [10],
    });
    expect(pack(problem).unplaced).toEqual([0, 0]);
  });
});
