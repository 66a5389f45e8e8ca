import type { Pod } from '../../model/objects/pod.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import type { Topology } from '../../scheduling/topology.ts';
import { remainingOf } from '../offerings/limits.ts';
import { type NodeOffering, offeringLabel } from '../offerings/node-offering.ts';
import type { OfferingIndex } from '../offerings/offering-index.ts';
import type { OfferingSet } from '../offerings/offering-set.ts';
import { plus, type Vector } from '../offerings/vectors.ts';
import type { ExistingFit, ExistingNodes } from './existing-nodes.ts';
import { type NodeNeeds, needsOf, type WatchedCounters } from './needs.ts';
import { NewNode, type PlacedPods } from './new-node.ts';
import type { PendingGroup } from './pod-groups.ts';

/** A plan in the making. Every change goes through it, so that limits and topology counts always match the nodes. */
export class PlanDraft {
  readonly index: OfferingIndex;
  readonly topology: Topology;
  readonly existing: ExistingNodes;
  readonly nodes = new Set<NewNode>();
  /** The pods that gave up each preference. */
  readonly relaxed = new Map<string, (readonly Pod[])[]>();
  #budgets: Vector;
  #serial = 0;
  readonly #watched: WatchedCounters;
  readonly #needs = new Map<PodShape, NodeNeeds>();

  constructor(index: OfferingIndex, topology: Topology, existing: ExistingNodes, watched: WatchedCounters) {
    this.index = index;
    this.topology = topology;
    this.existing = existing;
    this.#watched = watched;
    this.#budgets = remainingOf(index.limits);
  }

  /** What is left of each limit. */
  get remainingLimits(): Vector {
    return this.#budgets;
  }

  needsOf(shape: PodShape): NodeNeeds {
    return getOrCreate(this.#needs, shape, () => needsOf(shape, this.index, this.#watched));
  }

  /** How many more of these pods the rules between pods let onto a node. Its size and labels are not looked at. */
  roomByTopology(node: NewNode, { shape }: NodeNeeds): number {
    let room = node.counts.roomFor(shape);
    for (const rule of shape.topologyRules) {
      if (room === 0) break;
      const { key } = rule.counter;
      const domain = key === LABEL.hostname ? node.hostname : offeringLabel(node.offering, key);
      if (domain !== undefined) room = Math.min(room, this.topology.room(rule, domain));
    }
    return room;
  }

  /** The groups that a node could be once it holds such a pod, without changing what any rule counts. */
  allowedWith(node: NewNode, needs: NodeNeeds): OfferingSet {
    let allowed = node.allowed.intersect(needs.allowed);
    for (const key of needs.domainKeys) allowed = allowed.withLabel(key, offeringLabel(node.offering, key));
    for (const { scope } of needs.watchedCounters) {
      if (!scope) continue;
      const inScope = this.index.admittedBy(scope.rules);
      const outside = (): OfferingSet => this.index.all.where(scope, (offering) => !inScope.has(offering));
      allowed = allowed.intersect(inScope.has(node.offering) ? inScope : outside());
    }
    return allowed;
  }

  placeOnExisting(pending: PendingGroup, { node, level }: ExistingFit): void {
    for (const pod of this.#take(pending, level, 1)) this.existing.place(pod, pending.group.shape, node);
  }

  addNode(offering: NodeOffering): NewNode {
    const { daemons } = offering;
    const all = this.index.all;
    const allowed = daemons.counted.length > 0 ? all.where(daemons.counted, (other) => other.daemons === daemons) : all;
    const node = new NewNode(++this.#serial, offering, allowed);
    this.nodes.add(node);
    this.#count(node, 1);
    return node;
  }

  placeOnNew(node: NewNode, pending: PendingGroup, level: number, count: number): void {
    this.#add(node, {
      shape: pending.shapeAt(level),
      hardShape: pending.group.shape,
      pods: this.#take(pending, level, count),
    });
  }

  changeOffering(node: NewNode, offering: NodeOffering): void {
    if (offering === node.offering) return;
    this.#count(node, -1);
    node.offering = offering;
    this.#count(node, 1);
  }

  /** Moves every pod of one node to another, which becomes `group`. */
  merge(from: NewNode, into: NewNode, offering: NodeOffering): void {
    this.removeNode(from);
    this.changeOffering(into, offering);
    into.allowed = into.allowed.intersect(from.allowed);
    for (const load of from.contents) this.#add(into, load);
  }

  removeNode(node: NewNode): void {
    this.#count(node, -1);
    this.nodes.delete(node);
  }

  #take(pending: PendingGroup, level: number, count: number): readonly Pod[] {
    const pods = pending.take(count);
    for (const preference of pending.group.variants[level]?.givenUp ?? []) {
      getOrCreate(this.relaxed, preference, () => []).push(pods);
    }
    return pods;
  }

  #add(node: NewNode, load: PlacedPods): void {
    const { shape, pods } = load;
    const needs = this.needsOf(shape);
    node.allowed = this.allowedWith(node, needs);
    node.used = plus(node.used, needs.size, pods.length);
    node.contents.push(load);
    node.counts.add(shape, pods.length);
    if (shape.countedBy.length > 0) this.topology.add(shape, node.facts, pods.length);
  }

  #count(node: NewNode, sign: 1 | -1): void {
    this.#budgets = plus(this.#budgets, node.offering.limitUsage, -sign);
    for (const { shape } of node.offering.daemons.counted) this.topology.add(shape, node.facts, sign);
    for (const { shape, pods } of node.contents) {
      if (shape.countedBy.length > 0) this.topology.add(shape, node.facts, sign * pods.length);
    }
  }
}
