import { controllerOf, isDeleting, namespaceOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { getOrCreate, sumBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { labelOf } from '../node-facts.ts';
import { type NodeState, scoredRequests } from '../node-state.ts';
import type { PodInfo } from '../shapes.ts';

/** Scores each of the nodes that a pod fits, from 0 to 10. */
export type Priority = (podInfo: PodInfo, nodes: readonly NodeState[]) => number[];

/** Priorities whose weighted scores are summed. */
export type Profile = readonly { priority: Priority; weight: number }[];

const BEST = 10;

/** Rounds down, but not a whole number that floating point has left a hair short. */
function whole(score: number): number {
  return Math.floor(score + 1e-9);
}

/** A priority over the shares of a node's CPU and memory that would be requested with the pod on it. */
function byUsage(score: (cpuShare: number, memoryShare: number) => number): Priority {
  return (podInfo, nodes) => {
    const { cpu = 0, memory = 0 } = scoredRequests(podInfo);
    const share = (used: number, total = 0): number => (used < total ? used / total : 1);
    return nodes.map(({ scored, facts: { allocatable } }) =>
      score(share((scored.cpu ?? 0) + cpu, allocatable.cpu), share((scored.memory ?? 0) + memory, allocatable.memory)),
    );
  };
}

export const equal: Priority = (_, nodes) => nodes.map(() => 1);

export const leastRequested = byUsage((cpu, memory) =>
  whole((whole(BEST * (1 - cpu)) + whole(BEST * (1 - memory))) / 2),
);

export const mostRequested = byUsage((cpu, memory) => whole((whole(BEST * cpu) + whole(BEST * memory)) / 2));

/** Favours a node on which CPU and memory would run out together. */
export const balancedAllocation = byUsage((cpu, memory) => whole(BEST * (1 - Math.abs(cpu - memory))));

const ZONE_SHARE = 2 / 3;

/** Favours the nodes, and more so the zones, that hold the fewest pods of the same controller. */
export const selectorSpread = ({ pod }: PodInfo, nodes: readonly Pick<NodeState, 'facts' | 'pods'>[]): number[] => {
  const isSibling = siblingTest(pod);
  const onNode = nodes.map(({ pods }) => sumBy(pods, (other) => Number(isSibling(other.pod))));
  const zones = new Map<string, { siblings: number }>();
  const inZone = nodes.map(({ facts }, i) => {
    const name = labelOf(facts, LABEL.zone);
    const zone = name === undefined ? undefined : getOrCreate(zones, name, () => ({ siblings: 0 }));
    if (zone) zone.siblings += onNode[i] ?? 0;
    return zone;
  });
  const mostOnNode = Math.max(1, ...onNode);
  const mostInZone = Math.max(1, ...[...zones.values()].map(({ siblings }) => siblings));
  return onNode.map((siblings, i) => {
    const nodeCrowding = siblings / mostOnNode;
    const zone = inZone[i];
    const zoneCrowding = zone ? zone.siblings / mostInZone : nodeCrowding;
    return whole(BEST * (1 - ZONE_SHARE * zoneCrowding - (1 - ZONE_SHARE) * nodeCrowding));
  });
};

function siblingTest(pod: Pod): (other: Pod) => boolean {
  const owner = controllerOf(pod);
  if (!owner) return () => false;
  return (other) => {
    const its = controllerOf(other);
    const sameOwner = its?.name === owner.name && its.kind === owner.kind;
    return sameOwner && namespaceOf(other) === namespaceOf(pod) && !isDeleting(other);
  };
}

/** Fills the fullest node first, which leaves the others free for large pods, or for removal. */
export const PACKING: Profile = [
  { priority: mostRequested, weight: 2 },
  { priority: balancedAllocation, weight: 1 },
];

/** Evens out the load, much as kube-scheduler does by default. */
export const SPREADING: Profile = [
  { priority: leastRequested, weight: 1 },
  { priority: balancedAllocation, weight: 1 },
  { priority: selectorSpread, weight: 1 },
];
