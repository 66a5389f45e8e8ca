import { tolerates } from '../../../lib/model/taints.ts';
import {
  type Priority,
  type Profile,
  SPREADING,
  selectorSpread,
} from '../../../lib/scheduling/scheduler/priorities.ts';
import type { SchedulerCache } from './scheduler-cache.ts';

const BEST = 10;
/** As in kube-scheduler, where it outweighs a node's free room. */
const TAINT_WEIGHT = 3;

/** Favours the nodes with the fewest PreferNoSchedule taints that the pod does not tolerate. */
const taintToleration: Priority = ({ pod }, nodes) => {
  const counts = nodes.map(
    ({ facts }) =>
      facts.taints.filter((taint) => taint.effect === 'PreferNoSchedule' && !tolerates(pod.spec.tolerations, taint))
        .length,
  );
  const most = Math.max(1, ...counts);
  return counts.map((count) => BEST * (1 - count / most));
};

/** How the stand-in scheduler chooses among the nodes that a pod fits. */
export function profileOf(cache: SchedulerCache): Profile {
  // The same scores, without reading every pod of every node to find the few that share a controller.
  const indexedSpread: Priority = (podInfo, nodes) => {
    const siblings = cache.siblingsByNode(podInfo.pod);
    return selectorSpread(
      podInfo,
      nodes.map((node) => ({ facts: node.facts, pods: siblings.get(node) ?? [] })),
    );
  };
  return [
    ...SPREADING.map(({ priority, weight }) => ({
      priority: priority === selectorSpread ? indexedSpread : priority,
      weight,
    })),
    { priority: taintToleration, weight: TAINT_WEIGHT },
  ];
}
