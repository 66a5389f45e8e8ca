import type { Budget, Provisioner, ProvisionerSpec } from '../../../model/api/provisioner.ts';
import { maintenanceTimeOf } from '../../../model/maintenance.ts';
import { conditionOf } from '../../../model/objects/meta.ts';
import { formatLocalTime, type WindowState, windowAt, windowProblem } from '../../../model/schedule.ts';
import { HOUR, MINUTE } from '../../../model/values/duration.ts';
import { plural } from '../../../model/values/text.ts';
import type { ClusterNode } from '../../cluster/nodes.ts';
import type { VoluntaryReason } from './move.ts';

export interface BudgetAllowance {
  /** How many more nodes may start to leave. */
  nodes: number;
  /** Why no more than that may. */
  message: string;
}

export const USUAL_LEAVING_MS = 5 * MINUTE;

const AMOUNT = /^(?:(\d+)|(100|\d{1,2})%)$/;

/**
 * What the strictest budget in force leaves for a reason. Every node that is leaving or NotReady counts against it,
 * whatever the cause, but one that is stuck holds up no empty node. Without a reason, only the budgets that name none apply. A bad budget allows nothing.
 */
export function allowanceOf(
  { metadata, spec }: Provisioner,
  nodes: readonly ClusterNode[],
  reason: VoluntaryReason | undefined,
  now: number,
): BudgetAllowance {
  const own = nodes.filter((node) => node.provisioner === metadata.name && isInService(node));
  const disrupted = own.filter((node) => isDisrupted(node) && !(reason === 'Empty' && isHeldUp(node, now))).length;
  let strictest: BudgetAllowance = { nodes: Number.POSITIVE_INFINITY, message: 'No budget is in force.' };
  if (isExempt(spec, own, reason, now)) return strictest;
  for (const [index, budget] of spec.disruption.budgets.entries()) {
    if (budget.reasons?.length && !budget.reasons.some((each) => each === reason)) continue;
    const name = `budgets[${index}] of provisioner ${metadata.name}`;
    const state = stateOf(budget, now);
    if (state.kind === 'invalid') return { nodes: 0, message: `No node may leave, since in ${name} ${state.problem}.` };
    if (state.kind === 'closed') continue;
    const allowed = amountOf(budget, own.length);
    if (allowed - disrupted >= strictest.nodes) continue;
    const until = state.until === undefined ? '' : ` until ${formatLocalTime(state.until, budget.timeZone)}`;
    const message =
      allowed === 0
        ? `No node may leave${until}, by ${name}.`
        : `Only ${plural(allowed, 'node')} may be leaving or NotReady at once${until}, by ${name}.`;
    strictest = { nodes: allowed - disrupted, message };
  }
  return { ...strictest, nodes: Math.max(0, strictest.nodes) };
}

/** Whether waiting for a budget would only mean that the nodes are drained later, with no replacement ready. */
function isExempt(
  { deletionPolicy }: ProvisionerSpec,
  nodes: readonly ClusterNode[],
  reason: VoluntaryReason | undefined,
  now: number,
): boolean {
  if (reason === 'ProvisionerReplaced') return deletionPolicy === 'Drain';
  const isNear = ({ claim }: ClusterNode): boolean => claim !== undefined && maintenanceTimeOf(claim) - now < 24 * HOUR;
  return reason === 'ScheduledMaintenance' && nodes.some(isNear);
}

/** What is wrong with a provisioner's budgets, a clause for each. */
export function budgetProblems({ spec }: Provisioner): string[] {
  return spec.disruption.budgets.flatMap((budget, index) => {
    const problem = problemOf(budget);
    return problem ? `spec.disruption.budgets[${index}]: ${problem}` : [];
  });
}

export function isNotReady({ node }: ClusterNode): boolean {
  return node !== undefined && (conditionOf(node, 'Ready')?.status ?? 'True') !== 'True';
}

/** Whether a node is NotReady, or has been leaving for longer than that takes when nothing is in the way. */
function isHeldUp(node: ClusterNode, now: number): boolean {
  return isNotReady(node) || leavingForMs(node, now) > USUAL_LEAVING_MS;
}

/** How long ago a node was deleted or, before that, its move reached its present stage. 0 for a node that stays. */
export function leavingForMs({ state, node, claim }: ClusterNode, now: number): number {
  const since = claim?.metadata.deletionTimestamp ?? node?.metadata.deletionTimestamp ?? claim?.status.move?.since;
  return state === 'Leaving' && since ? now - Date.parse(since) : 0;
}

/** How long a node has been NotReady. 0 for one that is Ready. */
export function notReadyForMs(clusterNode: ClusterNode, now: number): number {
  const { node } = clusterNode;
  const since = node && isNotReady(clusterNode) && conditionOf(node, 'Ready')?.lastTransitionTime;
  return since ? now - Date.parse(since) : 0;
}

/** A node that has yet to open serves nothing, so it must not raise what a percentage allows. */
function isInService({ state, node, claim }: ClusterNode): boolean {
  return state !== 'InFlight' && node !== undefined && !claim?.status.terminatedAt;
}

function isDisrupted(node: ClusterNode): boolean {
  return node.state === 'Leaving' || isNotReady(node);
}

function isScheduled({ schedule, duration, timeZone }: Budget): boolean {
  return (schedule ?? duration ?? timeZone) !== undefined;
}

function problemOf(budget: Budget): string | undefined {
  if (!AMOUNT.test(budget.nodes)) return `nodes ${JSON.stringify(budget.nodes)} is not a count or a percentage`;
  return isScheduled(budget) ? windowProblem(budget) : undefined;
}

function stateOf(budget: Budget, now: number): WindowState {
  const problem = problemOf(budget);
  if (problem) return { kind: 'invalid', problem };
  return isScheduled(budget) ? windowAt(budget, now) : { kind: 'open' };
}

function amountOf({ nodes }: Budget, total: number): number {
  const [, count, percent] = AMOUNT.exec(nodes) ?? [];
  return count === undefined ? Math.ceil((Number(percent) * total) / 100) : Number(count);
}
