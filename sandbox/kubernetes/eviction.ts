import { isDeleting, namespaceOf } from '../../lib/model/objects/meta.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { isFinished, isPodReady } from '../../lib/model/pods.ts';
import { selects } from '../../lib/model/requirements.ts';
import type { StoredBudget } from './schemas.ts';

type EvictionDecision = { allowed: true; chargedBudget?: StoredBudget } | { allowed: false; message: string };

export function covers(budget: StoredBudget, pod: Pod): boolean {
  return namespaceOf(budget) === namespaceOf(pod) && selects(budget.spec.selector, pod.metadata.labels);
}

/** The Eviction API's decision, with the budget that pays for it. */
export function decideEviction(pod: Pod, budgets: readonly StoredBudget[]): EvictionDecision {
  if (pod.status?.phase === 'Pending' || isFinished(pod) || isDeleting(pod)) return { allowed: true };
  const [budget, another] = budgets.filter((candidate) => covers(candidate, pod));
  if (!budget) return { allowed: true };
  if (another) {
    const message = 'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.';
    return { allowed: false, message };
  }

  const { disruptionsAllowed = 0, currentHealthy = 0, desiredHealthy = 0, observedGeneration } = budget.status ?? {};
  const allowsUnready =
    budget.spec.unhealthyPodEvictionPolicy === 'AlwaysAllow' ||
    (desiredHealthy > 0 && currentHealthy >= desiredHealthy);
  if (!isPodReady(pod) && allowsUnready) return { allowed: true };
  if (observedGeneration !== budget.metadata.generation)
    return refusal(budget, 'is still being processed by the server');
  if (disruptionsAllowed > 0) return { allowed: true, chargedBudget: budget };
  return refusal(budget, `needs ${desiredHealthy} healthy pods and has ${currentHealthy} currently`);
}

function refusal({ metadata }: StoredBudget, cause: string): EvictionDecision {
  const summary = "Cannot evict pod as it would violate the pod's disruption budget.";
  return { allowed: false, message: `${summary} The disruption budget ${metadata.name} ${cause}.` };
}

/** The budget after it has paid for a pod, until the disruption controller counts again. */
export function charged(budget: StoredBudget, pod: Pod, timestamp: string): StoredBudget {
  const { status } = budget;
  const disruptedPods = { ...status?.disruptedPods, [pod.metadata.name]: timestamp };
  return { ...budget, status: { ...status, disruptionsAllowed: (status?.disruptionsAllowed ?? 0) - 1, disruptedPods } };
}

/** Kubernetes says in this condition why it is about to delete a pod. */
export function withDisruptionTarget(pod: Pod, reason: string, lastTransitionTime: string): Pod {
  const others = (pod.status?.conditions ?? []).filter(({ type }) => type !== 'DisruptionTarget');
  const target = { type: 'DisruptionTarget', status: 'True', reason, lastTransitionTime } as const;
  return { ...pod, status: { ...pod.status, conditions: [...others, target] } };
}
