import type { Provisioner } from '../../model/api/provisioner.ts';
import { controllerOf, isDeleting, keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { PodDisruptionBudget } from '../../model/objects/workloads.ts';
import { isPaused, resumeCommand } from '../../model/pause.ts';
import { isFinished, isStaticPod } from '../../model/pods.ts';
import { isProtected } from '../../model/protection.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { isSurged, surgeableReplicas } from '../../model/surge.ts';
import { groupBy } from '../../model/values/collections.ts';
import { ANNOTATION } from '../../model/values/names.ts';
import type { ClusterNode } from '../cluster/nodes.ts';
import type { Blocker } from './move.ts';
import { isHealthy, PdbIndex } from './pdbs.ts';
import { isWorkloadPod } from './pod-events.ts';

/** What users have put between a node and its removal: the stop switch, do-not-disrupt, PDBs and pods with no controller. */
export class Guards {
  readonly #snapshot: Snapshot;
  readonly #podsByNode: ReadonlyMap<string | undefined, readonly Pod[]>;
  readonly #budgets: PdbIndex;
  /** How many moves and drains have yet to evict under each PDB. */
  readonly #promised = new Map<PodDisruptionBudget, number>();
  #lone: ReadonlySet<Pod> | undefined;

  constructor(snapshot: Snapshot) {
    this.#snapshot = snapshot;
    this.#podsByNode = groupBy(snapshot.pods, ({ spec }) => spec.nodeName);
    this.#budgets = new PdbIndex(snapshot);
  }

  tenantsOf({ name }: ClusterNode): Pod[] {
    return (this.#podsByNode.get(name) ?? []).filter(isWorkloadPod);
  }

  /** What stops even a forced move. */
  againstAny({ node, claim }: ClusterNode, provisioner: Provisioner): Blocker | undefined {
    if (isPaused(provisioner, 'disruption')) {
      return { code: 'Paused', message: `Disruption is paused. Run \`${resumeCommand(provisioner, 'disruption')}\`.` };
    }
    const isMarked = [node, claim].some((it) => it?.metadata.annotations?.[ANNOTATION.doNotDisrupt] === 'true');
    return isMarked
      ? { code: 'DoNotDisrupt', message: `The node is annotated ${ANNOTATION.doNotDisrupt}.` }
      : undefined;
  }

  /** What stops a voluntary move. */
  against(member: ClusterNode, provisioner: Provisioner, reason: string): Blocker | undefined {
    const general = this.againstAny(member, provisioner);
    if (general) return general;
    const pods = this.#evictedFrom(member);
    const bare = pods.find((pod) => !controllerOf(pod));
    if (bare) {
      return {
        code: 'NoController',
        message: `Pod ${keyOf(bare)} has no controller, so nothing would start it again.`,
      };
    }
    // A node that has to go may begin its drain when the drain has an end. Until then the drain honours what follows.
    const { terminationGracePeriod } = member.claim?.spec ?? provisioner.spec.disruption;
    const overrides = (reason === 'Drifted' || reason === 'Expired') && terminationGracePeriod !== undefined;
    const marked = !overrides && pods.find((pod) => isProtected(pod, this.#snapshot.now));
    if (marked) return { code: 'DoNotDisrupt', message: `Pod ${keyOf(marked)} is marked do-not-disrupt.` };
    for (const pod of pods.filter(isWorkloadPod)) {
      // Drains that queued for one PDB would run out of time together, and take all of its pods at once.
      if (overrides && !this.#budgets.covering(pod).some((budget) => this.#promised.has(budget))) continue;
      const message = this.#refusalOf(pod, provisioner);
      if (message) return { code: 'PodDisruptionBudget', message };
    }
    return undefined;
  }

  /** A drain evicts a PDB's pods one after another, so a move takes one of its disruptions, however many it holds. */
  promise(members: readonly ClusterNode[]): void {
    const pods = members.flatMap((member) => this.#evictedFrom(member)).filter(isHealthy);
    for (const budget of new Set(pods.flatMap((pod) => this.#budgets.covering(pod)))) {
      this.#promised.set(budget, (this.#promised.get(budget) ?? 0) + 1);
    }
  }

  #evictedFrom({ name }: ClusterNode): Pod[] {
    const pods = this.#podsByNode.get(name) ?? [];
    return pods.filter((pod) => !isFinished(pod) && !isDeleting(pod) && !isStaticPod(pod) && !isSurged(pod));
  }

  /** Why the Eviction API would refuse a pod. */
  #refusalOf(pod: Pod, { spec }: Provisioner): string | undefined {
    const [budget, second] = pod.status?.phase === 'Pending' ? [] : this.#budgets.covering(pod);
    if (!budget) return undefined;
    if (second) {
      return `Pod ${keyOf(pod)} is under two PDBs, ${keyOf(budget)} and ${keyOf(second)}, so Kubernetes will not evict it.`;
    }
    const { disruptionsAllowed, isMet } = this.#budgets.statusOf(budget);
    if (disruptionsAllowed > (this.#promised.get(budget) ?? 0)) return undefined;
    if (!isHealthy(pod) && (isMet || budget.spec.unhealthyPodEvictionPolicy === 'AlwaysAllow')) return undefined;
    if (isMet && spec.disruption.surge && this.#isLone(pod)) return undefined;
    const meanwhile = this.#promised.has(budget) ? ' while other nodes with its pods are leaving' : '';
    return `PDB ${keyOf(budget)} allows no eviction of pod ${keyOf(pod)}${meanwhile}.`;
  }

  #isLone(pod: Pod): boolean {
    this.#lone ??= new Set(surgeableReplicas(this.#snapshot).flatMap((all) => (all.length === 1 ? all : [])));
    return this.#lone.has(pod);
  }
}
