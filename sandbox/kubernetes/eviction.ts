import { isDeleting, namespaceOf } from '../../lib/model/objects/meta.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import type { PodDisruptionBudget } from '../../lib/model/objects/workloads.ts';
import { isPodReady } from '../../lib/model/pods.ts';
import { selects } from '../../lib/model/requirements.ts';

type EvictionDecision = { allowed: true; chargedBudget?: PodDisruptionBudget } | { allowed: false; message: string };

export function covers(budget: PodDisruptionBudget, pod: Pod): boolean {
  return namespaceOf(budget) === namespaceOf(pod) && selects(budget.spec.selector, pod.metadata.labels);
}

/** The Eviction API's decision, with the budget that pays for it. */
export function decideEviction(pod: Pod, budgets: readonly PodDisruptionBudget[]): EvictionDecision {
  if (pod.status?.phase !== 'Running' || isDeleting(pod)) return { allowed: true };
  const [budget, another] = budgets.filter((candidate) => covers(candidate, pod));
  if (!budget) return { allowed: true };
  if (another) return { allowed: false, message: 'This pod has more than one PodDisruptionBudget.' };

  const { disruptionsAllowed = 0, currentHealthy = 0, desiredHealthy = 0 } = budget.status ?? {};
  const allowsUnready =
    budget.spec.unhealthyPodEvictionPolicy === 'AlwaysAllow' ||
    (desiredHealthy > 0 && currentHealthy >= desiredHealthy);
  if (!isPodReady(pod) && allowsUnready) return { allowed: true };
  if (disruptionsAllowed > 0) return { allowed: true, chargedBudget: budget };
  const figures = `needs ${desiredHealthy} healthy pods and has ${currentHealthy}`;
  return { allowed: false, message: `The disruption budget ${budget.metadata.name} ${figures}.` };
}
