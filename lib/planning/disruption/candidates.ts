import { formatLocalTime } from '../../model/schedule.ts';
import { isAsleep } from '../../model/sleep.ts';
import { groupBy } from '../../model/values/collections.ts';
import { type ClusterNode, isDrainStalled } from '../cluster/nodes.ts';
import type { PlanningInput } from '../input.ts';
import type { Candidate, DisruptionMethod } from './methods/method.ts';
import { isNotReady } from './rules/budgets.ts';
import type { Blocker } from './rules/move.ts';
import type { Protections } from './rules/protections.ts';

export interface CandidateContext {
  input: PlanningInput;
  protections: Protections;
  /** If several find a node due, the first gives the reason. */
  methods: readonly DisruptionMethod[];
  /** Whether a node with no NodeClaim can be a candidate. */
  preview: boolean;
}

/** Splits the nodes into candidates and, by name, the others with why they are none. */
export function findCandidates({ input, protections, methods, preview }: CandidateContext): {
  candidates: Candidate[];
  others: Map<string, Blocker>;
} {
  const candidates: Candidate[] = [];
  const others = new Map<string, Blocker>();
  for (const [name, nodes] of groupBy(input.nodes, ({ provisioner }) => provisioner)) {
    const owner = input.snapshot.provisioners.find(({ metadata }) => metadata.name === name);
    if (!owner) {
      const message = name ? `Its provisioner ${name} does not exist.` : 'It belongs to no provisioner.';
      for (const node of nodes) others.set(node.name, { code: 'NotManaged', message });
      continue;
    }
    const detectors = methods.map(({ reason, detector }) => ({ reason, detect: detector?.(owner, input) }));
    const dueOf = (node: ClusterNode): Candidate['due'] => {
      for (const { reason, detect } of detectors) {
        const message = detect?.(node);
        if (message) return { reason, message };
      }
      return undefined;
    };
    const asleep = isAsleep(owner, input.snapshot.now);
    for (const node of nodes) {
      const blocker = whyNoCandidate(node, { preview, asleep });
      if (blocker) others.set(node.name, blocker);
      else candidates.push({ ...node, owner, workloadPods: protections.workloadPodsOn(node), due: dueOf(node) });
    }
  }
  return { candidates, others };
}

/** What keeps a node from any voluntary move for the time being. */
export function temporaryBlocker(candidate: Candidate, input: PlanningInput): Blocker | undefined {
  const { now } = input.snapshot;
  if (isNotReady(candidate)) {
    const { repairAfter } = candidate.owner.spec.disruption;
    const next = repairAfter === 'Never' ? 'and repairAfter is Never' : `and is replaced after ${repairAfter} of that`;
    return { code: 'NotReady', message: `It is NotReady, ${next}.` };
  }
  const { replaces, calledOff } = candidate.claim?.status ?? {};
  if (replaces && !(candidate.workloadPods.length === 0 && hasStalled(replaces.move, input))) {
    return { code: 'AwaitingPods', message: 'It was bought for a move that is still under way.' };
  }
  const until = calledOff && Date.parse(calledOff.until);
  if (!until || until <= now) return undefined;
  const message = `Its last move was called off, so it is left alone until ${formatLocalTime(until)}: ${calledOff.cause}`;
  return { code: 'CalledOff', message, until };
}

/** Whether all that is left of a move is stalled drains. */
function hasStalled(move: string, { nodes, snapshot }: PlanningInput): boolean {
  const left = nodes.filter(({ claim }) => claim?.status.move?.id === move);
  return left.length > 0 && left.every((node) => isDrainStalled(node, snapshot.now));
}

function whyNoCandidate(
  { state, claim }: ClusterNode,
  { preview, asleep }: { preview: boolean; asleep: boolean },
): Blocker | undefined {
  if (state === 'Leaving') {
    const { move, removalReason = move?.reason } = claim?.status ?? {};
    return { code: 'Leaving', message: `It is leaving already${removalReason ? ` (${removalReason})` : ''}.` };
  }
  if (!claim && !preview) return { code: 'NotManaged', message: 'It has no NodeClaim.' };
  return state === 'InFlight' && !asleep ? { code: 'Starting', message: 'It has not opened yet.' } : undefined;
}
