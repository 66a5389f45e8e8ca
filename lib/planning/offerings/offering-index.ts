import type { ExpanderName, SettingsSpec } from '../../model/api/settings.ts';
import type { Catalog } from '../../model/catalog/catalog.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { type NodeRules, untoleratedTaint } from '../../scheduling/node-rules.ts';
import { standardKey } from '../../scheduling/place.ts';
import type { PodShape, Resident } from '../../scheduling/shapes.ts';
import type { Scope } from '../../scheduling/topology-rules.ts';
import type { FleetNode } from '../cluster/nodes.ts';
import { pricingOf } from '../cluster/pricer.ts';
import type { Priorities } from '../expanders/priorities.ts';
import type { LabelWishes } from './custom-labels.ts';
import { Dimensions, expectedAttachLimits } from './dimensions.ts';
import { type Limit, limitsOf } from './limits.ts';
import { nodeGroupsOf } from './list-offerings.ts';
import { type DaemonLoad, groupId, isAvailable, labelReader, type Pool } from './node-offering.ts';
import { GroupSet } from './offering-set.ts';
import { poolOf } from './resolve-provisioner.ts';
import { selecting } from './selection.ts';
import { assignTiers } from './tiers.ts';
import type { Vector } from './vectors.ts';

export interface MarketInput {
  snapshot: Snapshot;
  catalog: Catalog;
  settings: SettingsSpec;
  fleet: readonly FleetNode[];
  priorities: Priorities | undefined;
  daemons: readonly Resident[];
  /** Every form in which a waiting pod may ask for a node. */
  shapes: readonly PodShape[];
}

/** All that is on sale, and which of it suits a pod. It knows nothing of what a plan has bought so far. */
export class Market {
  readonly pools: readonly Pool[];
  readonly limits: readonly Limit[];
  readonly dimensions: Dimensions;
  readonly groups: GroupSet;
  readonly priorities: Priorities | undefined;
  /** The expanders that are left to choose within a tier. Absent when price alone does. */
  readonly chain: readonly ExpanderName[] | undefined;
  readonly #tierCount: number;
  readonly #admitted = new Map<NodeRules, GroupSet>();
  /** The DaemonSet loads that could keep some pod off a node. */
  #crowdedLoads: readonly DaemonLoad[] | undefined;

  constructor({ snapshot, catalog, settings, fleet, priorities, daemons, shapes }: MarketInput) {
    const provisioners = snapshot.provisioners.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
    const wishes = wishesOf(shapes, daemons);
    this.pools = provisioners.map((provisioner) => poolOf(provisioner, { snapshot, catalog, fleet, wishes }));
    this.limits = limitsOf(provisioners, settings.limits, fleet);
    this.dimensions = new Dimensions(shapes, expectedAttachLimits(snapshot.csiNodes));
    const groups = nodeGroupsOf(this.pools, {
      daemons,
      dimensions: this.dimensions,
      limits: this.limits,
      pricing: settings.priceAdjustments.length > 0 ? pricingOf(settings.priceAdjustments) : undefined,
      shortages: snapshot.shortages.filter(({ until }) => Date.parse(until) > snapshot.now),
    });
    // A leading `priority` does not depend on the pods, so it is settled once, together with the weights.
    const startsWithPriority = settings.expanders[0] === 'priority';
    const rest = settings.expanders.slice(startsWithPriority ? 1 : 0);
    this.chain = rest[0] === 'price' ? undefined : rest;
    this.priorities = settings.expanders.includes('priority') ? priorities : undefined;
    this.#tierCount = assignTiers(this.pools, groups, startsWithPriority ? priorities : undefined);
    this.groups = new GroupSet(groups);
  }

  /** The ids of the groups that no pattern of the priority configuration matches. */
  unmatchedGroups(): string[] {
    const { priorities } = this;
    const ids = new Set(priorities ? this.groups.all.map(groupId) : []);
    return [...ids].filter((id) => priorities?.priorityOf(id) === undefined).sort();
  }

  /** The groups whose labels and taints the rules accept. */
  admittedBy(rules: NodeRules): GroupSet {
    return getOrCreate(this.#admitted, rules, () => {
      const { selections } = rules;
      const selected =
        selections.length > 0 ? this.groups.where(JSON.stringify(selections), selecting(selections)) : this.groups;
      return this.pools
        .filter(({ provisioner }) => untoleratedTaint(rules, provisioner.spec.taints))
        .reduce((groups, tainted) => groups.where(tainted.provisioner, ({ pool }) => pool !== tainted), selected);
    });
  }

  /** The groups that break none of a pod's rules by what they are, whatever their size. */
  allowedFor(shape: PodShape): GroupSet {
    let groups = this.admittedBy(shape.nodeRules);
    for (const { kind, counter } of shape.topologyRules) {
      if (kind === 'spread' || kind === 'affinity') groups = having(groups, counter.key);
    }
    return this.besideDaemons(shape, groups);
  }

  /** Those of the groups on which no DaemonSet takes the pod's host port or repels it. */
  besideDaemons(shape: PodShape, groups: GroupSet): GroupSet {
    if (shape.hostPorts.length + shape.topologyRules.length === 0) return groups;
    this.#crowdedLoads ??= [...new Set(this.groups.all.map((group) => group.daemons))].filter(
      ({ counts }) => !counts.isEmpty,
    );
    return this.#crowdedLoads
      .filter(({ counts }) => counts.roomFor(shape) === 0)
      .reduce((kept, load) => kept.where(load, ({ daemons }) => daemons !== load), groups);
  }

  /** Leaves out accelerator types as long as a plain one is allowed and would do. */
  unreserved(groups: GroupSet, size: Vector): GroupSet {
    const plain = groups.where('plain', ({ machine }) => !machine.accelerated);
    return plain === groups || plain.holds(size) ? plain : groups;
  }

  /** What may be bought now for a pod of this size, limits aside. */
  forSale(groups: GroupSet, size: Vector): GroupSet {
    return this.unreserved(groups, size).where('available', isAvailable);
  }

  /** The groups down to the first tier in which one holds `size` within the budgets. */
  bestTier(groups: GroupSet, size: Vector, budgets: Vector): { tier: number; groups: GroupSet } | undefined {
    const first = this.#tierCount > 1 ? groups.firstTierFor(size, budgets) : 0;
    for (let tier = first; tier < this.#tierCount; tier++) {
      const upTo = this.#tierCount === 1 ? groups : groups.where(tier, (group) => group.tier <= tier);
      // Only `minValues` can still stand in the way of the first tier.
      const isKnown = this.#tierCount > 1 && upTo.offers === upTo.all;
      if (!isKnown && !upTo.holds(size, budgets)) continue;
      const diverse = upTo.where('diverse', ({ thin }) => !thin);
      return { tier, groups: diverse === upTo || diverse.holds(size, budgets) ? diverse : upTo };
    }
    return undefined;
  }

  /** The domains of a spread that provisioners can launch in. A shortage or a limit passes, so it removes none. */
  launchableDomains({ key, keys, rules }: Scope): string[] {
    if (key === LABEL.hostname) return [];
    const active = this.admittedBy(rules).where('active', ({ pool }) => !pool.obstacle);
    return keys
      .reduce(having, active)
      .cells([key])
      .flatMap(({ domains }) => domains[key] ?? []);
  }
}

function having(groups: GroupSet, key: string): GroupSet {
  if (key === LABEL.hostname || key === LABEL.zone) return groups;
  const labelOf = labelReader(key);
  return groups.where(`has ${key}`, (group) => labelOf(group) !== undefined);
}

function termsOf(shapes: readonly PodShape[]): LabelWishes['terms'] {
  const rules = new Set(shapes.map(({ nodeRules }) => nodeRules));
  return [...rules].flatMap(({ selections }) => selections.flatMap(({ terms }) => terms));
}

function wishesOf(shapes: readonly PodShape[], daemons: readonly Resident[]): LabelWishes {
  const topologyKeys = new Set<string>();
  for (const shape of shapes) for (const { counter } of shape.topologyRules) topologyKeys.add(standardKey(counter.key));
  return { terms: termsOf(shapes), daemonTerms: termsOf(daemons.map(({ shape }) => shape)), topologyKeys };
}
