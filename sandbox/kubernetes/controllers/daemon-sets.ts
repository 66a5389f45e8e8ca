import { controllerOf, isDeleting } from '../../../lib/model/objects/meta.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { isDaemonPod } from '../../../lib/model/pods.ts';
import { snapshotOf } from '../../../lib/model/snapshot.ts';
import { groupBy } from '../../../lib/model/values/collections.ts';
import { daemonsOn } from '../../../lib/scheduling/daemons.ts';
import { factsOf } from '../../../lib/scheduling/node-facts.ts';
import { PodShapes } from '../../../lib/scheduling/shapes.ts';
import type { ObjectStore } from '../store.ts';
import { awaitWrites, type Controller, type ControllerContext, workQueue } from './work-queue.ts';

/** Starts each DaemonSet's pod on every node that admits it, and deletes the pods of a DaemonSet or a Node that is gone. */
export function daemonSets(context: ControllerContext): Controller {
  const { cluster } = context;
  const { store } = cluster;
  const managed = new Set<string | undefined>();
  let podsCreated = 0;

  const enqueue = workQueue<void>(context, async () => {
    const sets = store.all('DaemonSet');
    for (const { metadata } of sets) managed.add(metadata.uid);
    if (managed.size === 0) return;
    const { daemons } = new PodShapes(snapshotOf({ daemonSets: sets }));
    const pods = store.all('Pod').filter((pod) => managed.has(controllerOf(pod)?.uid));
    const podsByNode = groupBy(pods, targetOf);

    const missing = store.all('Node').flatMap((node) => {
      const { name } = node.metadata;
      const present = new Set(podsByNode.get(name)?.map((pod) => controllerOf(pod)?.uid));
      return daemonsOn(daemons, factsOf(node))
        .filter(({ pod }) => !present.has(controllerOf(pod)?.uid))
        .map(({ pod }) => podFor(store, pod, name, ++podsCreated));
    });
    const owners = new Set(sets.map(({ metadata }) => metadata.uid));
    const isOrphan = (pod: Pod): boolean =>
      !owners.has(controllerOf(pod)?.uid) || !store.find('Node', { name: targetOf(pod) });
    const orphans = pods.filter((pod) => isOrphan(pod) && !isDeleting(pod));
    await awaitWrites([
      ...missing.map((pod) => cluster.create('Pod', pod)),
      ...orphans.map(({ metadata }) => cluster.delete('Pod', metadata)),
    ]);
  });

  return ({ kind, before, after }) => {
    if (kind === 'Node' || kind === 'DaemonSet' || (kind === 'Pod' && before && !after && isDaemonPod(before)))
      enqueue();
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

function targetOf({ spec }: Pod): string {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return spec.nodeName ?? required?.nodeSelectorTerms[0]?.matchFields?.[0]?.values?.[0] ?? '';
}
