import { replicatedWorkloadOf } from '../../model/pods.ts';
import { groupBy } from '../../model/values/collections.ts';
import type { ClusterState } from '../../scheduling/cluster-state.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import type { ExistingNodes } from '../placement/existing-nodes.ts';
import { ROUNDING } from './concentration.ts';
import { locationOf, runningReplicasOf } from './running.ts';

/**
 * A draft fills the fullest of the existing nodes first, and steering would then gather the replicas on a node in
 * flight. This moves them into the room that is left on the others. Pods with preferences or topology rules stay.
 */
export function spreadOverExisting(
  existing: ExistingNodes,
  cluster: ClusterState,
  hasPreferences: (shape: PodShape) => boolean,
): void {
  const movable = existing.placed.filter(
    ({ pod: { shape } }) => shape.topologyRules.length + shape.countedBy.length === 0 && !hasPreferences(shape),
  );
  for (const [workload, placements] of groupBy(movable, ({ pod }) => replicatedWorkloadOf(pod.pod))) {
    if (workload === undefined) continue;
    const replicas = runningReplicasOf(cluster, workload);
    let hosts = existing.hosts;
    for (const placement of placements) {
      if (replicas.concentration === 0) break;
      const from = locationOf(placement.node);
      hosts = hosts.filter((node) => existing.fits(placement.pod.shape, node));
      const gains = hosts.map((node) => replicas.gainOfMove(from, locationOf(node)));
      const best = Math.max(...gains);
      const to = best > ROUNDING && hosts[gains.indexOf(best)];
      if (!to) continue;
      existing.move(placement, to);
      replicas.move(from, locationOf(to));
    }
  }
}
