import { isDeepStrictEqual } from 'node:util';
import { controllerOf, isDeleting, type KubernetesObject } from '../../../lib/model/objects/meta.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { isPodReady } from '../../../lib/model/pods.ts';
import { sumBy } from '../../../lib/model/values/collections.ts';
import { MINUTE } from '../../../lib/model/values/duration.ts';
import { covers } from '../eviction.ts';
import { byLabel, byNamespace, byUid } from '../indexes.ts';
import type { StoredBudget } from '../schemas.ts';
import type { ObjectStore } from '../store.ts';
import { scaledAmount } from '../workload-kinds.ts';
import { ownerOf } from './owners.ts';
import { type Controller, type ControllerContext, workQueue } from './work-queue.ts';

/** How long a pod that was evicted, and is not seen to be deleted, still counts as disrupted. */
const DELETION_TIMEOUT_MS = 2 * MINUTE;

/** Keeps the status of each PodDisruptionBudget, which is all that the Eviction API looks at. */
export function disruptionBudgets(context: ControllerContext): Controller {
  const { cluster, clock } = context;
  const { store } = cluster;
  const enqueue = workQueue<string | undefined>(context, (uids) => {
    for (const budget of [...uids].flatMap((uid) => store.where('PodDisruptionBudget', byUid, uid))) {
      const status = statusOf(store, budget, clock.now());
      if (!isDeepStrictEqual(status, budget.status)) store.put('PodDisruptionBudget', { ...budget, status });
      for (const time of Object.values(status?.disruptedPods ?? {}))
        enqueue(budget.metadata.uid, Date.parse(time) + DELETION_TIMEOUT_MS);
    }
  });
  const budgetsBeside = ({ metadata }: KubernetesObject): StoredBudget[] =>
    store.where('PodDisruptionBudget', byNamespace, metadata.namespace);

  return ({ kind, before, after }) => {
    if (kind === 'PodDisruptionBudget' && after) enqueue(after.metadata.uid);
    if (kind !== 'Pod') return;
    for (const pod of [before, after]) {
      if (pod) for (const budget of budgetsBeside(pod)) if (covers(budget, pod)) enqueue(budget.metadata.uid);
    }
  };
}

function statusOf(store: ObjectStore, budget: StoredBudget, now: number): StoredBudget['status'] {
  const [label] = Object.entries(budget.spec.selector?.matchLabels ?? {});
  const candidates = label ? store.where('Pod', byLabel(label[0]), label[1]) : store.all('Pod');
  const pods = candidates.filter((pod) => covers(budget, pod));
  const { minAvailable, maxUnavailable } = budget.spec;
  const amount = maxUnavailable ?? minAvailable;
  const expectedPods =
    amount === undefined ? 0 : typeof minAvailable === 'number' ? pods.length : expectedScaleOf(store, pods);
  // The real controller fails here. It allows nothing, and leaves the rest of the status as it was.
  if (expectedPods === undefined) return { ...budget.status, disruptionsAllowed: 0 };

  const count = scaledAmount(amount ?? 0, expectedPods, Math.ceil);
  const desiredHealthy = maxUnavailable === undefined ? count : Math.max(0, expectedPods - count);
  const staying = pods.filter((pod) => !isDeleting(pod));
  const disrupted = Object.entries(budget.status?.disruptedPods ?? {}).filter(
    ([name, time]) =>
      now < Date.parse(time) + DELETION_TIMEOUT_MS && staying.some(({ metadata }) => metadata.name === name),
  );
  const currentHealthy = staying.filter(
    (pod) => isPodReady(pod) && !disrupted.some(([name]) => name === pod.metadata.name),
  ).length;
  return {
    observedGeneration: budget.metadata.generation,
    disruptionsAllowed: expectedPods > 0 ? Math.max(0, currentHealthy - desiredHealthy) : 0,
    currentHealthy,
    desiredHealthy,
    expectedPods,
    ...(disrupted.length > 0 && { disruptedPods: Object.fromEntries(disrupted) }),
  };
}

/**
 * The replicas that the pods' controllers want, leaving out pods that have no controller. Undefined if a controller is
 * gone or cannot be scaled, as a DaemonSet and a Job cannot.
 */
function expectedScaleOf(store: ObjectStore, pods: readonly Pod[]): number | undefined {
  const owners = new Set<{ spec: { replicas: number } }>();
  for (const pod of pods.filter(controllerOf)) {
    const replicaSet = ownerOf(store, 'ReplicaSet', pod);
    const owner = ownerOf(store, 'Deployment', replicaSet) ?? replicaSet ?? ownerOf(store, 'StatefulSet', pod);
    if (!owner) return undefined;
    owners.add(owner);
  }
  return sumBy(owners, ({ spec }) => spec.replicas);
}
