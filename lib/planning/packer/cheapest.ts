import { undominatedBinTypes } from './bin-types.ts';
import { classify } from './classify.ts';
import { exactSteps, packExactly } from './exact.ts';
import { packGreedily } from './greedy.ts';
import { improve } from './local-search.ts';
import { type BinType, costOf, type FilledNode, type ShapeCount } from './model.ts';
import { packByPatterns } from './pack-by-patterns.ts';
import { solveRelaxation } from './relaxation.ts';

/* Packs a batch without regard to limits, by whichever algorithms suit its size. pack.ts lists them. */

const MAX_EXACT_STEPS = 40_000;

const SEARCH_STEPS_AT_ONE_PERCENT = 7000;
const SEARCH_STEPS_PER_SHAPE = 5000;
const MAX_SEARCH_STEPS = 50_000;

/** The larger the gap to the lower bound, the longer local search may run. With few shapes it has little to try. */
function localSearchSteps(shareToSave: number, shapes: number): number {
  const worthwhile = SEARCH_STEPS_AT_ONE_PERCENT * Math.max(0, 100 * shareToSave) ** 1.25;
  return Math.min(worthwhile, shapes * SEARCH_STEPS_PER_SHAPE, MAX_SEARCH_STEPS);
}

/**
 * The cheapest packing that a bounded search finds. Each shape must fit on some bin type by itself. `spent` is the cost
 * of the nodes already chosen for the same batch.
 */
export function packCheaply(allBinTypes: readonly BinType[], items: readonly ShapeCount[], spent = 0): FilledNode[] {
  if (items.length === 0) return [];
  const binTypes = undominatedBinTypes(allBinTypes, items);
  if (exactSteps(items) <= MAX_EXACT_STEPS) return packExactly(binTypes, items);

  classify(binTypes, items);
  const relaxation = solveRelaxation(binTypes, items);
  const { filled: patterned, rest } = packByPatterns(items, relaxation);
  if (patterned.length > 0) return patterned.concat(packCheaply(binTypes, rest, spent + costOf(patterned)));

  const filled = packGreedily(binTypes, items, relaxation, { steps: 0 });
  const stepsAt = (cost: number): number =>
    localSearchSteps((cost - relaxation.lowerBound) / (spent + cost), items.length);
  return improve(filled, binTypes, solveRelaxation(binTypes, items).ratings, stepsAt);
}
