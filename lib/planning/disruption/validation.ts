import { isDeleting, keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { workloadOf } from '../../model/pods.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { DISRUPTED_TAINT } from '../../model/values/names.ts';
import type { ClusterNode } from '../cluster/nodes.ts';
import type { PlanningInput } from '../input.ts';
import { allowanceOf, isMoving } from './budgets.ts';
import { Guards } from './guards.ts';
import type { Blocker, Destination, VoluntaryReason } from './move.ts';
import { Board, needsSuccessor, type Setting } from './simulation.ts';

/** A voluntary move, as its claims record it. Its nodes may or may not be tainted yet. */
export interface MoveToValidate {
  reason: string;
  claims: readonly string[];
}

export type Validation = { kind: 'clear'; destinations: Destination[] } | ({ kind: 'blocked' } & Blocker);

/** The cluster once the nodes in moves are gone. */
interface Outlook {
  board: Board;
  open: ReadonlySet<string>;
  missingHeadroom: number;
}

/** Looks again at moves that have begun. All the moves that one snapshot records share a simulation. */
export class MoveValidator {
  readonly #setting: Setting;
  readonly #fleet: readonly ClusterNode[];
  readonly #guards: Guards;
  /** By the nodes that are taken to leave although their claims record no move. */
  readonly #outlooks = new Map<string, Outlook>();
  #missingBefore: number | undefined;

  constructor({ snapshot, catalog, settings, nodes }: PlanningInput) {
    this.#setting = { snapshot, catalog, settings };
    this.#fleet = nodes;
    this.#guards = new Guards(snapshot);
  }

  /** What now forbids a move: the stop switch, do-not-disrupt, a PDB, a pod with no controller, or a budget. */
  guard({ reason, claims }: MoveToValidate): Blocker | undefined {
    const { provisioners, now } = this.#setting.snapshot;
    const members = this.#membersOf(claims);
    const before = this.#fleet.map((member) => (members.includes(member) ? asIfStaying(member) : member));
    for (const member of members) {
      const provisioner = provisioners.find(({ metadata }) => metadata.name === member.provisioner);
      if (!provisioner) return { code: 'NotManaged', message: `Its provisioner ${member.provisioner} does not exist.` };
      const guard = this.#guards.against(member, provisioner, reason);
      if (guard) return guard;
      const arrival = reason === 'Empty' && this.#guards.tenantsOf(member).find((pod) => !isDeleting(pod));
      if (arrival) return { code: 'AwaitingPods', message: `Pod ${keyOf(arrival)} has come to it.` };
      const { nodes, message } = allowanceOf(provisioner, before, reason as VoluntaryReason, now);
      if (nodes < members.length) return { code: 'Budget', message };
    }
    return undefined;
  }

  /** Whether a move's nodes may drain now: nothing forbids it, and its pods and the headroom fit with nothing more bought. */
  check(move: MoveToValidate): Validation {
    const guard = this.guard(move);
    if (guard) return { kind: 'blocked', ...guard };
    const members = this.#membersOf(move.claims);
    const { board, open, missingHeadroom } = this.#outlookWithout(members);
    const destinations: Destination[] = [];
    for (const pod of members.flatMap((member) => this.#guards.tenantsOf(member)).filter(needsSuccessor)) {
      const to = board.homes.get(keyOf(pod)) ?? '';
      if (!open.has(to) || !board.holds(pod)) {
        return { kind: 'blocked', code: 'PodsDoNotFit', message: `Pod ${keyOf(pod)} fits on no node that is open.` };
      }
      destinations.push({ pod: keyOf(pod), workload: workloadOf(pod), from: pod.spec.nodeName ?? '', to });
    }
    if (missingHeadroom > 0 && missingHeadroom > this.#headroomMissingBefore(members)) {
      return { kind: 'blocked', code: 'Headroom', message: 'The headroom would no longer fit.' };
    }
    return { kind: 'clear', destinations };
  }

  #membersOf(claims: readonly string[]): ClusterNode[] {
    return this.#fleet.filter(({ claim }) => claim && claims.includes(claim.metadata.name));
  }

  /** Pods that wait already come first, as they do for kube-scheduler. */
  #outlookWithout(members: readonly ClusterNode[]): Outlook {
    const unrecorded = members.filter((member) => !isMoving(member));
    return getOrCreate(this.#outlooks, unrecorded.map(({ name }) => name).join(), () => {
      const moving = new Set([...this.#fleet.filter(isMoving), ...unrecorded].map(({ name }) => name));
      const after = this.#fleet.map((it): ClusterNode => (moving.has(it.name) ? { ...it, state: 'Leaving' } : it));
      const hosts = after.map(({ name }) => name);
      const open = after.filter(({ state }) => state === 'Open').map(({ name }) => name);
      const isMoved = ({ spec }: Pod): boolean => moving.has(spec.nodeName ?? '');
      const board = new Board(this.#setting, after);
      const others = board.waiting.filter((pod) => !isMoved(pod));
      board.seat(others, hosts);
      board.seat(board.waiting.filter(isMoved), open);
      return { board, open: new Set(open), missingHeadroom: board.seatHeadroom(hosts) };
    });
  }

  /** How much headroom would be missing if the moves that can still be called off were, and their replacements went. */
  #headroomMissingBefore(members: readonly ClusterNode[]): number {
    if (this.#missingBefore !== undefined) return this.#missingBefore;
    const mayStay = (it: ClusterNode): boolean =>
      members.includes(it) || (isMoving(it) && it.claim?.status.move?.stage !== 'Draining');
    const staying = new Set(this.#fleet.filter(mayStay).map(({ claim }) => claim?.metadata.name));
    const before = this.#fleet
      .filter(({ claim }) => !claim?.status.replaces?.claims.some((name) => staying.has(name)))
      .map((member) => (mayStay(member) ? asIfStaying(member) : member));
    const hosts = before.map(({ name }) => name);
    const board = new Board(this.#setting, before);
    board.seat(board.waiting, hosts);
    const missing = board.seatHeadroom(hosts);
    if (members.every(isMoving)) this.#missingBefore = missing;
    return missing;
  }
}

function asIfStaying(member: ClusterNode): ClusterNode {
  const { claim, taints } = member;
  return {
    ...member,
    state: 'Open',
    taints: taints.filter(({ key }) => key !== DISRUPTED_TAINT.key),
    claim: claim && { ...claim, status: { ...claim.status, move: undefined } },
  };
}
