import type { Pod } from '../../model/objects/pod.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import type { Topology } from '../../scheduling/topology.ts';
import { budgetsOf } from '../offerings/limits.ts';
import { groupLabel, type NodeGroup } from '../offerings/node-offering.ts';
import type { Market } from '../offerings/offering-index.ts';
import type { GroupSet } from '../offerings/offering-set.ts';
import { plus, type Vector } from '../offerings/vectors.ts';
import type { ExistingNodes, Vacancy } from './existing-nodes.ts';
import { type Needs, needsOf, type Watched } from './needs.ts';
import { type Load, NewNode } from './new-node.ts';
import type { Demand } from './pod-groups.ts';

/** A plan in the making. Every change goes through it, so that limits and topology counts always match the nodes. */
export class Draft {
  readonly market: Market;
  readonly topology: Topology;
  readonly existing: ExistingNodes;
  readonly nodes = new Set<NewNode>();
  /** The pods that gave up each preference. */
  readonly relaxed = new Map<string, (readonly Pod[])[]>();
  #budgets: Vector;
  #serial = 0;
  readonly #watched: Watched;
  readonly #needs = new Map<PodShape, Needs>();

  constructor(market: Market, topology: Topology, existing: ExistingNodes, watched: Watched) {
    this.market = market;
    this.topology = topology;
    this.existing = existing;
    this.#watched = watched;
    this.#budgets = budgetsOf(market.limits);
  }

  /** What is left of each limit. */
  get budgets(): Vector {
    return this.#budgets;
  }

  needsOf(shape: PodShape): Needs {
    return getOrCreate(this.#needs, shape, () => needsOf(shape, this.market, this.#watched));
  }

  /** How many more of these pods the rules between pods let onto a node. Its size and labels are not looked at. */
  admittance(node: NewNode, { shape }: Needs): number {
    let room = node.counts.roomFor(shape);
    for (const rule of shape.topologyRules) {
      if (room === 0) break;
      const { key } = rule.counter;
      const domain = key === LABEL.hostname ? node.hostname : groupLabel(node.group, key);
      if (domain !== undefined) room = Math.min(room, this.topology.room(rule, domain));
    }
    return room;
  }

  /** The groups that a node could be once it holds such a pod, without changing what any rule counts. */
  allowedWith(node: NewNode, needs: Needs): GroupSet {
    let allowed = node.allowed.intersect(needs.allowed);
    for (const key of needs.domainKeys) allowed = allowed.withLabel(key, groupLabel(node.group, key));
    for (const { scope } of needs.watchedTallies) {
      if (!scope) continue;
      const inScope = this.market.admittedBy(scope.rules);
      const outside = (): GroupSet => this.market.groups.where(scope, (group) => !inScope.has(group));
      allowed = allowed.intersect(inScope.has(node.group) ? inScope : outside());
    }
    return allowed;
  }

  seat(demand: Demand, { node, level }: Vacancy): void {
    for (const pod of this.#take(demand, level, 1)) this.existing.seat(pod, demand.cohort.shape, node);
  }

  open(group: NodeGroup): NewNode {
    const { daemons } = group;
    const all = this.market.groups;
    const allowed = daemons.counted.length > 0 ? all.where(daemons.counted, (other) => other.daemons === daemons) : all;
    const node = new NewNode(++this.#serial, group, allowed);
    this.nodes.add(node);
    this.#count(node, 1);
    return node;
  }

  put(node: NewNode, demand: Demand, level: number, count: number): void {
    this.#add(node, {
      shape: demand.shapeAt(level),
      hard: demand.cohort.shape,
      pods: this.#take(demand, level, count),
    });
  }

  regroup(node: NewNode, group: NodeGroup): void {
    if (group === node.group) return;
    this.#count(node, -1);
    node.group = group;
    this.#count(node, 1);
  }

  /** Moves every pod of one node to another, which becomes `group`. */
  merge(from: NewNode, into: NewNode, group: NodeGroup): void {
    this.discard(from);
    this.regroup(into, group);
    into.allowed = into.allowed.intersect(from.allowed);
    for (const load of from.contents) this.#add(into, load);
  }

  discard(node: NewNode): void {
    this.#count(node, -1);
    this.nodes.delete(node);
  }

  #take(demand: Demand, level: number, count: number): readonly Pod[] {
    const pods = demand.take(count);
    for (const preference of demand.cohort.variants[level]?.givenUp ?? []) {
      getOrCreate(this.relaxed, preference, () => []).push(pods);
    }
    return pods;
  }

  #add(node: NewNode, load: Load): void {
    const { shape, pods } = load;
    const needs = this.needsOf(shape);
    node.allowed = this.allowedWith(node, needs);
    node.used = plus(node.used, needs.size, pods.length);
    node.contents.push(load);
    node.counts.add(shape, pods.length);
    if (shape.tallies.length > 0) this.topology.add(shape, node.place, pods.length);
  }

  #count(node: NewNode, sign: 1 | -1): void {
    this.#budgets = plus(this.#budgets, node.group.charges, -sign);
    for (const { shape } of node.group.daemons.counted) this.topology.add(shape, node.place, sign);
    for (const { shape, pods } of node.contents) {
      if (shape.tallies.length > 0) this.topology.add(shape, node.place, sign * pods.length);
    }
  }
}
