import { usefulOffers } from './bin-types.ts';
import { classify } from './classify.ts';
import { exactSteps, packExactly } from './exact.ts';
import { packGreedily } from './greedy.ts';
import { repair } from './local-search.ts';
import { costOf, type Load, type Offer, type Part } from './model.ts';
import { packByPatterns } from './pack-by-patterns.ts';
import { appraise } from './relaxation.ts';

const MOST_EXACT_STEPS = 40_000;

const REPAIR_STEPS_AT_ONE_PERCENT = 7000;
const REPAIR_STEPS_PER_SHAPE = 5000;
const MOST_REPAIR_STEPS = 50_000;

/** The more of the whole cost that repair might save, the longer it may look. Few shapes leave little to look at. */
function repairSteps(shareToSave: number, shapes: number): number {
  const worthwhile = REPAIR_STEPS_AT_ONE_PERCENT * Math.max(0, 100 * shareToSave) ** 1.25;
  return Math.min(worthwhile, shapes * REPAIR_STEPS_PER_SHAPE, MOST_REPAIR_STEPS);
}

/**
 * The cheapest packing that a bounded search finds. Each shape must fit on some offer by itself.
 * `spent` is the cost of the batch's other nodes.
 */
export function packCheaply(allOffers: readonly Offer[], parts: readonly Part[], spent = 0): Load[] {
  if (parts.length === 0) return [];
  const offers = usefulOffers(allOffers, parts);
  if (exactSteps(parts) <= MOST_EXACT_STEPS) return packExactly(offers, parts);

  classify(offers, parts);
  const valuation = appraise(offers, parts);
  const { loads: repeated, rest } = packByPatterns(parts, valuation);
  if (repeated.length > 0) return repeated.concat(packCheaply(offers, rest, spent + costOf(repeated)));

  const loads = packGreedily(offers, parts, valuation, { steps: 0 });
  const stepsAt = (cost: number): number => repairSteps((cost - valuation.bound) / (spent + cost), parts.length);
  return repair(loads, offers, appraise(offers, parts).quotes, stepsAt);
}
