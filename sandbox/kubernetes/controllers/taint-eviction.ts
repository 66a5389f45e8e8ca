import { isDeleting } from '../../../lib/model/objects/meta.ts';
import type { Node, Taint } from '../../../lib/model/objects/node.ts';
import { tolerates } from '../../../lib/model/taints.ts';
import { SECOND } from '../../../lib/model/values/duration.ts';
import { withDisruptionTarget } from '../eviction.ts';
import { byNodeName } from '../indexes.ts';
import { timestampOf } from '../revisions.ts';
import type { StoredPod } from '../schemas.ts';
import { awaitWrites, type Controller, type ControllerContext, workQueue } from './work-queue.ts';

/** Deletes the pods of a node with a NoExecute taint when their tolerations run out. It asks no disruption budget. */
export function taintEviction(context: ControllerContext): Controller {
  const { cluster, clock } = context;
  const { store } = cluster;
  /** By node name and then by pod UID: when the pod was first seen under such a taint. */
  const taintedSince = new Map<string, Map<string | undefined, number>>();

  const syncNode = (name: string): Promise<void>[] => {
    const taints = noExecuteTaintsOf(store.find('Node', { name }));
    const known = taintedSince.get(name);
    taintedSince.delete(name);
    if (taints.length === 0) return [];
    const since = new Map<string | undefined, number>();
    taintedSince.set(name, since);
    return store.where('Pod', byNodeName, name).flatMap((pod) => {
      const toleratedMs = toleratedMsOf(pod, taints);
      if (isDeleting(pod) || !Number.isFinite(toleratedMs)) return [];
      const start = known?.get(pod.metadata.uid) ?? clock.now();
      since.set(pod.metadata.uid, start);
      if (clock.now() < start + toleratedMs) {
        enqueue(name, start + toleratedMs);
        return [];
      }
      store.put('Pod', withDisruptionTarget(pod, 'DeletionByTaintManager', timestampOf(clock.now())));
      return cluster.delete('Pod', pod.metadata);
    });
  };
  const enqueue = workQueue<string>(context, (names) => awaitWrites([...names].flatMap(syncNode)));

  return ({ kind, before, after }) => {
    if (kind === 'Node') {
      for (const node of [before, after]) if (node && noExecuteTaintsOf(node).length > 0) enqueue(node.metadata.name);
    }
    if (
      kind === 'Pod' &&
      after?.spec.nodeName &&
      after.spec !== before?.spec &&
      taintedSince.has(after.spec.nodeName)
    ) {
      enqueue(after.spec.nodeName);
    }
  };
}

function noExecuteTaintsOf(node: Node | undefined): Taint[] {
  return (node?.spec.taints ?? []).filter(({ effect }) => effect === 'NoExecute');
}

/** For each taint, the first toleration that matches is the one that counts. */
function toleratedMsOf({ spec }: StoredPod, taints: readonly Taint[]): number {
  const seconds = taints.map((taint) => {
    const toleration = spec.tolerations?.find((each) => tolerates([each], taint));
    return toleration ? (toleration.tolerationSeconds ?? Number.POSITIVE_INFINITY) : 0;
  });
  return Math.min(...seconds) * SECOND;
}
