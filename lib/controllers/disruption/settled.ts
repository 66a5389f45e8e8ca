import { isDeleting } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isServing } from '../../model/surge.ts';
import { MINUTE, timestamp } from '../../model/values/duration.ts';
import { DELETION_COST, OWN_DELETION_COST } from '../../planning/disruption/rules/deletion-costs.ts';
import { digest } from '../../planning/disruption/rules/fingerprints.ts';
import type { DisruptionPlan } from '../../planning/disruption/rules/move.ts';
import type { PlanningInput } from '../../planning/input.ts';

/* Consolidation is most of a search's work. While nothing changes it gives the same answer, so it is not run again. */

/** Even then it runs this often, for what changes with time alone, such as prices and the end of a do-not-disrupt. */
const LONGEST_SETTLED_MS = 15 * MINUTE;

/** The state of the cluster in which consolidation last found no move, and until when that answer holds. */
export interface Settled {
  digest: string;
  until: string;
}

export function isSettled(settled: Settled | undefined, input: PlanningInput): boolean {
  return settled !== undefined && Date.parse(settled.until) > input.snapshot.now && settled.digest === digestOf(input);
}

/** Undefined if the next search may find a move although nothing has changed. */
export function settledAfter({ moves, blocked }: DisruptionPlan, input: PlanningInput): Settled | undefined {
  if (moves.length > 0 || blocked.some(({ code }) => code === 'NotExamined' || code === 'Budget')) return undefined;
  const until = Math.min(input.snapshot.now + LONGEST_SETTLED_MS, ...blocked.flatMap(({ until }) => until ?? []));
  return { digest: digestOf(input), until: timestamp(until) };
}

/** Leaves out what a search writes itself, and the status that kubelets and the sweep keep refreshing. */
function digestOf({ snapshot, settings, nodes }: PlanningInput): string {
  const { pods, provisioners, nodeTemplates, daemonSets, podDisruptionBudgets, shortages, backoffs, priorities } =
    snapshot;
  const state = [
    nodes.map(({ name, state, labels, taints, unschedulable, node, claim }) => [
      [name, state, labels, taints, unschedulable],
      [node?.metadata.annotations, claim?.metadata.annotations, claim?.status.replaces],
    ]),
    pods.map((pod) => [
      pod.metadata.uid,
      pod.metadata.labels,
      pod.spec.nodeName,
      isServing(pod),
      isDeleting(pod),
      annotationsOf(pod),
    ]),
    [...provisioners, ...nodeTemplates, ...daemonSets].map(({ metadata, spec }) => [metadata.annotations, spec]),
    podDisruptionBudgets.map(({ metadata }) => metadata.resourceVersion),
    [settings, shortages, backoffs, priorities],
  ];
  return digest(JSON.stringify(state));
}

function annotationsOf({ metadata: { annotations = {} } }: Pod): [string, string][] {
  return Object.entries(annotations).filter(([key]) => key !== DELETION_COST && key !== OWN_DELETION_COST);
}
