import type { Pod } from '../../model/objects/pod.ts';
import type { CSINode } from '../../model/objects/storage.ts';
import { isDaemonPod, workloadOf } from '../../model/pods.ts';
import { getOrCreate, indexBy } from '../../model/values/collections.ts';
import { seededRandom } from '../../model/values/random.ts';
import type { Resources } from '../../model/values/resources.ts';
import { ClusterState } from '../../scheduling/cluster-state.ts';
import { daemonsOn } from '../../scheduling/daemons.ts';
import { factsOf, type NodeFacts } from '../../scheduling/node-facts.ts';
import type { NodeState } from '../../scheduling/node-state.ts';
import { PREDICATES } from '../../scheduling/predicates/index.ts';
import { nodeAffinity } from '../../scheduling/predicates/node-affinity.ts';
import { interPodAffinity, topologySpread } from '../../scheduling/predicates/topology.ts';
import { volumeBinding } from '../../scheduling/predicates/volume-binding.ts';
import { Scheduler } from '../../scheduling/scheduler/scheduler.ts';
import type { PodShapes } from '../../scheduling/shapes.ts';
import type { TopologyOptions } from '../../scheduling/topology.ts';
import type { ClusterNode } from './nodes.ts';
import type { SortedPods } from './pods.ts';

/** The cluster as it will be once the nodes in flight have opened and the leaving ones are gone. */
export interface ExpectedState {
  cluster: ClusterState;
  /** By node name: the assigned pods that still fit there. `cluster` holds them. */
  assigned: Map<string, Pod[]>;
  /** The assigned pods that no longer fit on their nodes. */
  displaced: Pod[];
}

/**
 * An assignment was valid with all the pods of its batch in place. Not all of those can be seen yet, so the rules
 * between pods are not checked again.
 */
const RULES_AFTER_LAUNCH = PREDICATES.filter((rule) => rule !== topologySpread && rule !== interPodAffinity);
/** Before the launch a node's type and zone are not known, but each of its options suits its assigned pods. */
const RULES_BEFORE_LAUNCH = RULES_AFTER_LAUNCH.filter((rule) => rule !== nodeAffinity && rule !== volumeBinding);

const EBS_DRIVER = 'ebs.csi.aws.com';
/** Most Nitro types have 28 attachments, of which the root volume and the network interfaces take some. */
const USUAL_EBS_ATTACHMENTS = 25;

export function expectedState(
  { nodes, csiNodes }: { nodes: readonly ClusterNode[]; csiNodes: readonly CSINode[] },
  pods: SortedPods,
  shapes: PodShapes,
  options: TopologyOptions,
): ExpectedState {
  const cluster = new ClusterState(options);
  const state: ExpectedState = { cluster, assigned: new Map(), displaced: [] };
  const random = seededRandom(0);
  const afterLaunch = new Scheduler(cluster, { predicates: RULES_AFTER_LAUNCH, random });
  const beforeLaunch = new Scheduler(cluster, { predicates: RULES_BEFORE_LAUNCH, random });
  const csiNodesByName = indexBy(csiNodes, ({ metadata }) => metadata.name);
  const attachLimits = expectedAttachLimits(csiNodes);

  const placeAssigned = (node: NodeState, scheduler: Scheduler): void => {
    for (const pod of pods.assigned.get(node.facts.name) ?? []) {
      const shape = shapes.ofSuccessor(pod);
      if (scheduler.fits(shape, node)) {
        cluster.place({ pod, shape }, node);
        getOrCreate(state.assigned, node.facts.name, () => []).push(pod);
      } else state.displaced.push(pod);
    }
  };

  for (const clusterNode of nodes) {
    const { name, claim } = clusterNode;
    if (clusterNode.state === 'Leaving' || cluster.nodes.has(name)) continue;
    const node = cluster.addNode(expectedFacts(clusterNode, csiNodesByName.get(name), attachLimits));
    for (const pod of pods.settled.get(name) ?? []) cluster.place({ pod, shape: shapes.of(pod) }, node);
    // Before the launch it is only a guess which DaemonSets the node will run, so its assigned pods go first.
    const isLaunched = !claim || claim.status.instance !== undefined;
    if (!isLaunched) placeAssigned(node, beforeLaunch);
    placeMissingDaemons(cluster, node, shapes);
    if (isLaunched) placeAssigned(node, afterLaunch);
  }
  return state;
}

/** Makes room for each DaemonSet that should run on a node and has no pod there yet, since that pod is sure to come. */
export function placeMissingDaemons(cluster: ClusterState, node: NodeState, { daemons }: PodShapes): void {
  if (daemons.length === 0) return;
  const present = new Set(node.pods.filter(({ pod }) => isDaemonPod(pod)).map(({ pod }) => workloadOf(pod)));
  for (const daemon of daemonsOn(daemons, node.facts)) {
    if (!present.has(workloadOf(daemon.pod))) cluster.place(daemon, node);
  }
}

/** By CSI driver, how many volumes a node that has not started yet will attach: the least that a real node reports. */
export function expectedAttachLimits(csiNodes: readonly CSINode[]): Record<string, number> {
  const least = new Map<string, number>();
  for (const { name, allocatable } of csiNodes.flatMap(({ spec }) => spec.drivers ?? [])) {
    if (allocatable?.count !== undefined) least.set(name, Math.min(allocatable.count, least.get(name) ?? Infinity));
  }
  return { [EBS_DRIVER]: USUAL_EBS_ATTACHMENTS, ...Object.fromEntries(least) };
}

function expectedFacts(clusterNode: ClusterNode, csiNode: CSINode | undefined, expectedLimits: Resources): NodeFacts {
  const { name, node, state, labels, taints, allocatable, unschedulable } = clusterNode;
  const registered = state === 'Open';
  const attachLimits = { ...(registered ? {} : expectedLimits), ...(node && factsOf(node, csiNode).attachLimits) };
  return { name, labels, taints, allocatable, unschedulable, registered, attachLimits };
}
