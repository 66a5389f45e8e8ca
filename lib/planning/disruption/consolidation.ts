import { chunks, groupBy, indexBy } from '../../model/values/collections.ts';
import { MINUTE } from '../../model/values/duration.ts';
import { sumResources } from '../../model/values/resources.ts';
import { listOf } from '../explain/wording.ts';
import type { Candidate } from './candidates.ts';
import { type Agenda, NOT_EXAMINED } from './plan-builder.ts';
import { type Proposal, Proposer } from './proposer.ts';
import { type Load, wasteGauge } from './waste.ts';

/** How many nodes are tried together. */
const GROUP_SIZES = [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100];
/** How many groups of each size are tried. */
const MOST_STRETCHES = 6;
/** So many of a provisioner's most wasteful nodes are also tried in groups that its budget does not allow. */
const MOST_BEYOND_BUDGET = 6;
/** So many of the most wasteful nodes are tried in every pass. The others take turns. */
const ALWAYS_TRIED = 40;
/** The shares of the work left that may go to single nodes and to groups. The rest confirms what they found. */
const EFFORT = { singles: 0.45, groups: 0.25 };

/** Removes the nodes that hold nothing but DaemonSets, the dearest first. Returns the candidates that hold more. */
export function removeEmpty(agenda: Agenda, candidates: readonly Candidate[], hosts: readonly string[]): Candidate[] {
  const priceOf = ({ member }: Candidate): number => agenda.quotes.of(member).pricePerHour;
  const occupied = candidates.filter(({ tenants }) => tenants.length > 0);
  for (const candidate of candidates.filter(({ tenants }) => !tenants.length).sort((a, b) => priceOf(b) - priceOf(a))) {
    const obstacle = agenda.obstacleTo(candidate, 'Empty');
    const trial = obstacle ? undefined : agenda.board.try([candidate.name], hosts);
    if (trial && trial.homes.size === trial.moving.length) {
      agenda.accept([candidate], { reason: 'Empty', message: 'It has no pods but those of DaemonSets.' }, trial);
      continue;
    }
    agenda.blockers.set(candidate.name, obstacle ?? { code: 'Headroom', message: 'It holds headroom.' });
    const mayShrink = trial && candidate.provisioner.spec.disruption.consolidationPolicy !== 'WhenEmpty';
    if (mayShrink) occupied.push(candidate);
  }
  return occupied;
}

/**
 * Tries nodes alone and in groups, and makes the moves that save most for each evicted pod. Whether the pods go to
 * other nodes, to new ones or to both is for `plan` to say.
 */
export function consolidate(agenda: Agenda, candidates: readonly Candidate[], allHosts: readonly string[]): void {
  const isFree = (candidate: Candidate): boolean => {
    const obstacle = agenda.obstacleTo(candidate, 'Underutilized');
    // Why a node is not worth moving says more than that its turn has not come.
    const isTold = obstacle?.code === 'Budget' && agenda.blockers.has(candidate.name);
    if (obstacle && !isTold) agenda.blockers.set(candidate.name, obstacle);
    return !obstacle;
  };
  const ranked = byWaste(agenda, candidates.filter(isFree));
  // Pods go first to the nodes that are least likely to leave next.
  const rank = new Map(ranked.map(({ name }, i) => [name, ranked.length - i]));
  const hosts = allHosts.toSorted((a, b) => (rank.get(a) ?? 0) - (rank.get(b) ?? 0));

  const proposer = new Proposer(agenda, hosts);
  const proposals: Proposal[] = [];
  const search = (groups: readonly (readonly Candidate[])[], effort: number): void => {
    const floor = agenda.effortLeft - effort;
    for (const group of groups) {
      if (agenda.effortLeft <= floor) return;
      const proposal = proposer.sketch(group);
      if (proposal) proposals.push(proposal);
    }
  };
  const effort = agenda.effortLeft;
  const inTurn = takingTurns(ranked, agenda.setting.snapshot.now);
  search(chunks(inTurn, 1), effort * EFFORT.singles);
  const settled = new Set(proposals.flatMap(({ leaving }) => leaving));
  search(groupsOf(agenda, inTurn, settled), effort * EFFORT.groups);

  // Of two that save alike, the smaller was proposed first, and stays first.
  for (const { leaving } of proposals.sort((a, b) => b.savingPerEviction - a.savingPerEviction)) {
    const isOpen = leaving.every((it) => !agenda.isTaken(it) && isFree(it) && fitsBudget(agenda, it, leaving.length));
    if (isOpen && agenda.effortLeft > 0) proposer.settle(leaving);
  }
  for (const candidate of ranked) {
    const isOpen = !agenda.isTaken(candidate) && !agenda.blockers.has(candidate.name) && isFree(candidate);
    if (isOpen) agenda.blockers.set(candidate.name, NOT_EXAMINED);
  }
  for (const own of groupBy(ranked, ({ provisioner }) => provisioner).values()) {
    if (!own.some((candidate) => agenda.isTaken(candidate))) blameBudget(agenda, proposer, own);
  }
}

/** Where nodes gain nothing alone and would in a group that the budget has no room for, it is the budget that keeps them. */
function blameBudget(agenda: Agenda, proposer: Proposer, own: readonly [Candidate, ...Candidate[]]): void {
  const gainsNothing = ({ name }: Candidate): boolean =>
    ['NoSaving', 'SavingTooSmall'].includes(agenda.blockers.get(name)?.code ?? '');
  const stuck = own.filter(gainsNothing).slice(0, MOST_BEYOND_BUDGET);
  const allowance = agenda.allowance(own[0], 'Underutilized');
  const group = sizesUpTo(stuck.length)
    .flatMap((size) => chunks(stuck, size))
    .filter(({ length }) => length > allowance.nodes)
    .find((nodes) => agenda.effortLeft > 0 && proposer.sketch(nodes) && proposer.confirm(nodes));
  const names = group?.map(({ name }) => name).sort() ?? [];
  const message = `Moving ${listOf(names)} together would save money, and takes a budget of ${names.length}. ${allowance.message}`;
  for (const name of names) agenda.blockers.set(name, { code: 'Budget', message });
}

function sizesUpTo(most: number): number[] {
  return [...GROUP_SIZES.filter((size) => size < most), most].filter((size) => size > 1);
}

function fitsBudget(agenda: Agenda, candidate: Candidate, nodes: number): boolean {
  return agenda.allowance(candidate, 'Underutilized').nodes >= nodes;
}

/** By the money that a node is thought to waste for each of its pods, the most first. */
function byWaste(agenda: Agenda, candidates: readonly Candidate[]): Candidate[] {
  const types = indexBy(agenda.setting.catalog.instanceTypes, ({ name }) => name);
  const scored = [...groupBy(candidates, ({ provisioner }) => provisioner.metadata.name)].flatMap(([name, own]) => {
    const loads = own.map((candidate): Load & { candidate: Candidate; pricePerPod: number } => {
      const { instanceType = '', pricePerHour } = agenda.quotes.of(candidate.member);
      const movers = agenda.board.moversOn(candidate.name);
      return {
        candidate,
        labels: candidate.member.labels,
        requests: sumResources(movers.map(({ shape }) => shape.requests)),
        listPrice: types.get(instanceType)?.onDemandPrice ?? 0,
        pricePerPod: pricePerHour / Math.max(1, movers.length),
      };
    });
    const wasteOf = wasteGauge(agenda.pools.get(name)?.instanceTypes ?? [], loads);
    return loads.map((load) => ({ candidate: load.candidate, score: wasteOf(load) * load.pricePerPod }));
  });
  return scored.sort((a, b) => b.score - a.score).map(({ candidate }) => candidate);
}

/** Nodes that look wasteful and cannot move must not keep the others from ever being tried. */
function takingTurns(ranked: readonly Candidate[], now: number): Candidate[] {
  const rest = ranked.slice(ALWAYS_TRIED);
  const goldenRatio = (Math.sqrt(5) - 1) / 2;
  const start = Math.floor(((Math.floor(now / MINUTE) * goldenRatio) % 1) * rest.length);
  return [...ranked.slice(0, ALWAYS_TRIED), ...rest.slice(start), ...rest.slice(0, start)];
}

/**
 * Runs of neighbours in the ranking, within one provisioner and its budget: first of all nodes, then of those that
 * gain nothing alone, in ever later stretches.
 */
function groupsOf(agenda: Agenda, ranked: readonly Candidate[], settled: ReadonlySet<Candidate>): Candidate[][] {
  const runs = [...groupBy(ranked, ({ provisioner }) => provisioner).values()].flatMap((own) => {
    const most = Math.min(own.length, agenda.allowance(own[0], 'Underutilized').nodes, Math.max(...GROUP_SIZES));
    const stuck = own.filter((candidate) => !settled.has(candidate));
    return sizesUpTo(most).flatMap((size) =>
      [own.slice(0, size), ...chunks(stuck, size).slice(0, MOST_STRETCHES)].map((group, turn) => ({ group, turn })),
    );
  });
  const groups = runs.sort((a, b) => a.turn - b.turn).map(({ group }) => group);
  const distinct = indexBy(groups, (group) => group.map(({ name }) => name).join());
  return [...distinct.values()].filter(({ length }) => length > 1);
}
