import { groupBy } from '../../model/values/collections.ts';
import { isAccelerator } from '../offerings/resolve-provisioner.ts';
import type { Draft } from './draft.ts';
import { seatOnExisting } from './free-room.ts';
import { type Cohort, Demand, hasAffinity } from './pod-groups.ts';
import { placeAll } from './rounds.ts';
import { seedDomains } from './singly.ts';

export interface Attempt {
  draft: Draft;
  /** The demands that still have pods without a place. */
  stranded: readonly Demand[];
}

interface Strategy {
  /** Finish with each priority before the next is looked at. */
  byPriority?: boolean;
  /** Give every domain of a spread a node first. A domain without one stalls the spread in all the others. */
  seedsDomains?: boolean;
  dropsPreferences?: boolean;
}

/**
 * Packing all pods together, preferences included, is the cheapest and almost always places every pod. Where it leaves
 * some waiting, the room may have gone to the wrong pods, so ever more careful strategies are tried.
 * `newDraft` starts an empty plan for these demands.
 */
export function bestAttempt(cohorts: readonly Cohort[], newDraft: (demands: readonly Demand[]) => Draft): Attempt {
  const attempt = (strategy: Strategy): Attempt => {
    const demands = cohorts.map(
      (cohort) => new Demand(cohort, strategy.dropsPreferences ? cohort.variants.length - 1 : 0),
    );
    return follow(strategy, newDraft(demands), demands);
  };
  let best = attempt({});
  if (best.stranded.length === 0) return best;

  const precautions: Strategy[] = [];
  if (cohorts.some(({ shape }) => shape.priority !== cohorts[0]?.shape.priority))
    precautions.push({ byPriority: true });
  if (best.draft.market.limits.length > 0 && best.stranded.some((demand) => isSpread(demand, best.draft))) {
    precautions.push({ seedsDomains: true });
  }
  if (cohorts.some(({ variants }) => variants.length > 1)) precautions.push({ dropsPreferences: true });
  const strategy: Strategy = {};
  for (const precaution of precautions) {
    if (!best.stranded.some((demand) => isCrowdedOut(demand, best.draft))) break;
    const next = attempt(Object.assign(strategy, precaution));
    if (strandsFewer(next, best)) best = next;
  }
  return best;
}

function follow({ byPriority, seedsDomains }: Strategy, draft: Draft, demands: Demand[]): Attempt {
  const classes = byPriority ? [...groupBy(demands, priorityOf).values()] : [demands];
  let stranded: Demand[] = [];
  for (const wave of classes.flatMap(acceleratedFirst)) {
    for (const demand of seedsDomains ? wave : []) {
      if (demand.cohort.hold || !isSpread(demand, draft)) continue;
      seatOnExisting(draft, demand);
      seedDomains(draft, demand);
    }
    stranded = placeAll(draft, stranded.concat(wave));
  }
  return { draft, stranded };
}

function isSpread({ shape }: Demand, draft: Draft): boolean {
  return draft.needsOf(shape).domainRules.some(({ kind }) => kind === 'spread');
}

const priorityOf = ({ cohort }: Demand): number => cohort.shape.priority;

/** Accelerator nodes come with more CPU and memory than their pods use, which other pods can then have for free. */
function acceleratedFirst(demands: readonly Demand[]): Demand[][] {
  const goesFirst = ({ shape }: Demand): boolean =>
    Object.keys(shape.requests).some(isAccelerator) && !hasAffinity(shape);
  const waves = groupBy(demands, goesFirst);
  return [waves.get(true), waves.get(false)].flatMap((wave) => (wave ? [wave] : []));
}

/** Whether the pod could have had a place if others had not come first. */
function isCrowdedOut({ cohort }: Demand, draft: Draft): boolean {
  const { allowed, size } = draft.needsOf(cohort.shape);
  return draft.existing.tookPods || allowed.holds(size);
}

/** Compares the pods left waiting at the highest priority where the attempts differ. */
function strandsFewer(next: Attempt, best: Attempt): boolean {
  const difference = new Map<number, number>();
  for (const [{ stranded }, sign] of [
    [next, 1],
    [best, -1],
  ] as const) {
    for (const demand of stranded) {
      difference.set(priorityOf(demand), (difference.get(priorityOf(demand)) ?? 0) + sign * demand.count);
    }
  }
  const [highest] = [...difference].filter(([, more]) => more !== 0).sort(([a], [b]) => b - a);
  return highest !== undefined && highest[1] < 0;
}
