import { isDeepStrictEqual } from 'node:util';
import { controllerOf, isDeleting } from '../../../lib/model/objects/meta.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import type { PodDisruptionBudget } from '../../../lib/model/objects/workloads.ts';
import { isPodReady } from '../../../lib/model/pods.ts';
import { groupBy, sumBy } from '../../../lib/model/values/collections.ts';
import { covers } from '../eviction.ts';
import { type Controller, type ControllerContext, workQueue } from './work-queue.ts';
import type { Workloads } from './workloads.ts';

/** Keeps the status of each PodDisruptionBudget, which is all that the Eviction API looks at. */
export function disruptionBudgets(context: ControllerContext, workloads: Workloads): Controller {
  const { store } = context.cluster;
  const enqueue = workQueue<void>(context, () => {
    const pods = store.all('Pod');
    for (const budget of store.all('PodDisruptionBudget')) {
      const covered = pods.filter((pod) => covers(budget, pod));
      const status = statusOf(budget, covered, workloads);
      if (!isDeepStrictEqual(status, budget.status)) store.put('PodDisruptionBudget', { ...budget, status });
    }
  });
  let isNeeded = false;
  return ({ kind }) => {
    isNeeded ||= kind === 'PodDisruptionBudget';
    if (isNeeded && (kind === 'Pod' || kind === 'PodDisruptionBudget')) enqueue();
  };
}

function statusOf({ spec }: PodDisruptionBudget, pods: Pod[], workloads: Workloads): PodDisruptionBudget['status'] {
  const { minAvailable = 0, maxUnavailable } = spec;
  // Anything but a plain minimum is measured against what the pods' controllers want, and leaves bare pods out.
  const owners = [...groupBy(pods, (pod) => controllerOf(pod)?.uid).keys()];
  const wanted = sumBy(owners, (uid) => workloads.replicasOf(uid) ?? 0);
  const expected = maxUnavailable === undefined && typeof minAvailable === 'number' ? pods.length : wanted;
  const countOf = (amount: number | string): number =>
    typeof amount === 'number' ? amount : Math.ceil((expected * Number.parseInt(amount, 10)) / 100);

  const desiredHealthy =
    maxUnavailable === undefined ? countOf(minAvailable) : Math.max(0, expected - countOf(maxUnavailable));
  const currentHealthy = pods.filter((pod) => isPodReady(pod) && !isDeleting(pod)).length;
  const disruptionsAllowed = expected > 0 ? Math.max(0, currentHealthy - desiredHealthy) : 0;
  return { disruptionsAllowed, currentHealthy, desiredHealthy };
}
