import type { ExpanderName } from '../../model/api/settings.ts';
import type { Random } from '../../model/values/random.ts';
import type { Priorities } from './priorities.ts';

/** What an expander chooses between. Like a node group of Cluster Autoscaler, it is one kind of node in one zone. */
interface ExpanderOption {
  /** `PROVISIONER.INSTANCE-TYPE.CAPACITY-TYPE.ZONE`. */
  readonly id: string;
}

/** The result of placing the pending pods on nodes of one group alone. */
export interface Estimate {
  nodes: number;
  pods: number;
  /** The idle share of those nodes' CPU plus that of their memory, so from 0 to 2. */
  waste: number;
}

interface ExpanderContext<T extends ExpanderOption> {
  /** Absent if no valid priority configuration has ever been read. */
  priorities?: Priorities | undefined;
  /** Called only by the expanders that need it, and only for the candidates that reach them. */
  estimate(candidate: T): Estimate;
  random: Random;
}

type Expander = <T extends ExpanderOption>(candidates: readonly T[], context: ExpanderContext<T>) => readonly T[];

/** Scores this close differ only by rounding. */
const TIE = 1e-9;

function highest<T>(candidates: readonly T[], scoreOf: (candidate: T) => number): readonly T[] {
  const scores = candidates.map(scoreOf);
  const best = scores.reduce((a, b) => Math.max(a, b), -Infinity);
  return candidates.filter((_, index) => (scores[index] ?? best) >= best - TIE);
}

const EXPANDERS: Record<Exclude<ExpanderName, 'price'>, Expander> = {
  priority: (candidates, { priorities }) =>
    priorities ? highest(candidates, ({ id }) => priorities.priorityOf(id) ?? -Infinity) : candidates,
  'least-waste': (candidates, { estimate }) => highest(candidates, (candidate) => -estimate(candidate).waste),
  'most-pods': (candidates, { estimate }) => highest(candidates, (candidate) => estimate(candidate).pods),
  'least-nodes': (candidates, { estimate }) => highest(candidates, (candidate) => -estimate(candidate).nodes),
  random: (candidates, { random }) => {
    const index = Math.floor(random() * candidates.length);
    return candidates.toSorted((a, b) => (a.id < b.id ? -1 : 1)).slice(index, index + 1);
  },
};

/**
 * Narrows the candidates through the chain, left to right. `price` ends it and keeps all that remain, because the
 * cheapest answer is a mix of groups, which the packer finds. A chain without `price` ends in one group, drawn at
 * random from those still tied. When the chosen groups run out, call again without them to get the next tier.
 */
export function expand<T extends ExpanderOption>(
  chain: readonly ExpanderName[],
  candidates: readonly T[],
  context: ExpanderContext<T>,
): readonly T[] {
  let remaining = candidates;
  for (const name of [...chain, 'random' as const]) {
    if (name === 'price' || remaining.length <= 1) break;
    remaining = EXPANDERS[name](remaining, context);
  }
  return remaining;
}
