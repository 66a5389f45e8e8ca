import type { Provisioner } from '../../../model/api/provisioner.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import type { ClusterNode } from '../../cluster/nodes.ts';
import type { PlanningInput } from '../../input.ts';
import type { BlockedNode, Blocker, MoveReason } from '../rules/move.ts';
import type { DisruptionPlanBuilder } from './plan-builder.ts';

/** A node that a provisioner may disrupt. */
export interface Candidate extends ClusterNode {
  /** Its provisioner. */
  owner: Provisioner;
  workloadPods: readonly Pod[];
  /** What it has to leave for, whatever that costs. */
  due: BlockedNode['due'];
}

/** Says in a sentence why a node has to leave, if it has to. */
export type Detector = (node: ClusterNode) => string | undefined;

/** One reason for which nodes leave. To add a reason, write one of these and list it in `plan-disruption.ts`. */
export interface DisruptionMethod {
  reason: MoveReason;
  /** For one provisioner's nodes. A method that only saves money has none. */
  detector?(provisioner: Provisioner, input: PlanningInput): Detector;
  /**
   * Adds its moves to the plan, and a blocker for each node that it would move and cannot. A method with a detector is
   * given only the candidates that are due for its reason.
   */
  addMoves(plan: DisruptionPlanBuilder, candidates: readonly Candidate[]): void;
  /** After all methods have run, for each node that is due for this reason and stays. It may add a forced move. */
  ifBlocked?(plan: DisruptionPlanBuilder, candidate: Candidate, blocker: Blocker): void;
}
