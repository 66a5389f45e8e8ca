import { isFinished } from '../model/pods.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { indexBy } from '../model/values/collections.ts';
import { factsOf, type NodeFacts } from './node-facts.ts';
import { NodeState } from './node-state.ts';
import { ReplicaCounts } from './replica-counts.ts';
import type { PodInfo, PodShapes } from './shapes.ts';
import { Topology, type TopologyOptions } from './topology.ts';

/** Nodes, their pods and the topology that follows from them. Each change costs only as much as it touches. */
export class ClusterState {
  readonly topology: Topology;
  readonly #nodes = new Map<string, NodeState>();
  /** Built when it is first needed. */
  #replicas: ReplicaCounts | undefined;

  constructor(options?: TopologyOptions) {
    this.topology = new Topology(options);
  }

  get nodes(): ReadonlyMap<string, NodeState> {
    return this.#nodes;
  }

  /** By node, how many replicas of a workload it holds. The workload is named as by `replicatedWorkloadOf`. */
  replicasOf(workload: string): ReadonlyMap<NodeState, number> {
    this.#replicas ??= new ReplicaCounts(this.#nodes.values());
    return this.#replicas.of(workload);
  }

  addNode(facts: NodeFacts): NodeState {
    const node = new NodeState(facts);
    this.restoreNode(node);
    return node;
  }

  /** Takes a node and its pods out of the cluster. The node remembers its pods, so `restoreNode` undoes this. */
  removeNode(node: NodeState): void {
    const { facts, pods } = node;
    if (!this.#nodes.delete(facts.name)) throw new Error(`Node ${facts.name} is not in the cluster`);
    for (const { shape } of pods) this.topology.add(shape, facts, -1);
    this.topology.removeNode(facts);
    this.#replicas?.countNode(node, -1);
  }

  restoreNode(node: NodeState): void {
    const { facts, pods } = node;
    if (this.#nodes.has(facts.name)) throw new Error(`Node ${facts.name} is already in the cluster`);
    this.#nodes.set(facts.name, node);
    this.topology.addNode(facts);
    this.#replicas?.countNode(node, 1);
    for (const { shape } of pods) this.topology.add(shape, facts, 1);
  }

  /** Puts a pod on a node without asking whether it fits. */
  place(podInfo: PodInfo, node: NodeState): void {
    node.add(podInfo);
    this.#replicas?.count(podInfo.pod, node, 1);
    this.topology.add(podInfo.shape, node.facts, 1);
  }

  unplace(podInfo: PodInfo, node: NodeState): void {
    node.remove(podInfo);
    this.#replicas?.count(podInfo.pod, node, -1);
    this.topology.add(podInfo.shape, node.facts, -1);
  }
}

/** A snapshot's real Nodes with the pods bound to them, as kube-scheduler sees them. */
export function clusterStateOf(snapshot: Snapshot, shapes: PodShapes, options?: TopologyOptions): ClusterState {
  const cluster = new ClusterState(options);
  const csiNodes = indexBy(snapshot.csiNodes, ({ metadata }) => metadata.name);
  for (const node of snapshot.nodes) cluster.addNode(factsOf(node, csiNodes.get(node.metadata.name)));
  for (const pod of snapshot.pods) {
    const node = pod.spec.nodeName && cluster.nodes.get(pod.spec.nodeName);
    if (node && !isFinished(pod)) cluster.place({ pod, shape: shapes.of(pod) }, node);
  }
  return cluster;
}
