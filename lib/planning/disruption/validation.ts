import { isDeleting, keyOf } from '../../model/objects/meta.ts';
import { getOrCreate, groupBy } from '../../model/values/collections.ts';
import { DISRUPTED_TAINT } from '../../model/values/names.ts';
import { type ClusterNode, isMoving } from '../cluster/nodes.ts';
import { isOnAny, needsSuccessor } from '../cluster/pods.ts';
import type { PlanningInput } from '../input.ts';
import { allowanceOf } from './rules/budgets.ts';
import { type Blocker, type Destination, destinationOf, type VoluntaryReason } from './rules/move.ts';
import { Protections } from './rules/protections.ts';
import { ClusterSimulation } from './simulation/cluster-simulation.ts';

/** A voluntary move, as its claims record it. Its nodes may or may not be tainted yet. */
export interface MoveToValidate {
  reason: string;
  claims: readonly string[];
}

export type Validation = { kind: 'clear'; destinations: Destination[] } | ({ kind: 'blocked' } & Blocker);

/** The cluster once the nodes in moves are gone, with nothing more bought. */
interface ClusterAfterMoves {
  simulation: ClusterSimulation;
  openNodes: ReadonlySet<string>;
  missingHeadroom: number;
}

/** Checks moves that have begun against the cluster as it is now. All the moves in one input share a simulation. */
export class MoveValidator {
  readonly #input: PlanningInput;
  readonly #protections: Protections;
  /** By the names of the nodes that are taken to leave although their claims do not yet record a move. */
  readonly #afterMoves = new Map<string, ClusterAfterMoves>();
  #missingHeadroomBefore: number | undefined;

  constructor(input: PlanningInput) {
    this.#input = input;
    this.#protections = new Protections(input.snapshot);
  }

  /** What now forbids a move: a pause, do-not-disrupt, a PDB, a pod with no controller, or a budget. */
  guard({ reason, claims }: MoveToValidate): Blocker | undefined {
    const { provisioners, now } = this.#input.snapshot;
    const leaving = this.#nodesOf(claims);
    const before = this.#input.nodes.map((node) => (leaving.includes(node) ? asIfStaying(node) : node));
    for (const node of leaving) {
      const provisioner = provisioners.find(({ metadata }) => metadata.name === node.provisioner);
      if (!provisioner) return { code: 'NotManaged', message: `Its provisioner ${node.provisioner} does not exist.` };
      const protection = this.#protections.blockerOfVoluntaryMove(node, provisioner, reason);
      if (protection) return protection;
      const newPod = reason === 'Empty' && this.#protections.workloadPodsOn(node).find((pod) => !isDeleting(pod));
      if (newPod) return { code: 'AwaitingPods', message: `Pod ${keyOf(newPod)} has come to it.` };
      const { nodes, message } = allowanceOf(provisioner, before, reason as VoluntaryReason, now);
      if (nodes < leaving.length) return { code: 'Budget', message };
    }
    return undefined;
  }

  /** Whether a move's nodes may drain now: nothing forbids it, and its pods and the headroom fit with nothing more bought. */
  check(move: MoveToValidate): Validation {
    const blocker = this.guard(move);
    if (blocker) return { kind: 'blocked', ...blocker };
    const leaving = this.#nodesOf(move.claims);
    const { simulation, openNodes, missingHeadroom } = this.#clusterWithout(leaving);
    const destinations: Destination[] = [];
    for (const pod of leaving.flatMap((node) => this.#protections.workloadPodsOn(node)).filter(needsSuccessor)) {
      const to = simulation.destinations.get(keyOf(pod));
      if (!to || !openNodes.has(to) || !simulation.fitsAtDestination(pod)) {
        return { kind: 'blocked', code: 'PodsDoNotFit', message: `Pod ${keyOf(pod)} fits on no node that is open.` };
      }
      destinations.push(destinationOf(pod, to));
    }
    if (missingHeadroom > 0 && missingHeadroom > this.#missingHeadroomWithoutMoves(leaving)) {
      return { kind: 'blocked', code: 'Headroom', message: 'The headroom would no longer fit.' };
    }
    return { kind: 'clear', destinations };
  }

  #nodesOf(claims: readonly string[]): ClusterNode[] {
    return this.#input.nodes.filter(({ claim }) => claim && claims.includes(claim.metadata.name));
  }

  /** Pods that are pending already are placed first, as kube-scheduler would place them. */
  #clusterWithout(leaving: readonly ClusterNode[]): ClusterAfterMoves {
    const unrecorded = leaving.filter((node) => !isMoving(node));
    return getOrCreate(this.#afterMoves, namesOf(unrecorded).join(), () => {
      const moving = new Set(namesOf([...this.#input.nodes.filter(isMoving), ...unrecorded]));
      const nodes = this.#input.nodes.map(
        (it): ClusterNode => (moving.has(it.name) ? { ...it, state: 'Leaving' } : it),
      );
      const open = namesOf(nodes.filter(({ state }) => state === 'Open'));
      const simulation = new ClusterSimulation({ ...this.#input, nodes });
      const byIsMoved = groupBy(simulation.unassignedPods, (pod) => isOnAny(pod, moving));
      simulation.placeOnExisting(byIsMoved.get(false) ?? [], namesOf(nodes));
      simulation.placeOnExisting(byIsMoved.get(true) ?? [], open);
      return { simulation, openNodes: new Set(open), missingHeadroom: simulation.keepHeadroom(namesOf(nodes)) };
    });
  }

  /** How much headroom would be missing if all moves that can still be called off were, and their replacements went. */
  #missingHeadroomWithoutMoves(leaving: readonly ClusterNode[]): number {
    if (this.#missingHeadroomBefore !== undefined) return this.#missingHeadroomBefore;
    const mayStay = (it: ClusterNode): boolean =>
      leaving.includes(it) || (isMoving(it) && it.claim?.status.move?.stage !== 'Draining');
    const staying = new Set(this.#input.nodes.filter(mayStay).map(({ claim }) => claim?.metadata.name));
    const nodes = this.#input.nodes
      .filter(({ claim }) => !claim?.status.replaces?.claims.some((name) => staying.has(name)))
      .map((node) => (mayStay(node) ? asIfStaying(node) : node));
    const simulation = new ClusterSimulation({ ...this.#input, nodes });
    simulation.placeOnExisting(simulation.unassignedPods, namesOf(nodes));
    const missing = simulation.keepHeadroom(namesOf(nodes));
    if (leaving.every(isMoving)) this.#missingHeadroomBefore = missing;
    return missing;
  }
}

function namesOf(nodes: readonly ClusterNode[]): string[] {
  return nodes.map(({ name }) => name);
}

function asIfStaying(node: ClusterNode): ClusterNode {
  const { claim, taints } = node;
  return {
    ...node,
    state: 'Open',
    taints: taints.filter(({ key }) => key !== DISRUPTED_TAINT.key),
    claim: claim && { ...claim, status: { ...claim.status, move: undefined } },
  };
}
