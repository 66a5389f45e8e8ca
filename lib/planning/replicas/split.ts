import type { Pod } from '../../model/objects/pod.ts';
import { getOrCreate, groupBy, sumBy } from '../../model/values/collections.ts';
import type { NodeCaps } from '../../scheduling/node-caps.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import { capsOf } from '../offerings/host-counts.ts';
import type { OfferingSet } from '../offerings/offering-set.ts';
import { plus } from '../offerings/vectors.ts';
import type { PlanDraft } from '../placement/draft.ts';
import type { NewNode } from '../placement/new-node.ts';
import { cheapestNodes, type PackRequest } from '../placement/packing.ts';
import { substitutesFor } from '../placement/resizing.ts';
import type { SpareRoom } from '../placement/spare-room.ts';
import { addTo, dominantZone, type ReplicaLocations, ROUNDING } from './concentration.ts';
import type { Distribution } from './distribution.ts';
import type { ZoneChooser } from './zones.ts';

/** So many of the cheapest other nodes are packed again with a node that is split. Their free room often pays for it. */
const MOST_COMPANIONS = 2;
/** Each try is a run of the packer. */
const MOST_TRIES = 12;
/** A workload that has a replica elsewhere is worth a try only if this share of the plan's pods would have to move. */
const LEAST_EXCESS = 0.01;

/** What a new packing has to keep to. */
interface Goal {
  /** How many of a workload's replicas one node may hold. */
  mostPerNode(replicas: ReplicaLocations): number;
  /** Whether no node may cost more than half of the bill. */
  halvesBill?: boolean;
  /** Pods that may run elsewhere leave this zone. */
  avoidedZone?: string;
}

/** Pods that are alike, or spare room, to be packed again. */
type Load = { shape: PodShape; offerings: OfferingSet } & (
  | { hardShape: PodShape; pods: Pod[]; replicas?: ReplicaLocations }
  | { room: SpareRoom }
);

const half = (replicas: ReplicaLocations): number => replicas.half;
const allButOne = ({ total }: ReplicaLocations): number => total - 1;

/** Replaces new nodes that hold too much with more and smaller ones, where swapping pods was not enough. */
export class NodeSplitter {
  readonly #draft: PlanDraft;
  readonly #distribution: Distribution;
  readonly #zones: ZoneChooser;
  readonly #tried = new Set<NewNode>();
  #triesLeft = MOST_TRIES;

  constructor(draft: PlanDraft, distribution: Distribution, zones: ZoneChooser) {
    this.#draft = draft;
    this.#distribution = distribution;
    this.#zones = zones;
  }

  /** Splits the worst node that can be split for up to `budget` dollars an hour, and returns the nodes that it added. */
  splitOne(budget: number): NewNode[] | undefined {
    for (const node of this.#worstFirst()) {
      this.#tried.add(node);
      const nodes = [node, ...this.#companionsOf(node)];
      for (const goal of this.#goalsFor(node)) {
        if (this.#triesLeft-- <= 0) return undefined;
        const added = this.#repack(nodes, goal, budget);
        if (added) return added;
      }
    }
    return undefined;
  }

  /** The nodes that hold more than half of some workload, then those with replicas in a zone that has most of the bill. */
  #worstFirst(): NewNode[] {
    const { workloads, bills } = this.#distribution;
    const concentration = new Map<string, number>();
    const leastExcess = LEAST_EXCESS * sumBy(this.#draft.nodes, ({ podCount }) => podCount);
    for (const { byNode, half, total, nodeConcentration } of workloads) {
      for (const [hostname, count] of nodeConcentration > 0 ? byNode : []) {
        if (count === total || count - half >= leastExcess) addTo(concentration, hostname, nodeConcentration);
      }
    }
    const zone = dominantZone(bills)?.zone;
    const concentrationOn = ({ hostname }: NewNode): number => concentration.get(hostname) ?? 0;
    const addsToDominantZone = (node: NewNode): boolean =>
      node.offering.zone === zone && this.#distribution.replicasOn(node).size > 0;
    return [...this.#draft.nodes]
      .filter((node) => concentrationOn(node) > 0 || addsToDominantZone(node))
      .filter((node) => node.podCount > 1 && !this.#tried.has(node) && this.#mayRepack(node))
      .sort((a, b) => concentrationOn(b) - concentrationOn(a) || b.offering.cost - a.offering.cost);
  }

  /** The most ambitious first. */
  #goalsFor(node: NewNode): Goal[] {
    const held = [...this.#distribution.replicasOn(node)];
    const { zone, cost } = node.offering;
    const goals: Goal[] = [];
    if (cost > this.#distribution.totalBill / 2 + ROUNDING) goals.push({ mostPerNode: half, halvesBill: true });
    if (held.some(([replicas, count]) => count > replicas.half)) goals.push({ mostPerNode: half });
    if (held.some(([{ total }, count]) => count === total && total > 3)) goals.push({ mostPerNode: allButOne });
    if (goals.length === 0 && this.#hasPodsFor(node, zone)) goals.push({ mostPerNode: half, avoidedZone: zone });
    return goals;
  }

  /** Whether some of a node's pods keep it in a zone which its other pods could leave. */
  #hasPodsFor(node: NewNode, zone: string): boolean {
    const mayLeave = (offerings: OfferingSet): boolean => outside(zone, offerings) !== offerings;
    return !mayLeave(node.allowed) && node.contents.some(({ shape }) => mayLeave(this.#offeringsFor(shape, node)));
  }

  #companionsOf(node: NewNode): NewNode[] {
    const { tier, provisioner, sized } = node.offering;
    return [...this.#draft.nodes]
      .filter(({ offering }) => offering.tier === tier && offering.provisioner === provisioner)
      .filter((other) => other !== node && other.offering.sized.accelerated === sized.accelerated)
      .filter((other) => this.#mayRepack(other))
      .sort((a, b) => a.offering.cost - b.offering.cost)
      .slice(0, MOST_COMPANIONS);
  }

  /** The packer knows nothing of pods that must share a node, or of DaemonSets that other pods' rules count. */
  #mayRepack({ contents, offering }: NewNode): boolean {
    const needs = contents.map(({ shape }) => this.#draft.needsOf(shape));
    const mustShare = needs.some((each) => each.hasHostAffinity || each.isHostAffinityTarget);
    return !mustShare && offering.daemons.counted.length === 0;
  }

  /** Keeps the new packing only if it is within the budget and less concentrated. */
  #repack(nodes: readonly NewNode[], goal: Goal, budget: number): NewNode[] | undefined {
    const draft = this.#draft;
    const requests = this.#requestsFor(nodes, goal);
    // Half of what is left of each limit stays for later pods, which need it more.
    const halfOfLimits = draft.remainingLimits.map((amount) => Math.floor(amount / 2));
    const packed = cheapestNodes(
      requests,
      nodes.reduce<readonly number[]>((left, { offering }) => plus(left, offering.limitUsage), halfOfLimits),
    );
    const countOf = (items: readonly { count: number }[]): number => sumBy(items, ({ count }) => count);
    if (countOf(packed.flatMap(({ contents }) => contents)) < countOf(requests)) return undefined;
    if (costOf(packed) > costOf(nodes) + budget + ROUNDING) return undefined;
    if (packed.some(({ offering }) => offering.daemons.counted.length > 0)) return undefined;

    const workloads = new Set(nodes.flatMap((node) => [...this.#distribution.replicasOn(node).keys()]));
    const before = this.#distribution.concentrationOf(workloads);
    for (const node of nodes) this.#remove(node);
    const added = packed.map(({ offering, contents }) => {
      const node = draft.addNode(offering);
      for (const { item, count } of contents) {
        if ('room' in item) draft.keepFree(node, { ...item.room, count });
        else {
          const { shape, hardShape, pods } = item;
          draft.addPods(node, { shape, hardShape, size: draft.needsOf(shape).size, pods: pods.splice(0, count) });
        }
      }
      this.#distribution.count(node, 1);
      return node;
    });
    this.#zones.chooseForFree(added);
    if (this.#distribution.concentrationOf(workloads) < before - ROUNDING) return added;

    for (const node of added) this.#remove(node);
    for (const node of nodes) {
      draft.restoreNode(node);
      this.#distribution.count(node, 1);
    }
    return undefined;
  }

  #remove(node: NewNode): void {
    this.#distribution.count(node, -1);
    this.#draft.removeNode(node);
  }

  #requestsFor(nodes: readonly NewNode[], goal: Goal): PackRequest<Load>[] {
    const mostCost = this.#distribution.totalBill / 2 + ROUNDING;
    const counterIds = new Map<ReplicaLocations, number>();
    return this.#loadsOn(nodes, goal).map((load) => {
      let { offerings } = load;
      if (goal.halvesBill) offerings = offerings.where(`up to ${mostCost}`, ({ cost }) => cost <= mostCost);
      if (goal.avoidedZone) offerings = outside(goal.avoidedZone, offerings);
      let rules: NodeCaps = capsOf(load.shape);
      if ('pods' in load && load.replicas) {
        // The counters of scheduling rules have positive ids.
        const counter = getOrCreate(counterIds, load.replicas, () => -1 - counterIds.size);
        const cap = { counter, most: goal.mostPerNode(load.replicas) };
        rules = { countedBy: [...rules.countedBy, counter], caps: [...rules.caps, cap] };
      }
      const count = 'pods' in load ? load.pods.length : load.room.count;
      return { item: load, count, offerings, rules, size: this.#draft.needsOf(load.shape).size, priority: 0 };
    });
  }

  /** A workload gets loads of its own only if these nodes hold more of it than one node may. Fewer loads pack sooner. */
  #loadsOn(nodes: readonly NewNode[], goal: Goal): Load[] {
    const members = nodes.flatMap((node) =>
      node.contents.flatMap(({ shape, hardShape, pods }) => {
        const offerings = this.#offeringsFor(shape, node);
        return pods.map((pod) => ({ pod, shape, hardShape, offerings }));
      }),
    );
    const loads: Load[] = [];
    const unrestricted: typeof members = [];
    const addLoads = (some: typeof members, replicas?: ReplicaLocations): void => {
      for (const ofShape of groupBy(some, ({ shape }) => shape).values()) {
        for (const [offerings, alike] of groupBy(ofShape, (member) => member.offerings)) {
          const { shape, hardShape } = alike[0];
          loads.push({ shape, hardShape, offerings, replicas, pods: alike.map(({ pod }) => pod) });
        }
      }
    };
    for (const [replicas, own] of groupBy(members, ({ pod }) => this.#distribution.replicasOf(pod))) {
      if (replicas && own.length > goal.mostPerNode(replicas)) addLoads(own, replicas);
      else unrestricted.push(...own);
    }
    addLoads(unrestricted);
    for (const node of nodes) {
      for (const room of node.spareRoom) {
        loads.push({ room, shape: room.shape, offerings: this.#offeringsFor(room.shape, node) });
      }
    }
    return loads;
  }

  /** What a pod on this node could have instead, without changing its tier or any topology count. */
  #offeringsFor(shape: PodShape, { offering }: NewNode): OfferingSet {
    const draft = this.#draft;
    const allowed = draft.allowedWith({ offering, allowed: draft.index.all }, draft.needsOf(shape));
    const substitutes = substitutesFor(offering, allowed);
    return offering.lowSpotDiversity ? substitutes : substitutes.where('diverse', (each) => !each.lowSpotDiversity);
  }
}

function costOf(nodes: readonly Pick<NewNode, 'offering'>[]): number {
  return sumBy(nodes, ({ offering }) => offering.cost);
}

/** The offerings in other zones, or all of them if there are none. */
function outside(zone: string, offerings: OfferingSet): OfferingSet {
  const elsewhere = offerings.where(`outside ${zone}`, (offering) => offering.zone !== zone);
  return elsewhere.all.length > 0 ? elsewhere : offerings;
}
