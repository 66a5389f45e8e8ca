import type { Pod } from '../../model/objects/pod.ts';
import { required } from '../../model/values/assert.ts';
import { indexBy, sumBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { capsOf } from '../offerings/host-counts.ts';
import { fitsIn, plus, type Vector } from '../offerings/vectors.ts';
import type { PlanDraft } from '../placement/draft.ts';
import type { NewNode, PlacedPods } from '../placement/new-node.ts';
import { type ReplicaLocations, ROUNDING } from './concentration.ts';
import type { Distribution } from './distribution.ts';

/** A replica is tried from so many of its workload's nodes, on so many others. */
const MOST_SOURCES = 3;
const MOST_TARGETS = 48;
/** One step is a look at a node or at a group of pods on it. A workload that is all on one node gets many more. */
const STEPS_PER_POD = { offOneNode: 300, further: 10 };
const LEAST_STEPS = 10_000;

/** One of the pods of `placed`. */
interface Member {
  placed: PlacedPods;
  pod: Pod;
}

/** The move of one replica, for which other pods may have to go the other way. */
interface Swap {
  replicas: ReplicaLocations;
  from: NewNode;
  to: NewNode;
  /** Of the replica's own move. */
  gain: number;
  /** The bounds on the total size of the other pods, within which both nodes hold what they get. */
  least: Vector;
  most: Vector;
}

/**
 * Moves replicas from new nodes to `targets` for as long as that lowers their concentration. Where a node has no room
 * for a replica, other pods go the other way. No node changes, so it costs nothing.
 */
export function swapReplicas(draft: PlanDraft, distribution: Distribution, targets: readonly NewNode[]): void {
  let left = distribution.workloads.filter(({ concentration }) => concentration > 0);
  if (left.length === 0 || draft.nodes.size < 2) return;
  const swapper = new Swapper(draft, distribution, targets);
  const pods = sumBy(targets, ({ podCount }) => podCount);
  swapper.stepsLeft = LEAST_STEPS + STEPS_PER_POD.offOneNode * pods;
  // A swap changes the free room of two nodes, so one that failed may succeed later.
  for (let moved = true; moved; ) {
    moved = left.filter((replicas) => replicas.byNode.size === 1 && swapper.moveOne(replicas)).length > 0;
  }
  // The workloads take turns, the worst first, in case the steps run out.
  swapper.stepsLeft = LEAST_STEPS + STEPS_PER_POD.further * pods;
  left.sort((a, b) => a.byZone.size - b.byZone.size);
  while (left.length > 0) left = left.filter((replicas) => replicas.concentration > 0 && swapper.moveOne(replicas));
}

class Swapper {
  stepsLeft = 0;
  readonly #draft: PlanDraft;
  readonly #distribution: Distribution;
  readonly #targets: readonly NewNode[];
  readonly #byHostname: ReadonlyMap<string, NewNode>;
  /** The search for a target goes on from where the last one ended, so that all nodes get their turn. */
  #cursor = 0;

  constructor(draft: PlanDraft, distribution: Distribution, targets: readonly NewNode[]) {
    this.#draft = draft;
    this.#distribution = distribution;
    this.#targets = targets;
    this.#byHostname = indexBy([...draft.nodes], ({ hostname }) => hostname);
  }

  /** Says whether a replica moved. */
  moveOne(replicas: ReplicaLocations): boolean {
    const targetCount = Math.min(this.#targets.length, MOST_TARGETS);
    for (const from of this.#sourcesOf(replicas)) {
      const member = this.#replicaOn(from, replicas);
      if (!member) continue;
      const { size, domainKeys } = this.#draft.needsOf(member.placed.shape);
      if (domainKeys.includes(LABEL.zone) && replicas.nodeConcentration === 0) return false;
      const most = plus(size, from.free);
      for (let i = 0; i < targetCount && this.stepsLeft-- > 0; i++) {
        const to = required(this.#targets[this.#cursor++ % this.#targets.length], 'a target');
        const gain = replicas.gainOfMove(from, to);
        if (gain <= ROUNDING || !this.#draft.mayMove(member.placed, from, to)) continue;
        const others = this.#podsInReturn({ replicas, from, to, gain, least: plus(size, to.free, -1), most });
        if (!others) continue;
        this.#move(member, from, to);
        for (const other of others) this.#move(other, to, from);
        return true;
      }
    }
    return false;
  }

  /** The new node that holds too many of the replicas, or else some in a zone that does. */
  #sourcesOf({ byNode, byZone, half }: ReplicaLocations): NewNode[] {
    const sources: NewNode[] = [];
    for (const [hostname, count] of byNode) {
      if (this.stepsLeft-- <= 0) break;
      const node = this.#byHostname.get(hostname);
      if (node && count > half) return [node];
      if (node && (byZone.get(node.zone) ?? 0) > half && sources.push(node) === MOST_SOURCES) break;
    }
    return sources;
  }

  #replicaOn({ contents }: NewNode, replicas: ReplicaLocations): Member | undefined {
    for (const placed of contents) {
      for (const pod of placed.pods) if (this.#distribution.replicasOf(pod) === replicas) return { placed, pod };
    }
    return undefined;
  }

  /** The pods that must go the other way: none, one, or several. Undefined if no choice of them will do. */
  #podsInReturn(swap: Swap): Member[] | undefined {
    const { replicas, from, to, least, most, gain } = swap;
    if (least.every((amount) => amount <= 0) && from.podCount > 1) return [];
    this.stepsLeft -= to.contents.length;
    for (const placed of to.contents) {
      const { size } = placed;
      if (!fitsIn(least, size) || !fitsIn(size, most) || !this.#draft.mayMove(placed, to, from)) continue;
      const pod = placed.pods.find((each) => this.#gainInReturn(each, swap) + gain > ROUNDING);
      if (pod) return [{ placed, pod }];
    }
    // This search takes longer, so it is kept for the workloads that one failure would take down.
    return replicas.byZone.size === 1 ? this.#severalInReturn(swap) : undefined;
  }

  /** At most one replica of each workload, so that each one's gain is independent of the others. */
  #severalInReturn(swap: Swap): Member[] | undefined {
    const { from, to, least, most } = swap;
    const chosen: Member[] = [];
    const workloads = new Set<ReplicaLocations | undefined>();
    let room = most;
    for (const placed of to.contents) {
      const { size } = placed;
      if (!fitsIn(size, room) || !isUncapped(placed) || !this.#draft.mayMove(placed, to, from)) continue;
      for (const pod of placed.pods) {
        if (!fitsIn(size, room)) break;
        const replicas = this.#distribution.replicasOf(pod);
        if ((replicas && workloads.has(replicas)) || this.#gainInReturn(pod, swap) < 0) continue;
        workloads.add(replicas);
        chosen.push({ placed, pod });
        room = plus(room, size, -1);
        if (fitsIn(least, plus(most, room, -1))) return chosen;
      }
    }
    return undefined;
  }

  /** Two replicas of one workload are never swapped for each other. */
  #gainInReturn(pod: Pod, { replicas, from, to }: Swap): number {
    const its = this.#distribution.replicasOf(pod);
    return its === replicas ? -Infinity : (its?.gainOfMove(to, from) ?? 0);
  }

  #move({ pod }: Member, from: NewNode, to: NewNode): void {
    this.#distribution.replicasOf(pod)?.move(from, to);
    this.#draft.movePod(pod, from, to);
  }
}

/** `mayMove` checks a pod against the caps of a node's pods, but not against those of the pods that move with it. */
function isUncapped({ shape }: PlacedPods): boolean {
  const { countedBy, caps } = capsOf(shape);
  return countedBy.length + caps.length === 0;
}
