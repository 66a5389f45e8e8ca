import { keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { seededRandom } from '../../model/values/random.ts';
import { bulkOf, type Resources } from '../../model/values/resources.ts';
import type { ClusterState } from '../../scheduling/cluster-state.ts';
import type { NodeState } from '../../scheduling/node-state.ts';
import { SPREADING } from '../../scheduling/scheduler/priorities.ts';
import { Scheduler } from '../../scheduling/scheduler/scheduler.ts';
import type { PodInfo } from '../../scheduling/shapes.ts';

/** Pods of one class are within a factor of two of each other. A drain evicts a class at a time, the largest first. */
export function sizeClassOf(requests: Resources): number {
  return Math.floor(Math.log2(1 + bulkOf(requests)));
}

/**
 * kube-scheduler binds a successor before it can be steered, and spreads pods its own way. So a tight plan can leave
 * one without room, and the node that is bought for it sets off the next move, without end. This places the pods as
 * kube-scheduler would, in the order of a drain, and returns the first that finds no node. It changes nothing.
 */
export function rehearse(
  cluster: ClusterState,
  moving: readonly PodInfo[],
  nodes: readonly NodeState[],
  isForReplacement: (podKey: string) => boolean,
): Pod | undefined {
  const scheduler = new Scheduler(cluster, { priorities: SPREADING, random: seededRandom(0) });
  const inTurn = moving
    .map((resident) => ({
      resident,
      wave: Number(!isForReplacement(keyOf(resident.pod))),
      size: sizeClassOf(resident.shape.requests),
    }))
    .sort((a, b) => a.wave - b.wave || b.size - a.size);
  const placed: [PodInfo, NodeState][] = [];
  /** Returns those that found no node. */
  const schedule = (residents: readonly PodInfo[]): PodInfo[] =>
    residents.filter((resident) => {
      const node = scheduler.bestNode(resident, nodes);
      if (!node) return true;
      cluster.place(resident, node);
      placed.push([resident, node]);
      return false;
    });
  // A pod that a spread or an affinity refused is tried again once the others have landed.
  const [stranded] = schedule(schedule(inTurn.map(({ resident }) => resident)));
  for (const [resident, node] of placed) cluster.unplace(resident, node);
  return stranded?.pod;
}
