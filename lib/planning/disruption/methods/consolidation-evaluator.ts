import { keyOf } from '../../../model/objects/meta.ts';
import { required } from '../../../model/values/assert.ts';
import { roundDollars } from '../../cluster/pricer.ts';
import type { Blocker } from '../rules/move.ts';
import type { Removal } from '../simulation/cluster-simulation.ts';
import type { Candidate } from './method.ts';
import { blockerOfRemoval, type DisruptionPlanBuilder } from './plan-builder.ts';
import { checkMinSaving, filterOptionsByPrice, type Replacement, savingOf } from './savings.ts';

/** Nodes that seem worth moving together. */
export interface Proposal {
  leaving: readonly Candidate[];
  savingPerEviction: number;
}

/**
 * Tells whether some nodes of one provisioner are worth consolidating. If a single node is not, it records the reason as
 * that node's blocker. It adds no move.
 */
export class ConsolidationEvaluator {
  readonly #plan: DisruptionPlanBuilder;
  readonly #hosts: readonly string[];

  /** `hosts` are the nodes that may take pods, the preferred ones first. */
  constructor(plan: DisruptionPlanBuilder, hosts: readonly string[]) {
    this.#plan = plan;
    this.#hosts = hosts;
  }

  /** Checks only that the pods fit and that the saving is large enough. */
  propose(leaving: readonly Candidate[]): Proposal | undefined {
    const trial = this.#try(leaving, this.#hosts);
    if ('code' in trial) return this.#refuse(leaving, trial);
    const { replacement } = trial;
    return { leaving, savingPerEviction: roundDollars(savingOf(replacement) / (replacement.evictions || 1)) };
  }

  /** Checks everything against the cluster as it now stands, and returns the removal as it would be made. */
  confirm(leaving: readonly Candidate[]): Removal | undefined {
    const { simulation } = this.#plan;
    let trial = this.#try(leaving, this.#hosts);
    if ('code' in trial) return this.#refuse(leaving, trial);
    const pending = simulation.podLeftPending(trial.removal, this.#hosts);
    if (pending) {
      // Retry with no existing nodes as targets, so that their free space stays as a margin.
      trial = this.#try(leaving, []);
      if ('code' in trial || simulation.podLeftPending(trial.removal, this.#hosts)) {
        const message = `Its pods fit elsewhere too tightly: kube-scheduler would leave no room for ${keyOf(pending)}.`;
        return this.#refuse(leaving, { code: 'PodsDoNotFit', message });
      }
    }
    const newNodes = filterOptionsByPrice(trial.replacement, simulation.provisioners);
    return 'code' in newNodes ? this.#refuse(leaving, newNodes) : { ...trial.removal, newNodes };
  }

  #try(
    leaving: readonly Candidate[],
    hosts: readonly string[],
  ): { removal: Removal; replacement: Replacement } | Blocker {
    const { simulation, input } = this.#plan;
    const removal = simulation.simulateRemoval(
      leaving.map(({ name }) => name),
      hosts,
    );
    const replacement = {
      oldNodes: leaving.map((node) => input.pricer.ofNode(node)),
      newNodes: removal.newNodes,
      evictions: removal.pods.length,
      minSaving: required(leaving[0], 'a node to consolidate').owner.spec.disruption.minSaving,
    };
    const blocker = blockerOfRemoval(removal) ?? checkMinSaving(replacement);
    if (blocker?.code === 'NoSaving' && removal.spareRoom.some(({ kind }) => kind === 'Headroom')) {
      const message = 'It holds headroom that fits on no other node, and no cheaper nodes would do.';
      return { code: 'Headroom', message };
    }
    return blocker ?? { removal, replacement };
  }

  #refuse([first, second]: readonly Candidate[], blocker: Blocker): undefined {
    if (first && !second) this.#plan.block(first, 'Underutilized', blocker);
    return undefined;
  }
}
