import { controllerOf, isDeleting } from '../../../lib/model/objects/meta.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { isDaemonPod } from '../../../lib/model/pods.ts';
import { snapshotOf } from '../../../lib/model/snapshot.ts';
import { daemonsOn } from '../../../lib/scheduling/daemons.ts';
import { factsOf } from '../../../lib/scheduling/node-facts.ts';
import { type PodInfo, PodShapes } from '../../../lib/scheduling/shapes.ts';
import type { ObjectStore } from '../store.ts';
import { awaitWrites, type Controller, type ControllerContext, workQueue } from './work-queue.ts';

/** Starts each DaemonSet's pod on every node that admits it, and deletes the pods of a DaemonSet or a Node that is gone. */
export function daemonSets(context: ControllerContext): Controller {
  const { cluster } = context;
  const { store } = cluster;
  const managed = new Set<string | undefined>();
  let daemons: readonly PodInfo[] | undefined;
  let podsCreated = 0;

  const syncNode = (name: string): Promise<unknown>[] => {
    daemons ??= new PodShapes(snapshotOf({ daemonSets: store.all('DaemonSet') })).daemons;
    const node = store.find('Node', { name });
    const pods = store.where('Pod', byDaemonTarget, name).filter((pod) => managed.has(controllerOf(pod)?.uid));
    const present = new Set(pods.map((pod) => controllerOf(pod)?.uid));
    const owners = new Set(store.all('DaemonSet').map(({ metadata }) => metadata.uid));
    const missing = (node ? daemonsOn(daemons, factsOf(node)) : []).filter(
      ({ pod }) => !present.has(controllerOf(pod)?.uid),
    );
    const orphans = pods.filter((pod) => !(node && owners.has(controllerOf(pod)?.uid)) && !isDeleting(pod));
    return [
      ...missing.map(({ pod }) => cluster.create('Pod', podFor(store, pod, name, ++podsCreated))),
      ...orphans.map(({ metadata }) => cluster.delete('Pod', metadata)),
    ];
  };
  const enqueue = workQueue<string>(context, (nodeNames) => awaitWrites([...nodeNames].flatMap(syncNode)));

  return ({ kind, before, after }) => {
    if (kind === 'DaemonSet') {
      daemons = undefined;
      if (after) managed.add(after.metadata.uid);
      for (const { metadata } of store.all('Node')) enqueue(metadata.name);
    }
    if (managed.size === 0) return;
    const nodeName =
      kind === 'Node' ? (after ?? before)?.metadata.name : kind === 'Pod' && before && !after && byDaemonTarget(before);
    if (nodeName) enqueue(nodeName);
  };
}

/** `daemon` is scheduling's outline of the pod, which has the tolerations that the controller adds. */
function podFor(store: ObjectStore, daemon: Pod, nodeName: string, serial: number): Pod {
  const { metadata, spec } = store.find('DaemonSet', daemon.metadata)?.spec.template ?? daemon;
  const name = `${daemon.metadata.name.slice(0, 200)}-${String(serial).padStart(5, '0')}`;
  // The scheduler does the binding, as in a real cluster.
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In' as const, values: [nodeName] }] }];
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
  return {
    metadata: { ...daemon.metadata, annotations: metadata?.annotations, name },
    spec: { ...spec, tolerations: daemon.spec.tolerations, affinity: { ...spec.affinity, nodeAffinity } },
  };
}

/** The node that a DaemonSet's pod is on, or is meant for. */
function byDaemonTarget(pod: Pod): string | undefined {
  if (!isDaemonPod(pod)) return undefined;
  const { spec } = pod;
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return spec.nodeName ?? required?.nodeSelectorTerms[0]?.matchFields?.[0]?.values?.[0];
}
