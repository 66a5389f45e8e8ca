import { groupBy, indexBy } from '../../model/values/collections.ts';
import type { ClusterNode } from '../cluster/nodes.ts';
import { listOf } from '../explain/wording.ts';
import type { PlanningInput } from '../input.ts';
import { resolveProvisioner } from '../offerings/resolve-provisioner.ts';
import { budgetProblems, isMoving } from './budgets.ts';
import { type Candidate, policyAgainst, repairHalt, restOf, survey } from './candidates.ts';
import { consolidate, removeEmpty } from './consolidation.ts';
import { Guards } from './guards.ts';
import { type BlockedNode, type Blocker, type DisruptionPlan, isForced } from './move.ts';
import { Agenda } from './plan-builder.ts';
import { rollOut } from './rollout.ts';
import { Board } from './simulation.ts';

export interface DisruptionOptions {
  /** Also move nodes that carry a provisioner's label and have no NodeClaim, as those in a dump do. */
  preview?: boolean;
}

/**
 * Says which nodes should leave next and what replaces them, and what keeps each of the others. Forced moves come
 * first, then empty nodes, then drift and expiry, then consolidation. The same input gives the same plan.
 */
export function planDisruption(
  { snapshot, catalog, settings, nodes: fleet }: PlanningInput,
  { preview = false }: DisruptionOptions = {},
): DisruptionPlan {
  const setting = { snapshot, catalog, settings };
  const context = { snapshot, catalog, nodes: fleet, requestedLabels: { terms: [], topologyKeys: new Set<string>() } };
  const pools = new Map(snapshot.provisioners.map((it) => [it.metadata.name, resolveProvisioner(it, context)]));
  const guards = new Guards(snapshot);
  for (const members of departuresOf(fleet)) guards.promise(members);
  const { candidates, others } = survey(setting, fleet, { pools, guards, preview });
  const agenda = new Agenda(setting, { fleet, pools, guards, board: new Board(setting, fleet) });

  /** Keeps the candidates that nothing is said against. */
  const unless = (all: readonly Candidate[], objection: (it: Candidate) => Blocker | undefined): Candidate[] =>
    all.filter((candidate) => {
      if (agenda.isTaken(candidate)) return false;
      const blocker = objection(candidate);
      if (blocker) agenda.blockers.set(candidate.name, blocker);
      return !blocker;
    });

  const unguarded = unless(candidates, ({ member, provisioner }) => guards.againstAny(member, provisioner));
  const forced = unguarded.filter(({ due }) => due && isForced(due.reason));
  const halt = ({ due, provisioner }: Candidate): Blocker | undefined =>
    due?.reason === 'Unhealthy' ? repairHalt(fleet, provisioner.metadata.name) : undefined;
  for (const candidate of unless(forced, halt)) if (candidate.due) agenda.accept([candidate], candidate.due);

  const hosts = hostsOf(agenda, candidates, others);
  agenda.board.seat(agenda.board.waiting, hosts.now);
  agenda.board.seatHeadroom(hosts.now);

  const voluntary = unguarded.filter(({ due }) => !due || !isForced(due.reason));
  const rested = unless(voluntary, (candidate) => restOf(candidate, snapshot.now));
  const still = unless(rested, (candidate) => policyAgainst(candidate, snapshot.now));
  const occupied = removeEmpty(agenda, still, hosts.all);
  const isLeft = (candidate: Candidate): boolean => !agenda.isTaken(candidate);
  rollOut(agenda, rested.filter(isLeft), hosts);
  // A node that is due is kept by what holds up its rollout, whatever consolidation goes on to say of it.
  const held = new Map(agenda.blockers);
  const unhalted = occupied.filter((it) => isLeft(it) && held.get(it.name)?.code !== 'RolloutHalted');
  for (const { name } of unhalted) agenda.blockers.delete(name);
  consolidate(agenda, unhalted, hosts.all);

  const dues = indexBy(candidates, ({ name }) => name);
  const blocked = fleet.flatMap((member): BlockedNode[] => {
    const { name, claim } = member;
    const due = dues.get(name)?.due;
    const blocker = others.get(name) ?? (due && held.get(name)) ?? agenda.blockers.get(name);
    if (!blocker || agenda.isTaken(member)) return [];
    return [{ node: name, ...(claim && { claim: claim.metadata.name }), ...blocker, ...(due && { due }) }];
  });
  return { moves: agenda.moves, blocked, warnings: warningsOf(agenda, candidates) };
}

/** The nodes that are on their way out already, those of one move together. */
function departuresOf(fleet: readonly ClusterNode[]): Iterable<ClusterNode[]> {
  const leaving = fleet.filter((member) => member.state === 'Leaving' || isMoving(member));
  return groupBy(leaving, ({ name, claim }) => claim?.status.move?.id ?? name).values();
}

/** Where pods may go: those that wait `now`, and those of a new move, which must not count on a node that may never open. */
function hostsOf(
  agenda: Agenda,
  candidates: readonly Candidate[],
  others: ReadonlyMap<string, Blocker>,
): Record<'now' | 'all' | 'fresh', string[]> {
  const due = new Set(candidates.filter((candidate) => candidate.due).map(({ name }) => name));
  const staying = agenda.fleet.filter((it) => !agenda.isTaken(it) && others.get(it.name)?.code !== 'Leaving');
  const all = staying.filter(({ state, claim }) => state === 'Open' && !claim?.status.replaces).map(({ name }) => name);
  return { now: staying.map(({ name }) => name), all, fresh: all.filter((name) => !due.has(name)) };
}

function warningsOf({ setting, quotes }: Agenda, candidates: readonly Candidate[]): string[] {
  const { snapshot, catalog } = setting;
  const unpriced = candidates.map(({ member }) => quotes.of(member)).filter(({ isKnown }) => !isKnown);
  const offerings = unpriced.map(({ capacityType, instanceType = '(no type)' }) => `${capacityType} ${instanceType}`);
  return [
    ...(catalog.notice ? [catalog.notice] : []),
    ...snapshot.provisioners.flatMap((it) =>
      budgetProblems(it).map((problem) => `Provisioner ${it.metadata.name}: ${problem}.`),
    ),
    ...(offerings.length > 0 ? [`The catalog has no price for ${listOf(offerings.sort())}.`] : []),
  ];
}
