import { controllerOf, keyOf, namespaceOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { CSINode } from '../../model/objects/storage.ts';
import { isDaemonPod } from '../../model/pods.ts';
import { getOrCreate, indexBy } from '../../model/values/collections.ts';
import { seededRandom } from '../../model/values/random.ts';
import type { Resources } from '../../model/values/resources.ts';
import { ClusterState } from '../../scheduling/cluster-state.ts';
import { daemonsOn } from '../../scheduling/daemons.ts';
import type { NodeState } from '../../scheduling/node-state.ts';
import { factsOf, type NodeFacts } from '../../scheduling/place.ts';
import { PREDICATES } from '../../scheduling/predicates/index.ts';
import { nodeAffinity } from '../../scheduling/predicates/node-affinity.ts';
import { interPodAffinity, topologySpread } from '../../scheduling/predicates/topology.ts';
import { volumeBinding } from '../../scheduling/predicates/volume-binding.ts';
import { Scheduler } from '../../scheduling/scheduler/scheduler.ts';
import type { PodShapes } from '../../scheduling/shapes.ts';
import type { TopologyOptions } from '../../scheduling/topology.ts';
import { expectedAttachLimits } from '../offerings/dimensions.ts';
import type { ClusterNode } from './nodes.ts';
import type { SortedPods } from './pods.ts';

export interface Surroundings {
  fleet: readonly ClusterNode[];
  pods: SortedPods;
  shapes: PodShapes;
  csiNodes: readonly CSINode[];
}

/** The cluster as it will be once the nodes in flight have opened and the leaving ones are gone. */
export interface StartingPoint {
  cluster: ClusterState;
  /** The pending pods that keep the seat which an earlier plan gave them. */
  seats: Map<NodeState, Pod[]>;
  /** Those whose seat no longer suits them. */
  unseated: Pod[];
}

/** A seat was chosen with the whole batch in view, which is not yet to be seen, so topology is not checked again. */
const LOCAL_RULES = PREDICATES.filter((predicate) => predicate !== topologySpread && predicate !== interPodAffinity);

/** Before the launch a node's type and zone are open, but each of its options suits its planned pods. */
const RULES_BEFORE_LAUNCH = LOCAL_RULES.filter(
  (predicate) => predicate !== nodeAffinity && predicate !== volumeBinding,
);

export function startingPoint(
  { fleet, pods, shapes, csiNodes }: Surroundings,
  options: TopologyOptions,
): StartingPoint {
  const cluster = new ClusterState(options);
  const start: StartingPoint = { cluster, seats: new Map(), unseated: [] };
  const random = seededRandom(0);
  const launched = new Scheduler(cluster, { predicates: LOCAL_RULES, random });
  const unlaunched = new Scheduler(cluster, { predicates: RULES_BEFORE_LAUNCH, random });
  const csiByName = indexBy(csiNodes, ({ metadata }) => metadata.name);
  const expected = expectedAttachLimits(csiNodes);

  const keepSeats = (node: NodeState, scheduler: Scheduler): void => {
    for (const pod of pods.seated.get(node.facts.name) ?? []) {
      const shape = shapes.of(pod);
      if (scheduler.fits(shape, node)) {
        cluster.place({ pod, shape }, node);
        getOrCreate(start.seats, node, () => []).push(pod);
      } else start.unseated.push(pod);
    }
  };

  for (const member of fleet) {
    if (member.state === 'Leaving' || cluster.nodes.has(member.name)) continue;
    const node = cluster.addNode(promisedFacts(member, csiByName.get(member.name), expected));
    const settled = pods.settled.get(member.name) ?? [];
    for (const pod of settled) cluster.place({ pod, shape: shapes.of(pod) }, node);
    // Which DaemonSets an unlaunched node gets is a guess, and a guess must not cost a pod its seat.
    const isUnlaunched = member.claim !== undefined && !member.claim.status.instance;
    if (isUnlaunched) keepSeats(node, unlaunched);
    reserveDaemons(cluster, node, shapes, settled);
    if (!isUnlaunched) keepSeats(node, launched);
  }
  return start;
}

function promisedFacts(member: ClusterNode, csiNode: CSINode | undefined, expected: Resources): NodeFacts {
  const { name, labels, taints, allocatable, unschedulable } = member;
  const registered = member.state === 'Open';
  const attachLimits = {
    ...(registered ? {} : expected),
    ...(member.node && factsOf(member.node, csiNode).attachLimits),
  };
  return { name, labels, taints, allocatable, unschedulable, registered, attachLimits };
}

/** A DaemonSet's pod is sure to come, to a node in flight as to one that is older than the DaemonSet. */
function reserveDaemons(cluster: ClusterState, node: NodeState, shapes: PodShapes, settled: readonly Pod[]): void {
  if (shapes.daemons.length === 0) return;
  const landed = new Set(settled.filter(isDaemonPod).map((pod) => `${namespaceOf(pod)}/${controllerOf(pod)?.name}`));
  for (const daemon of daemonsOn(shapes.daemons, node.facts)) {
    if (!landed.has(keyOf(daemon.pod))) cluster.place(daemon, node);
  }
}
