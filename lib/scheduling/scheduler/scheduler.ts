import type { Pod } from '../../model/objects/pod.ts';
import { getOrCreate, groupBy } from '../../model/values/collections.ts';
import type { Random } from '../../model/values/random.ts';
import type { ClusterState } from '../cluster-state.ts';
import type { NodeState } from '../node-state.ts';
import { PREDICATES } from '../predicates/index.ts';
import type { Predicate } from '../predicates/predicate.ts';
import type { PodInfo, PodShape } from '../shapes.ts';
import { equal, PACKING, type Profile } from './priorities.ts';

export interface PredicateFailure {
  predicate: string;
  message: string;
}

/** No node can take the pod. */
export interface FitError {
  kind: 'unfit';
  pod: Pod;
  /** By node name. */
  refusals: ReadonlyMap<string, PredicateFailure[]>;
}

export type ScheduleResult = { kind: 'scheduled'; node: NodeState } | FitError;

interface ScoredNode {
  node: NodeState;
  score: number;
}

export interface SchedulerOptions {
  predicates?: readonly Predicate[];
  /** An empty profile scores all nodes alike. */
  priorities?: Profile;
  /** Breaks ties. */
  random: Random;
}

/** Chooses nodes for pods: predicates filter, and priorities score. It never changes the cluster. */
export class Scheduler {
  readonly #cluster: ClusterState;
  readonly #predicates: readonly Predicate[];
  readonly #priorities: Profile;
  readonly #random: Random;
  readonly #concerned = new Map<PodShape, Predicate[]>();

  constructor(cluster: ClusterState, { predicates = PREDICATES, priorities = PACKING, random }: SchedulerOptions) {
    this.#cluster = cluster;
    this.#predicates = predicates;
    this.#priorities = priorities.length > 0 ? priorities : [{ priority: equal, weight: 1 }];
    this.#random = random;
  }

  /** The best node for a pod, or every node's reasons for refusing it. */
  schedule(podInfo: PodInfo, nodes: readonly NodeState[] = [...this.#cluster.nodes.values()]): ScheduleResult {
    const node = this.bestNode(podInfo, nodes);
    if (node) return { kind: 'scheduled', node };
    const refusals = new Map(nodes.map((refuser) => [refuser.facts.name, this.refusals(podInfo.shape, refuser)]));
    return { kind: 'unfit', pod: podInfo.pod, refusals };
  }

  /** As `schedule`, for callers that have no use for the reasons. */
  bestNode(podInfo: PodInfo, nodes: Iterable<NodeState>): NodeState | undefined {
    const predicates = this.#predicatesFor(podInfo.shape);
    const feasible: NodeState[] = [];
    for (const node of nodes) if (this.#passes(predicates, podInfo.shape, node)) feasible.push(node);
    return feasible.length > 1 ? selectNode(this.score(podInfo, feasible), this.#random) : feasible[0];
  }

  fits(shape: PodShape, node: NodeState): boolean {
    return this.#passes(this.#predicatesFor(shape), shape, node);
  }

  /** Each predicate's reason for keeping a pod off a node. Empty if it fits. */
  refusals(shape: PodShape, node: NodeState): PredicateFailure[] {
    return this.#predicatesFor(shape).flatMap((predicate) => {
      const objection = predicate.objection(shape, node, this.#cluster.topology);
      return objection ? [{ predicate: predicate.name, message: objection() }] : [];
    });
  }

  score(podInfo: PodInfo, nodes: readonly NodeState[]): ScoredNode[] {
    const scored = nodes.map((node) => ({ node, score: 0 }));
    for (const { priority, weight } of this.#priorities) {
      const scores = priority(podInfo, nodes);
      scored.forEach((entry, i) => {
        entry.score += weight * (scores[i] ?? 0);
      });
    }
    return scored;
  }

  #passes(predicates: readonly Predicate[], shape: PodShape, node: NodeState): boolean {
    const { topology } = this.#cluster;
    for (const predicate of predicates) if (predicate.objection(shape, node, topology)) return false;
    return true;
  }

  #predicatesFor(shape: PodShape): Predicate[] {
    return getOrCreate(this.#concerned, shape, () => this.#predicates.filter((it) => it.concerns(shape)));
  }
}

/** Any one of the nodes with the highest score. */
export function selectNode(scored: readonly ScoredNode[], random: Random): NodeState {
  const top = scored.reduce((most, { score }) => Math.max(most, score), Number.NEGATIVE_INFINITY);
  const best = scored.filter(({ score }) => score === top);
  const chosen = best[Math.floor(random() * best.length)];
  if (!chosen) throw new Error('There is no node to choose from');
  return chosen.node;
}

/** One line in kube-scheduler's manner: how many nodes each predicate ruled out, with one example. */
export function describeFitError({ refusals }: FitError): string {
  if (refusals.size === 0) return 'no nodes are available to schedule pods';
  const all = [...refusals].flatMap(([node, reasons]) => reasons.map((reason) => ({ node, ...reason })));
  const causes = [...groupBy(all, ({ predicate }) => predicate)].map(
    ([predicate, [{ node, message }, ...others]]) => `${others.length + 1} failed ${predicate} (${node}: ${message})`,
  );
  return `0/${refusals.size} nodes are available: ${causes.join('; ')}`;
}
