import { getOrCreate, sumBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { bulkOf } from '../../model/values/resources.ts';
import type { TopologyCounter } from '../../scheduling/topology-rules.ts';
import type { DomainOfferings, OfferingSet } from '../offerings/offering-set.ts';
import { fitsIn } from '../offerings/vectors.ts';
import type { PlanDraft } from './draft.ts';
import type { ExistingFit } from './existing-nodes.ts';
import type { NodeNeeds } from './needs.ts';
import { hasAffinity, type PendingGroup } from './pod-groups.ts';

/** Pods of one group that are to get new nodes in the same domains. */
export interface DomainPodGroup {
  pending: PendingGroup;
  level: number;
  needs: NodeNeeds;
  /** What is for sale to them there, in any tier. */
  offerings: OfferingSet;
  count: number;
}

/** Pods in an order in which each one's rules hold, given those before it. */
export type DomainStep = { domainGroup: DomainPodGroup; count: number } | { pending: PendingGroup; fit: ExistingFit };

/** A combination of domains, such as a zone and a capacity type, in which a node can be bought for a pod. */
export interface DomainOption extends DomainOfferings {
  tier: number;
}

/** Where the pod could get a new node if its topology rules let it, the best tier first. */
export function domainOptionsFor(draft: PlanDraft, needs: NodeNeeds): DomainOption[] {
  const options: DomainOption[] = [];
  for (const { domains, offerings: allowed } of needs.allowed.byDomain(needs.domainKeys)) {
    const offerings = draft.index.purchasable(allowed, needs.size);
    const best = draft.index.bestTier(offerings, needs.size, draft.remainingLimits);
    if (best) options.push({ domains, offerings, tier: best.tier });
  }
  return options.length > 1 ? options.sort((a, b) => a.tier - b.tier) : options;
}

/** How many more of these pods may enter these domains now. */
export function roomIn(draft: PlanDraft, { domainRules }: NodeNeeds, { domains }: DomainOfferings): number {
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
export function assignDomains(
  draft: PlanDraft,
  pendingGroups: readonly PendingGroup[],
): { domainGroups: DomainPodGroup[]; steps: DomainStep[] } {
  const assignment = new DomainAssigner(draft, pendingGroups);
  let open = leastChoiceFirst(draft, pendingGroups);
  for (let progress = true; progress; ) {
    const before = assignment.steps.length;
    open = open.filter((pending) => assignment.assign(pending) > 0);
    progress = assignment.steps.length > before;
  }
  assignment.undo();
  return assignment;
}

/** Among pods that keep each other out of domains, those with the fewest to choose from choose first. */
function leastChoiceFirst(draft: PlanDraft, pendingGroups: readonly PendingGroup[]): readonly PendingGroup[] {
  const choices = new Map<PendingGroup, number>();
  for (const pending of pendingGroups) {
    const { domainRules, domainKeys, allowed } = draft.needsOf(pending.group.shape);
    if (domainRules.some(({ kind }) => kind === 'antiAffinity' || kind === 'othersAntiAffinity')) {
      choices.set(pending, allowed.byDomain(domainKeys).length);
    }
  }
  const mostChoiceFirst = [...choices].sort(([, a], [, b]) => a - b).reverse();
  return pendingGroups.map((pending) => (choices.has(pending) && mostChoiceFirst.pop()?.[0]) || pending);
}

class DomainAssigner {
  readonly domainGroups: DomainPodGroup[] = [];
  readonly steps: DomainStep[] = [];
  readonly #draft: PlanDraft;
  readonly #pendingGroups: readonly PendingGroup[];
  readonly #left = new Map<PendingGroup, number>();
  readonly #undo: (() => void)[] = [];
  /** By combination of domains, the total size of the pods that were sent there. */
  readonly #loads = new Map<string, number>();
  #zonesInUse: Set<string | undefined> | undefined;

  constructor(draft: PlanDraft, pendingGroups: readonly PendingGroup[]) {
    this.#draft = draft;
    this.#pendingGroups = pendingGroups;
  }

  /** Returns how many of the group's pods still have no domain. */
  assign(pending: PendingGroup): number {
    let left = this.#left.get(pending) ?? pending.count;
    for (;;) {
      const needs = this.#draft.needsOf(pending.shape);
      if (needs.hasHostAffinity || needs.isHostAffinityTarget) return 0;
      const options = domainOptionsFor(this.#draft, needs);
      left =
        needs.domainKeys.length > 0
          ? this.#distribute(pending, needs, options, left)
          : this.#keepTogether(pending, needs, options, left);
      // An affinity may yet be met by a pod that comes later.
      const mayWait = options.length > 0 && hasAffinity(needs.shape);
      if (left === 0 || mayWait || !pending.relax()) break;
    }
    if (left > 0) this.#left.set(pending, left);
    return left;
  }

  undo(): void {
    for (const undo of this.#undo) undo();
  }

  #keepTogether(pending: PendingGroup, needs: NodeNeeds, options: readonly DomainOption[], count: number): number {
    const only = options[0];
    if (!only) return count;
    const domainGroup = { pending, level: pending.level, needs, offerings: only.offerings, count };
    this.domainGroups.push(domainGroup);
    this.steps.push({ domainGroup, count });
    return 0;
  }

  #distribute(pending: PendingGroup, needs: NodeNeeds, options: readonly DomainOption[], count: number): number {
    const cheapest = options.length > 1 ? this.#cheapestFirst(options, needs) : options;
    const fillsAll = count >= options.length && needs.domainRules.some(({ kind }) => kind === 'spread');
    const ordered = fillsAll ? this.#lightestFirst(cheapest) : cheapest;
    const domainGroups = new Map<DomainOption, DomainPodGroup>();
    let left = count;
    while (left > 0) {
      const fit = needs.domainRules.length > 0 ? this.#draft.existing.findFit(pending) : undefined;
      if (fit?.level === pending.level) {
        this.#undo.push(
          this.#draft.existing.placeTemporarily({ pod: pending.group.pods[0], shape: needs.shape }, fit.node),
        );
        this.steps.push({ pending, fit });
        left--;
        continue;
      }
      const next = this.#next(needs, ordered, left);
      if (!next) break;
      const domainGroup = getOrCreate(domainGroups, next.option, () =>
        this.#newDomainGroup(pending, needs, next.option),
      );
      domainGroup.count += next.count;
      left -= next.count;
      this.steps.push({ domainGroup, count: next.count });
      this.#draft.topology.addInDomains(needs.shape, next.option.domains, next.count);
      this.#loads.set(keyOf(next.option), this.#loadOf(next.option) + next.count * bulkOf(needs.shape.requests));
    }
    return left;
  }

  #newDomainGroup(pending: PendingGroup, needs: NodeNeeds, { domains, offerings }: DomainOption): DomainPodGroup {
    const domainGroup = { pending, level: pending.level, needs, offerings, count: 0 };
    this.domainGroups.push(domainGroup);
    this.#undo.push(() => this.#draft.topology.addInDomains(needs.shape, domains, -domainGroup.count));
    const zone = domains[LABEL.zone];
    if (zone !== undefined) this.#zonesInUse?.add(zone);
    return domainGroup;
  }

  /**
   * The first option takes all that the rules let it, so that few domains need a node. But pods that count towards a
   * spread without obeying it go where there are fewest, so as not to stand in the way of those that do.
   */
  #next(
    needs: NodeNeeds,
    options: readonly DomainOption[],
    left: number,
  ): { option: DomainOption; count: number } | undefined {
    const { foreignSpreadCounters } = needs;
    let best: { option: DomainOption; counted: number } | undefined;
    for (const option of options) {
      const room = roomIn(this.#draft, needs, option);
      if (room <= 0) continue;
      if (foreignSpreadCounters.length === 0) return { option, count: Math.min(room, left) };
      const counted = sumBy(foreignSpreadCounters, (counter) => this.#countIn(option, counter));
      if (!best || (option.tier === best.option.tier && counted < best.counted)) best = { option, counted };
    }
    return best && { option: best.option, count: 1 };
  }

  /**
   * For a spread that needs every domain anyway. kube-scheduler may send the pods that do not divide evenly to
   * any of them. A plan that gave those of every spread to the same domain would leave the others short of room.
   */
  #lightestFirst(options: readonly DomainOption[]): DomainOption[] {
    return options.toSorted((a, b) => a.tier - b.tier || this.#loadOf(a) - this.#loadOf(b));
  }

  #countIn({ domains }: DomainOfferings, counter: TopologyCounter): number {
    const domain = domains[counter.key];
    return domain === undefined ? 0 : this.#draft.topology.count(counter, domain);
  }

  #loadOf(inDomain: DomainOfferings): number {
    return this.#loads.get(keyOf(inDomain)) ?? 0;
  }

  /** Within a tier: zones that need a node anyway, then by the price of the smallest node that would do. */
  #cheapestFirst(options: readonly DomainOption[], { size }: NodeNeeds): DomainOption[] {
    this.#zonesInUse ??= zonesInUse(this.#draft, this.#pendingGroups);
    const zones = this.#zonesInUse;
    return options
      .map((option) => ({
        option,
        isNew: zones.has(option.domains[LABEL.zone]) ? 0 : 1,
        cost: option.offerings.launchable.find(({ room }) => fitsIn(size, room))?.cost ?? 0,
      }))
      .sort((a, b) => a.option.tier - b.option.tier || a.isNew - b.isNew || a.cost - b.cost)
      .map(({ option }) => option);
  }
}

function keyOf({ domains }: DomainOfferings): string {
  return Object.values(domains).join();
}

/** The zones to which some pod is tied by its selectors or volumes. */
function zonesInUse(draft: PlanDraft, pendingGroups: readonly PendingGroup[]): Set<string> {
  const sets = new Set(pendingGroups.map(({ shape }) => draft.needsOf(shape).allowed));
  const tied = [...sets].map((offerings) => offerings.byDomain([LABEL.zone])).filter(({ length }) => length === 1);
  return new Set(tied.flatMap(([inDomain]) => inDomain?.domains[LABEL.zone] ?? []));
}
