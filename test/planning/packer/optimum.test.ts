import { describe, expect, it } from 'vitest';
import { undominatedBinTypes } from '../../../lib/planning/packer/bin-types.ts';
import { classify } from '../../../lib/planning/packer/classify.ts';
import { packExactly } from '../../../lib/planning/packer/exact.ts';
import { packGreedily } from '../../../lib/planning/packer/greedy.ts';
import { improve } from '../../../lib/planning/packer/local-search.ts';
import { costOf } from '../../../lib/planning/packer/model.ts';
import { normalize } from '../../../lib/planning/packer/normalize.ts';
import { pack } from '../../../lib/planning/packer/pack.ts';
import type { PackingProblem } from '../../../lib/planning/packer/problem.ts';
import { solveRelaxation } from '../../../lib/planning/packer/relaxation.ts';
import { geometricMean } from '../../bench/figures.ts';
import {
  antiAffinity,
  bin,
  item,
  mayHold,
  nodesIn,
  priceOf,
  problemOf,
  randomProblem,
  violationsOf,
} from './problems.ts';

/** Tries every way to split the pods among nodes, with every bin for each. Of equal prices, the fewest nodes. */
function exhaustively(problem: PackingProblem) {
  const prices = new Map<string, number>();
  const priceOfNode = (pods: number[]) => {
    const key = pods.join();
    if (!prices.has(key)) {
      prices.set(key, Math.min(...problem.bins.map(({ price }, b) => (mayHold(problem, b, pods) ? price : Infinity))));
    }
    return prices.get(key)!;
  };
  let best = { price: Infinity, nodes: Infinity };
  function place([pod, ...rest]: number[], nodes: number[][]) {
    if (pod === undefined) {
      const price = Number(nodes.reduce((sum, pods) => sum + priceOfNode(pods), 0).toFixed(6));
      if ((price - best.price || nodes.length - best.nodes) < 0) best = { price, nodes: nodes.length };
      return;
    }
    for (const [i, pods] of nodes.entries()) place(rest, nodes.with(i, [...pods, pod]));
    place(rest, [...nodes, [pod]]);
  }
  place(
    problem.items.flatMap(({ count }, index) => Array(count).fill(index)),
    [],
  );
  return best;
}

function withoutUnplaceable(problem: PackingProblem): PackingProblem {
  return { ...problem, items: problem.items.filter((_, i) => problem.bins.some((_, b) => mayHold(problem, b, [i]))) };
}

const podsOf = ({ items }: PackingProblem) => items.reduce((sum, { count }) => sum + count, 0);

describe('on tiny problems', () => {
  const cases = Array.from({ length: 300 }, (_, seed) => randomProblem(seed, { items: [2, 5], count: [1, 3] }))
    .map((problem, seed) => ({ seed, problem: withoutUnplaceable(problem) }))
    .filter(({ problem }) => podsOf(problem) > 1 && podsOf(problem) <= 8)
    .map((tiny) => ({ ...tiny, optimum: exhaustively(tiny.problem) }));

  it('finds the price and the number of nodes that exhaustive search does', () => {
    expect(cases.length).toBeGreaterThan(150);
    for (const { seed, problem, optimum } of cases) {
      const packing = pack(problem);
      expect(violationsOf(problem, packing), `seed ${seed}`).toEqual([]);
      const price = Number(priceOf(problem, packing).toFixed(6));
      expect({ price, nodes: nodesIn(packing) }, `seed ${seed}`).toEqual(optimum);
    }
  });

  // `pack` solves these exactly, so the methods for larger batches are called by hand.
  it('has a bound that is never above the optimum, and heuristics that come close to it', () => {
    const ratios = cases.map(({ seed, problem, optimum }) => {
      const { binTypes: all, items } = normalize(problem);
      const binTypes = undominatedBinTypes(all, items);
      classify(binTypes, items);
      const relaxation = solveRelaxation(binTypes, items);
      expect(relaxation.lowerBound, `seed ${seed}`).toBeLessThan(optimum.price + 1e-5);
      const filled = packGreedily(binTypes, items, relaxation, { steps: 0 });
      return costOf(improve(filled, binTypes, solveRelaxation(binTypes, items).ratings, () => 5000)) / optimum.price;
    });
    expect(Math.min(...ratios)).toBeGreaterThanOrEqual(1);
    expect(geometricMean(ratios)).toBeLessThan(1.01);
  });
});

it('comes close to the optimum just past the size that it solves exactly', () => {
  const ratios = Array.from({ length: 25 }, (_, seed) => {
    const problem = withoutUnplaceable(randomProblem(seed, { items: [5, 5], count: [3, 4] }));
    const { binTypes, items } = normalize(problem);
    return priceOf(problem, pack(problem)) / costOf(packExactly(undominatedBinTypes(binTypes, items), items));
  });
  expect(geometricMean(ratios)).toBeLessThan(1.01);
});

describe('where the optimum is known', () => {
  it.each([
    {
      name: 'pairs each large pod with its complement',
      bins: [bin(1, [100])],
      items: [item(300, [51]), item(300, [27]), item(300, [26]), item(600, [23])],
      // 51 + 26 + 23, and 27 + 27 + 23 + 23. Largest first takes 550.
      optimum: 450,
    },
    {
      name: 'mixes pods short of CPU with pods short of memory',
      bins: [bin(1, [16, 64]), bin(0.9, [16, 32]), bin(1.3, [16, 128])],
      items: [item(400, [3, 2]), item(400, [1, 14])],
      optimum: 100,
    },
    {
      name: 'fills the nodes that an anti-affinity forces',
      bins: [bin(1.1, [4]), bin(16, [64])],
      items: [item(200, [1], antiAffinity(0)), item(600, [1])],
      optimum: 220,
    },
  ])('$name', ({ bins, items, optimum }) => {
    const problem = problemOf(bins, items);
    const packing = pack(problem);
    expect(violationsOf(problem, packing)).toEqual([]);
    expect(priceOf(problem, packing) / optimum).toBeLessThan(1.005);
  });
});
