import { isDeleting } from '../../model/objects/meta.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { isSurged } from '../../model/surge.ts';
import { hasLeavingTaint } from '../../model/taints.ts';
import type { Context } from '../ports/index.ts';
import { doEach } from '../shared/concurrency.ts';
import { reattachToReplicaSet } from '../shared/detach.ts';
import { untaint } from './taint.ts';

/**
 * Undoes taints and detached pods that belong to no move. An invocation that stalled can leave them, after the next
 * holder of the Lease has called its move off. Returns whether there were any.
 */
export async function cleanUpStaleDisruptions(context: Context, { claims, nodes, pods }: Snapshot): Promise<boolean> {
  const tainted = new Set<string | undefined>(
    nodes.filter(({ spec }) => hasLeavingTaint(spec.taints)).map(({ metadata }) => metadata.name),
  );
  const staying = claims.filter((claim) => !claim.status.move && !isDeleting(claim) && claim.status.nodeName);
  const stayingNodes = new Set(staying.map(({ status }) => status.nodeName));
  const strayTaints = staying.filter(({ status }) => tainted.has(status.nodeName));
  const strayPods = pods.filter((pod) => isSurged(pod) && stayingNodes.has(pod.spec.nodeName));
  await doEach(strayTaints, async (claim) => {
    if (await untaint(context, claim))
      context.log.warn('Lifted a taint that no move needs', { node: claim.status.nodeName });
  });
  await doEach(strayPods, (pod) => reattachToReplicaSet(context, pod));
  return strayTaints.length + strayPods.length > 0;
}
