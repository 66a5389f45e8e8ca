import { conditionOf, isDeleting, namespaceOf } from '../../../model/objects/meta.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import type { PodDisruptionBudget } from '../../../model/objects/workloads.ts';
import { isBound, isFinished } from '../../../model/pods.ts';
import { selects } from '../../../model/requirements.ts';
import type { Snapshot } from '../../../model/snapshot.ts';
import { getOrCreate, groupBy } from '../../../model/values/collections.ts';

export interface PdbStatus {
  disruptionsAllowed: number;
  /** Whether it has all the healthy pods that it asks for. */
  isMet: boolean;
  desiredHealthy: number;
}

/** A cluster's PodDisruptionBudgets, by the pods that they cover. */
export class PdbIndex {
  readonly #pods: readonly Pod[];
  /** Each is listed under its namespace and one label that it requires, if it requires any. */
  readonly #byLabel: ReadonlyMap<string, PodDisruptionBudget[]>;
  readonly #statuses = new Map<PodDisruptionBudget, PdbStatus>();
  #covered: Map<PodDisruptionBudget, Pod[]> | undefined;

  constructor({ podDisruptionBudgets, pods }: Pick<Snapshot, 'podDisruptionBudgets' | 'pods'>) {
    this.#pods = pods;
    this.#byLabel = groupBy(podDisruptionBudgets, (pdb) => {
      const [label = []] = Object.entries(pdb.spec.selector?.matchLabels ?? {});
      return `${namespaceOf(pdb)} ${label.join('=')}`;
    });
  }

  covering(pod: Pod): PodDisruptionBudget[] {
    if (this.#byLabel.size === 0) return [];
    const { labels = {} } = pod.metadata;
    return ['', ...Object.entries(labels).map((label) => label.join('='))]
      .flatMap((label) => this.#byLabel.get(`${namespaceOf(pod)} ${label}`) ?? [])
      .filter(({ spec }) => selects(spec.selector, labels));
  }

  /** As its status has it. A manifest has none, so it is then worked out from the pods. */
  statusOf(pdb: PodDisruptionBudget): PdbStatus {
    return getOrCreate(this.#statuses, pdb, () => {
      const { disruptionsAllowed, currentHealthy = 0, desiredHealthy = 0, observedGeneration } = pdb.status ?? {};
      if (disruptionsAllowed !== undefined) {
        // The API server allows nothing by a status that is older than the spec.
        const isStale = observedGeneration !== undefined && observedGeneration < (pdb.metadata.generation ?? 0);
        const isMet = currentHealthy >= desiredHealthy;
        return { disruptionsAllowed: isStale ? 0 : disruptionsAllowed, isMet, desiredHealthy };
      }
      const pods = this.podsUnder(pdb).filter((pod) => !isDeleting(pod));
      const desired = desiredOf(pdb, pods.length);
      const spare = pods.filter(isHealthy).length - desired;
      return { disruptionsAllowed: Math.max(0, spare) || 0, isMet: spare >= 0, desiredHealthy: desired };
    });
  }

  /** The PDBs that the Eviction API asks about a pod. With more than one it refuses, whatever they allow. */
  guarding(pod: Pod): PodDisruptionBudget[] {
    if (pod.status?.phase === 'Pending' || isFinished(pod) || isDeleting(pod)) return [];
    const pdbs = this.covering(pod);
    const [pdb, second] = pdbs;
    if (!pdb || second || isHealthy(pod)) return pdbs;
    const { isMet, desiredHealthy } = this.statusOf(pdb);
    const letsUnreadyGo = pdb.spec.unhealthyPodEvictionPolicy === 'AlwaysAllow' || (isMet && desiredHealthy > 0);
    return letsUnreadyGo ? [] : pdbs;
  }

  /** Those that are terminating too. */
  podsUnder(pdb: PodDisruptionBudget): Pod[] {
    if (!this.#covered) {
      const covered = new Map<PodDisruptionBudget, Pod[]>();
      for (const pod of this.#pods.filter((each) => !isFinished(each))) {
        for (const pdb of this.covering(pod)) getOrCreate(covered, pdb, () => []).push(pod);
      }
      this.#covered = covered;
    }
    return this.#covered.get(pdb) ?? [];
  }
}

/** A pod from a manifest has no conditions, and is taken to be healthy. */
export function isHealthy(pod: Pod): boolean {
  return isBound(pod) && pod.status?.phase !== 'Pending' && (conditionOf(pod, 'Ready')?.status ?? 'True') === 'True';
}

/** NaN for an amount that cannot be read, which then allows nothing. */
function desiredOf({ spec: { minAvailable = 0, maxUnavailable } }: PodDisruptionBudget, expected: number): number {
  const count = (amount: number | string): number =>
    typeof amount === 'number' ? amount : Math.ceil((Number(/^(\d+)%$/.exec(amount)?.[1]) * expected) / 100);
  return maxUnavailable === undefined ? count(minAvailable) : Math.max(0, expected - count(maxUnavailable));
}
