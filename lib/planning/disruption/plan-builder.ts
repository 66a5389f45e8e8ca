import { keyOf } from '../../model/objects/meta.ts';
import { formatReason, type PlannedNode } from '../../model/plan.ts';
import { workloadOf } from '../../model/pods.ts';
import { sumBy } from '../../model/values/collections.ts';
import { subtractResources, sumResources } from '../../model/values/resources.ts';
import type { PodInfo } from '../../scheduling/shapes.ts';
import type { ClusterNode } from '../cluster/nodes.ts';
import type { ResolvedProvisioner } from '../offerings/node-offering.ts';
import { allowanceOf, type BudgetAllowance } from './budgets.ts';
import type { Candidate } from './candidates.ts';
import type { Guards } from './guards.ts';
import type { Blocker, Move, MoveReason, VoluntaryReason } from './move.ts';
import { Quotes } from './quotes.ts';
import { savingOf } from './savings.ts';
import { type Board, isKeptRoom, type Setting, type Trial } from './simulation.ts';

/** In the units of `Board.work`. It takes a few seconds. What a pass does not get to, a later one does. */
const WORK_OF_A_PASS = 150_000;

/** The moves of one pass so far, what they have used up, and what stands against each other node. */
export class Agenda {
  readonly moves: Move[] = [];
  readonly blockers = new Map<string, Blocker>();
  readonly quotes: Quotes;
  readonly setting: Setting;
  readonly fleet: readonly ClusterNode[];
  readonly pools: ReadonlyMap<string, ResolvedProvisioner>;
  readonly board: Board;
  readonly #guards: Guards;
  readonly #taken = new Set<string>();
  readonly #allowances = new Map<string, BudgetAllowance>();

  constructor(setting: Setting, parts: Pick<Agenda, 'fleet' | 'pools' | 'board'> & { guards: Guards }) {
    this.setting = setting;
    this.fleet = parts.fleet;
    this.pools = parts.pools;
    this.board = parts.board;
    this.#guards = parts.guards;
    this.quotes = new Quotes(setting.catalog, setting.settings);
  }

  /** The share of the pass's work that is still to be spent. */
  get effortLeft(): number {
    return 1 - this.board.work / WORK_OF_A_PASS;
  }

  isTaken({ name }: Pick<Candidate, 'name'>): boolean {
    return this.#taken.has(name);
  }

  /** What the budgets leave after the moves so far. */
  allowance({ provisioner }: Candidate, reason: VoluntaryReason): BudgetAllowance {
    const key = `${provisioner.metadata.name} ${reason}`;
    const known = this.#allowances.get(key);
    if (known) return known;
    const fleet = this.fleet.map((it): ClusterNode => (this.isTaken(it) ? { ...it, state: 'Leaving' } : it));
    const allowance = allowanceOf(provisioner, fleet, reason, this.setting.snapshot.now);
    this.#allowances.set(key, allowance);
    return allowance;
  }

  /** What stands against a voluntary move of a node, short of where its pods would go. */
  obstacleTo(candidate: Candidate, reason: VoluntaryReason): Blocker | undefined {
    const guard = this.#guards.against(candidate.member, candidate.provisioner, reason);
    if (guard) return guard;
    if (this.board.isAwaited(candidate.name)) return { code: 'AwaitingPods', message: 'Pods are on their way to it.' };
    const { nodes, message } = this.allowance(candidate, reason);
    return nodes > 0 ? undefined : { code: 'Budget', message };
  }

  /** Adds a move. A forced one has no trial. */
  accept(leaving: readonly Candidate[], cause: { reason: MoveReason; message: string }, trial?: Trial): void {
    const members = leaving.map(({ member }) => member);
    const quotes = members.map((member) => this.quotes.of(member));
    const purchases = trial?.purchases ?? [];
    if (trial) this.board.make(trial);
    this.#guards.promise(members);
    const moved = (trial?.moving ?? []).map(({ pod }) => pod).filter((pod) => !isKeptRoom(keyOf(pod)));
    this.moves.push({
      ...cause,
      provisioner: members[0]?.provisioner ?? '',
      nodes: members.map(({ name }) => name),
      claims: members.flatMap(({ claim }) => claim?.metadata.name ?? []),
      replacements: purchases.map((node) => withHeadroomApart(node, trial?.moving ?? [])),
      destinations: moved.map((pod) => ({
        pod: keyOf(pod),
        workload: workloadOf(pod),
        from: pod.spec.nodeName ?? '',
        to: this.board.homes.get(keyOf(pod)) ?? '',
      })),
      evictions: trial ? moved.length : sumBy(leaving, ({ tenants }) => tenants.length),
      // A node that is repaired is bought again.
      savingPerHour: cause.reason === 'Unhealthy' ? 0 : savingOf({ leaving: quotes, purchases }),
      isPriced: quotes.every(({ isKnown }) => isKnown) && purchases.every((node) => this.quotes.isKnown(node)),
    });
    for (const { name } of leaving) this.#taken.add(name);
    this.#allowances.clear();
  }
}

export const NOT_EXAMINED: Blocker = {
  code: 'NotExamined',
  message: 'This pass spent its time on other nodes. A later one tries this node.',
};

/** Why a trial's pods cannot all have a node, if they cannot. */
export function strandedBy({ stranded }: Trial): Blocker | undefined {
  const first = stranded.find(({ pod }) => !isKeptRoom(pod)) ?? stranded[0];
  if (!first) return undefined;
  const [reason] = first.reasons;
  // The figures of a limit are those of an excerpt, and a back-off's hold a countdown.
  const causes: Record<string, string> = {
    LimitExceeded: `${reason?.provisioner}: a replacement would exceed a limit while this node still counts against it.`,
    BackingOff: `${reason?.provisioner}: launches are backing off after repeated failures.`,
  };
  const cause = reason ? ` ${causes[reason.code] ?? formatReason(reason)}` : '';
  return isKeptRoom(first.pod)
    ? { code: 'Headroom', message: `It holds headroom that has no other place.${cause}` }
    : { code: 'PodsDoNotFit', message: `Pod ${first.pod} would have no node.${cause}` };
}

/** A purchase as `plan` would have shown it, had it kept the headroom itself. */
function withHeadroomApart(node: PlannedNode, moving: readonly PodInfo[]): PlannedNode {
  const kept = new Set(node.pods.filter(isKeptRoom));
  if (kept.size === 0) return node;
  const headroom = sumResources(moving.filter(({ pod }) => kept.has(keyOf(pod))).map(({ shape }) => shape.requests));
  const pods = node.pods.filter((pod) => !kept.has(pod));
  return { ...node, pods, headroom, requests: subtractResources(node.requests, headroom) };
}
