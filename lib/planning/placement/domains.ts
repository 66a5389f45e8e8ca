import { getOrCreate, sumBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { bulkOf } from '../../model/values/resources.ts';
import type { Cell, GroupSet } from '../offerings/offering-set.ts';
import { fitsIn } from '../offerings/vectors.ts';
import type { Draft } from './draft.ts';
import type { Vacancy } from './existing-nodes.ts';
import type { Needs } from './needs.ts';
import { type Demand, hasAffinity } from './pod-groups.ts';

/** Pods of one demand that are to get new nodes in the same domains. */
export interface Lot {
  demand: Demand;
  level: number;
  needs: Needs;
  /** What is for sale to them there, in any tier. */
  groups: GroupSet;
  count: number;
}

/** Pods in an order in which each one's rules hold, given those before it. */
export type Step = { lot: Lot; count: number } | { demand: Demand; vacancy: Vacancy };

/** A cell in which a node can be bought for a pod. */
export interface Opening extends Cell {
  tier: number;
}

/** The cells in which the pod could get a new node if its topology rules let it, the best tier first. */
export function openingsFor(draft: Draft, needs: Needs): Opening[] {
  const openings: Opening[] = [];
  for (const { domains, groups: allowed } of needs.allowed.cells(needs.domainKeys)) {
    const groups = draft.market.forSale(allowed, needs.size);
    const best = draft.market.bestTier(groups, needs.size, draft.budgets);
    if (best) openings.push({ domains, groups, tier: best.tier });
  }
  return openings.length > 1 ? openings.sort((a, b) => a.tier - b.tier) : openings;
}

/** How many more of these pods may enter a cell now. */
export function roomIn(draft: Draft, { domainRules }: Needs, { domains }: Cell): number {
  let room = Infinity;
  for (const rule of domainRules) {
    const domain = domains[rule.counter.key];
    if (domain !== undefined) room = Math.min(room, draft.topology.room(rule, domain));
  }
  return room;
}

/**
 * Gives pods their zones and other domains before any node is chosen, so that the packer need not know of them. A
 * preference that cannot be met is given up here, so its pods are packed together with the others. The draft is left
 * as it was.
 */
export function assignDomains(draft: Draft, demands: readonly Demand[]): { lots: Lot[]; steps: Step[] } {
  const assignment = new Assignment(draft, demands);
  let open = leastChoiceFirst(draft, demands);
  for (let progress = true; progress; ) {
    const before = assignment.steps.length;
    open = open.filter((demand) => assignment.assign(demand) > 0);
    progress = assignment.steps.length > before;
  }
  assignment.undo();
  return assignment;
}

/** Among pods that keep each other out of domains, those with the fewest to choose from choose first. */
function leastChoiceFirst(draft: Draft, demands: readonly Demand[]): readonly Demand[] {
  const choices = new Map<Demand, number>();
  for (const demand of demands) {
    const { domainRules, domainKeys, allowed } = draft.needsOf(demand.cohort.shape);
    if (domainRules.some(({ kind }) => kind === 'antiAffinity' || kind === 'repelled')) {
      choices.set(demand, allowed.cells(domainKeys).length);
    }
  }
  const rivals = [...choices].sort(([, a], [, b]) => a - b).reverse();
  return demands.map((demand) => (choices.has(demand) && rivals.pop()?.[0]) || demand);
}

class Assignment {
  readonly lots: Lot[] = [];
  readonly steps: Step[] = [];
  readonly #draft: Draft;
  readonly #demands: readonly Demand[];
  readonly #left = new Map<Demand, number>();
  readonly #undo: (() => void)[] = [];
  /** By cell, the bulk of the pods that were sent there. */
  readonly #loads = new Map<string, number>();
  #zonesInUse: Set<string> | undefined;

  constructor(draft: Draft, demands: readonly Demand[]) {
    this.#draft = draft;
    this.#demands = demands;
  }

  /** Returns how many of the demand's pods still have no domain. */
  assign(demand: Demand): number {
    let left = this.#left.get(demand) ?? demand.count;
    for (;;) {
      const needs = this.#draft.needsOf(demand.shape);
      if (needs.follows || needs.leads) return 0;
      const openings = openingsFor(this.#draft, needs);
      left =
        needs.domainKeys.length > 0
          ? this.#distribute(demand, needs, openings, left)
          : this.#keepTogether(demand, needs, openings, left);
      // An affinity may yet be met by a pod that comes later.
      const mayWait = openings.length > 0 && hasAffinity(needs.shape);
      if (left === 0 || mayWait || !demand.relax()) break;
    }
    if (left > 0) this.#left.set(demand, left);
    return left;
  }

  undo(): void {
    for (const undo of this.#undo) undo();
  }

  #keepTogether(demand: Demand, needs: Needs, openings: readonly Opening[], count: number): number {
    const only = openings[0];
    if (!only) return count;
    const lot = { demand, level: demand.level, needs, groups: only.groups, count };
    this.lots.push(lot);
    this.steps.push({ lot, count });
    return 0;
  }

  #distribute(demand: Demand, needs: Needs, openings: readonly Opening[], count: number): number {
    const cheapest = openings.length > 1 ? this.#cheapestFirst(openings, needs) : openings;
    const fillsAll = count >= openings.length && needs.domainRules.some(({ kind }) => kind === 'spread');
    const ordered = fillsAll ? this.#lightestFirst(cheapest) : cheapest;
    const lots = new Map<Opening, Lot>();
    let left = count;
    while (left > 0) {
      const vacancy = needs.domainRules.length > 0 ? this.#draft.existing.vacancyFor(demand) : undefined;
      if (vacancy?.level === demand.level) {
        this.#undo.push(this.#draft.existing.reserve(needs.shape, vacancy.node));
        this.steps.push({ demand, vacancy });
        left--;
        continue;
      }
      const next = this.#next(needs, ordered, left);
      if (!next) break;
      const lot = getOrCreate(lots, next.opening, () => this.#newLot(demand, needs, next.opening));
      lot.count += next.count;
      left -= next.count;
      this.steps.push({ lot, count: next.count });
      this.#draft.topology.addInDomains(needs.shape, next.opening.domains, next.count);
      this.#loads.set(keyOf(next.opening), this.#loadOf(next.opening) + next.count * bulkOf(needs.shape.requests));
    }
    return left;
  }

  #newLot(demand: Demand, needs: Needs, { domains, groups }: Opening): Lot {
    const lot = { demand, level: demand.level, needs, groups, count: 0 };
    this.lots.push(lot);
    this.#undo.push(() => this.#draft.topology.addInDomains(needs.shape, domains, -lot.count));
    const zone = domains[LABEL.zone];
    if (zone !== undefined) this.#zonesInUse?.add(zone);
    return lot;
  }

  /**
   * The first opening takes all that the rules let it, so that few domains need a node. But pods that count towards a
   * spread without obeying it go where there are fewest, so as not to stand in the way of those that do.
   */
  #next(needs: Needs, openings: readonly Opening[], left: number): { opening: Opening; count: number } | undefined {
    const { unheeded } = needs;
    let best: { opening: Opening; crowd: number } | undefined;
    for (const opening of openings) {
      const room = roomIn(this.#draft, needs, opening);
      if (room <= 0) continue;
      if (unheeded.length === 0) return { opening, count: Math.min(room, left) };
      const crowd = sumBy(unheeded, (counter) =>
        this.#draft.topology.count(counter, opening.domains[counter.key] ?? ''),
      );
      if (!best || (opening.tier === best.opening.tier && crowd < best.crowd)) best = { opening, crowd };
    }
    return best && { opening: best.opening, count: 1 };
  }

  /**
   * For a spread that needs every domain anyway. kube-scheduler sends its odd pods to any of them, so a plan that gave
   * those of every spread to the same one would leave the others short of room.
   */
  #lightestFirst(openings: readonly Opening[]): Opening[] {
    return openings.toSorted((a, b) => a.tier - b.tier || this.#loadOf(a) - this.#loadOf(b));
  }

  #loadOf(cell: Cell): number {
    return this.#loads.get(keyOf(cell)) ?? 0;
  }

  /** Within a tier: zones that need a node anyway, then by the price of the smallest node that would do. */
  #cheapestFirst(openings: readonly Opening[], { size }: Needs): Opening[] {
    this.#zonesInUse ??= zonesInUse(this.#draft, this.#demands);
    const zones = this.#zonesInUse;
    return openings
      .map((opening) => ({
        opening,
        isNew: zones.has(opening.domains[LABEL.zone] ?? '') ? 0 : 1,
        cost: opening.groups.offers.find(({ room }) => fitsIn(size, room))?.cost ?? 0,
      }))
      .sort((a, b) => a.opening.tier - b.opening.tier || a.isNew - b.isNew || a.cost - b.cost)
      .map(({ opening }) => opening);
  }
}

function keyOf({ domains }: Cell): string {
  return Object.values(domains).join();
}

/** The zones to which some pod is tied by its selectors or volumes. */
function zonesInUse(draft: Draft, demands: readonly Demand[]): Set<string> {
  const sets = new Set(demands.map(({ shape }) => draft.needsOf(shape).allowed));
  const tied = [...sets].map((groups) => groups.cells([LABEL.zone])).filter(({ length }) => length === 1);
  return new Set(tied.flatMap(([cell]) => cell?.domains[LABEL.zone] ?? []));
}
