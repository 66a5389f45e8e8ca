import { conditionOf, isDeleting, namespaceOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { PodDisruptionBudget } from '../../model/objects/workloads.ts';
import { isBound, isFinished } from '../../model/pods.ts';
import { selects } from '../../model/requirements.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { getOrCreate, groupBy } from '../../model/values/collections.ts';

export interface PdbStatus {
  disruptionsAllowed: number;
  /** Whether it has all the healthy pods that it asks for. */
  isMet: boolean;
}

/** A cluster's PodDisruptionBudgets, by the pods that they cover. */
export class PdbIndex {
  readonly #pods: readonly Pod[];
  /** Each is filed under its namespace and one label that it requires, if it requires any. */
  readonly #filed: ReadonlyMap<string, PodDisruptionBudget[]>;
  readonly #statuses = new Map<PodDisruptionBudget, PdbStatus>();
  #covered: Map<PodDisruptionBudget, Pod[]> | undefined;

  constructor({ podDisruptionBudgets, pods }: Pick<Snapshot, 'podDisruptionBudgets' | 'pods'>) {
    this.#pods = pods;
    this.#filed = groupBy(podDisruptionBudgets, (budget) => {
      const [label = []] = Object.entries(budget.spec.selector?.matchLabels ?? {});
      return `${namespaceOf(budget)} ${label.join('=')}`;
    });
  }

  covering(pod: Pod): PodDisruptionBudget[] {
    if (this.#filed.size === 0) return [];
    const { labels = {} } = pod.metadata;
    return ['', ...Object.entries(labels).map((label) => label.join('='))]
      .flatMap((label) => this.#filed.get(`${namespaceOf(pod)} ${label}`) ?? [])
      .filter(({ spec }) => selects(spec.selector, labels));
  }

  /** As its status has it. A manifest has none, so it is then worked out from the pods. */
  statusOf(budget: PodDisruptionBudget): PdbStatus {
    return getOrCreate(this.#statuses, budget, () => {
      const { disruptionsAllowed, currentHealthy = 0, desiredHealthy = 0 } = budget.status ?? {};
      if (disruptionsAllowed !== undefined) return { disruptionsAllowed, isMet: currentHealthy >= desiredHealthy };
      const pods = this.#podsUnder(budget);
      const spare = pods.filter(isHealthy).length - desiredOf(budget, pods.length);
      return { disruptionsAllowed: Math.max(0, spare) || 0, isMet: spare >= 0 };
    });
  }

  #podsUnder(budget: PodDisruptionBudget): Pod[] {
    if (!this.#covered) {
      const covered = new Map<PodDisruptionBudget, Pod[]>();
      for (const pod of this.#pods.filter((each) => !isFinished(each) && !isDeleting(each))) {
        for (const cover of this.covering(pod)) getOrCreate(covered, cover, () => []).push(pod);
      }
      this.#covered = covered;
    }
    return this.#covered.get(budget) ?? [];
  }
}

/** A pod from a manifest has no conditions, and is taken to be well. */
export function isHealthy(pod: Pod): boolean {
  return isBound(pod) && pod.status?.phase !== 'Pending' && (conditionOf(pod, 'Ready')?.status ?? 'True') === 'True';
}

/** NaN for an amount that cannot be read, which then allows nothing. */
function desiredOf({ spec: { minAvailable = 0, maxUnavailable } }: PodDisruptionBudget, expected: number): number {
  const count = (amount: number | string): number =>
    typeof amount === 'number' ? amount : Math.ceil((Number(/^(\d+)%$/.exec(amount)?.[1]) * expected) / 100);
  return maxUnavailable === undefined ? count(minAvailable) : Math.max(0, expected - count(maxUnavailable));
}
