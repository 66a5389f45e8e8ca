import { controllerOf } from '../../../lib/model/objects/meta.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { selects } from '../../../lib/model/requirements.ts';
import { byControllerUid, byNamespace } from '../indexes.ts';
import type { ReplicaSet } from '../workload-kinds.ts';
import {
  countReplicas,
  generatedName,
  isActive,
  ownerOf,
  ownerReferenceTo,
  podOf,
  putStatus,
  workloadQueue,
} from './owners.ts';
import { inScaleDownOrder } from './scale-down-order.ts';
import type { Controller, ControllerContext } from './work-queue.ts';

/** Keeps the pods of each ReplicaSet. It adopts and releases pods by their labels, and counts none that is terminating. */
export function replicaSets(context: ControllerContext): Controller {
  const { cluster, clock } = context;
  const { store } = cluster;
  const podsCreated = new Map<string | undefined, number>();
  const activePodsOf = ({ metadata }: ReplicaSet): Pod[] =>
    store.where('Pod', byControllerUid, metadata.uid).filter(isActive);

  const relatedPodsOf = (set: ReplicaSet): Pod[] => {
    const deployment = controllerOf(set);
    return deployment ? store.where('ReplicaSet', byControllerUid, deployment.uid).flatMap(activePodsOf) : [];
  };

  const setController = (pod: Pod, set?: ReplicaSet): Promise<unknown> => {
    const { resourceVersion, ownerReferences: before = [] } = pod.metadata;
    const others = before.filter(({ controller }) => !controller);
    const ownerReferences = set ? [...others, ownerReferenceTo('ReplicaSet', set)] : others;
    return cluster.patch('Pod', pod.metadata, { metadata: { resourceVersion, ownerReferences } });
  };

  const createPod = (set: ReplicaSet): Promise<unknown> => {
    const serial = (podsCreated.get(set.metadata.uid) ?? 0) + 1;
    podsCreated.set(set.metadata.uid, serial);
    // A name that is taken changes nothing in the cluster, so only this leads to another try.
    return cluster.create('Pod', podOf('ReplicaSet', set, generatedName(set, serial))).finally(() => enqueue(set));
  };

  const enqueue = workloadQueue(context, 'ReplicaSet', (set) => {
    const { replicas, minReadySeconds } = set.spec;
    const owned = activePodsOf(set);
    const adopted = store.where('Pod', byControllerUid, undefined).filter((pod) => isOrphan(pod) && matches(set, pod));
    const members = [...owned.filter((pod) => matches(set, pod)), ...adopted];
    const excess = members.length - replicas;
    const surplus =
      excess > 0 ? inScaleDownOrder(members, [...relatedPodsOf(set), ...adopted], clock.now()).slice(0, excess) : [];

    const { status, changesAt } = countReplicas(members, minReadySeconds, clock.now());
    putStatus(store, 'ReplicaSet', set, status);
    enqueue(set, changesAt);
    return [
      ...owned.filter((pod) => !matches(set, pod)).map((pod) => setController(pod)),
      ...adopted.map((pod) => setController(pod, set)),
      ...surplus.map(({ metadata }) => cluster.delete('Pod', metadata)),
      ...Array.from({ length: -excess }, () => createPod(set)),
    ];
  });

  /** The pod's owner, or else each ReplicaSet that may adopt it. */
  const enqueueFor = (pod: Pod): void => {
    const candidates = isOrphan(pod) ? store.where('ReplicaSet', byNamespace, pod.metadata.namespace) : [];
    for (const set of candidates) if (matches(set, pod)) enqueue(set);
    enqueue(ownerOf(store, 'ReplicaSet', pod));
  };

  return ({ kind, before, after }) => {
    if (kind === 'ReplicaSet' && before?.spec !== after?.spec) enqueue(after);
    if (kind === 'Pod') for (const pod of [before, after]) if (pod) enqueueFor(pod);
  };
}

function isOrphan(pod: Pod): boolean {
  return !controllerOf(pod) && isActive(pod);
}

function matches({ metadata, spec }: ReplicaSet, pod: Pod): boolean {
  return metadata.namespace === pod.metadata.namespace && selects(spec.selector, pod.metadata.labels);
}
