import { type Random, seededRandom } from '../../model/values/random.ts';
import { searchPackings } from './branch-and-bound.ts';
import { type BinType, costOf, type FilledNode, itemsOf, type StepCounter, TOLERANCE, totalValue } from './model.ts';
import type { Rating } from './relaxation.ts';

/*
 * Improves a packing by ruin and recreate. Each iteration removes a few nodes, preferring wasteful ones, and repacks
 * their pods by branch and bound. The result is kept if it costs no more.
 */

const STEPS_PER_ITERATION = 700;
const MAX_REMOVED = 5;
const MAX_LARGE_WEIGHT = 3;
const MAX_DIFFICULTY_WEIGHT = 2;
/** The first node removed is the most wasteful of a random sample of this size. Later samples are of two. */
const FIRST_SAMPLE_SIZE = 6;

function wasteOf({ binType, items }: FilledNode): number {
  return binType.price - totalValue(items);
}

/** How many copies of which nodes to remove. */
function chooseNodesToRemove(filled: readonly FilledNode[], random: Random): Map<FilledNode, number> {
  const any = (): FilledNode => filled[Math.floor(random() * filled.length)]!;
  const removed = new Map<FilledNode, number>();
  for (let wanted = 2 + Math.floor(random() * (MAX_REMOVED - 1)), misses = 0; wanted > 0 && misses < 4; ) {
    let worst = any();
    for (let draws = removed.size === 0 ? FIRST_SAMPLE_SIZE : 2; draws > 1; draws--) {
      const other = any();
      if (wasteOf(other) > wasteOf(worst)) worst = other;
    }
    const copies = (removed.get(worst) ?? 0) + 1;
    if (copies > worst.copies) misses++;
    else {
      removed.set(worst, copies);
      wanted--;
    }
  }
  return removed;
}

/**
 * `ratings` must come from the latest relaxation of all these nodes' pods. `stepsAt` gives the step limit at a cost.
 */
export function improve(
  filled: readonly FilledNode[],
  binTypes: readonly BinType[],
  ratings: readonly Rating[],
  stepsAt: (cost: number) => number,
): FilledNode[] {
  const random = seededRandom(1);
  const work: StepCounter = { steps: 0 };
  let current = filled.map((node) => ({ ...node }));
  for (let steps = stepsAt(costOf(current)); work.steps < steps; ) {
    const removed = [...chooseNodesToRemove(current, random)];
    const old = removed.map(([{ binType, items }, copies]) => ({ binType, items, copies }));
    const items = itemsOf(old);
    const nodes = old.reduce((sum, { copies }) => sum + copies, 0);
    // An equal packing is taken too, since it may lead to a better one.
    const costToBeat = costOf(old) + TOLERANCE;
    work.steps += 100 + 2 * items.length;
    const search = {
      binTypes,
      ratings: ratings.filter(({ binType }) => binType.price < costToBeat),
      bias: { largeWeight: random() * MAX_LARGE_WEIGHT, difficultyWeight: random() * MAX_DIFFICULTY_WEIGHT },
      costToBeat,
      maxNodes: nodes + Math.round(random()),
      steps: STEPS_PER_ITERATION + 10 * items.length,
      random,
    };
    const repacked = searchPackings(items, search, work);
    if (!repacked) continue;
    // The same improvement applies to as many copies of these nodes as there are.
    const times = Math.min(...removed.map(([node, copies]) => Math.floor(node.copies / copies)));
    for (const [node, copies] of removed) node.copies -= copies * times;
    for (const node of repacked) node.copies = times;
    current = current.filter(({ copies }) => copies > 0).concat(repacked);
    steps = stepsAt(costOf(current));
  }
  return current;
}
