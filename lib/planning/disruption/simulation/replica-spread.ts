import type { Pod } from '../../../model/objects/pod.ts';
import { replicatedWorkloadOf } from '../../../model/pods.ts';
import { required } from '../../../model/values/assert.ts';
import { dominantZone, type ReplicaLocations, ROUNDING, type ZoneBills } from '../../replicas/concentration.ts';
import { runningReplicasOf, zoneBillsOf } from '../../replicas/running.ts';
import type { SolverState } from '../../solver-state.ts';
import type { Blocker } from '../rules/move.ts';

/** Where the replicas of some workloads are, and what each zone costs. */
export interface ReplicaSpread {
  byWorkload: ReadonlyMap<string, ReplicaLocations>;
  bills: ZoneBills;
}

/** Of the workloads of these pods, in the cluster as it stands. */
export function replicaSpreadOf({ cluster, input }: SolverState, pods: readonly Pod[]): ReplicaSpread {
  const workloads = new Set(pods.flatMap((pod) => replicatedWorkloadOf(pod) ?? []));
  return {
    byWorkload: new Map([...workloads].map((workload) => [workload, runningReplicasOf(cluster, workload)])),
    bills: zoneBillsOf(cluster, input.pricer),
  };
}

/** Says what a move would gather on one node or in one zone, beyond what is gathered already. */
export function lostSpread(before: ReplicaSpread, after: ReplicaSpread): Blocker | undefined {
  const blocker = (harm: string): Blocker => ({
    code: 'SpreadPremium',
    message: `Moving its pods would put ${harm}, and spreadPremium pays for keeping them apart.`,
  });
  for (const [workload, now] of before.byWorkload) {
    const then = required(after.byWorkload.get(workload), `the replicas of ${workload}`);
    if (then.concentration <= now.concentration + ROUNDING) continue;
    const isOnNode = then.nodeConcentration > now.nodeConcentration;
    const most = Math.max(...(isOnNode ? then.byNode : then.byZone).values());
    return blocker(`${most} of the ${then.total} replicas of ${workload} ${isOnNode ? 'on one node' : 'in one zone'}`);
  }
  // A zone's share also rises when idle nodes go from other zones, which gathers nothing.
  const dominant = dominantZone(after.bills);
  if (!dominant || dominant.share <= (dominantZone(before.bills)?.share ?? 0) + ROUNDING) return undefined;
  const growth = (after.bills.get(dominant.zone) ?? 0) - (before.bills.get(dominant.zone) ?? 0);
  return growth > ROUNDING ? blocker(`more than half of the bill in ${dominant.zone}`) : undefined;
}
