import { byNodeName } from '../indexes.ts';
import { awaitWrites, type Controller, type ControllerContext } from './work-queue.ts';

/** How long kube-controller-manager waits for a missing Node to turn up. */
const QUARANTINE_MS = 40_000;

/** Deletes pods that are bound to a Node that does not exist, since no kubelet will. */
export function podGarbageCollector({ cluster, clock, signal }: ControllerContext): Controller {
  const quarantined = new Set<string>();
  const isMissing = (name: string): boolean => !cluster.store.find('Node', { name });

  const collect = async (nodeName: string): Promise<void> => {
    if (quarantined.has(nodeName) || !isMissing(nodeName)) return;
    quarantined.add(nodeName);
    await clock.sleep(QUARANTINE_MS, signal);
    quarantined.delete(nodeName);
    if (signal.aborted || !isMissing(nodeName)) return;
    const orphans = cluster.store.where('Pod', byNodeName, nodeName);
    await awaitWrites(orphans.map(({ metadata }) => cluster.delete('Pod', metadata, { gracePeriodSeconds: 0 })));
  };

  return ({ kind, before, after }) => {
    if (kind === 'Node' && before && !after) void collect(before.metadata.name);
    if (kind === 'Pod' && after?.spec.nodeName && !before?.spec.nodeName) void collect(after.spec.nodeName);
  };
}
