import { keyOf } from '../model/objects/meta.ts';
import type { Pod } from '../model/objects/pod.ts';
import type { Cause, MissingHeadroom, Plan, PlannedNode, Reason, UnschedulablePod } from '../model/plan.ts';
import { groupBy, sumBy } from '../model/values/collections.ts';
import type { NodeState } from '../scheduling/node-state.ts';
import type { ShapeVariant } from '../scheduling/shapes.ts';
import { explainer } from './explain/reasons.ts';
import { bestAttempt } from './placement/attempts.ts';
import { keepSpareRoom } from './placement/buy-spare-room.ts';
import type { PlanDraft } from './placement/draft.ts';
import type { ExistingNodes } from './placement/existing-nodes.ts';
import { holdsOf } from './placement/holds.ts';
import type { NewNode } from './placement/new-node.ts';
import { plannedNodes } from './placement/planned-nodes.ts';
import { podGroupsOf } from './placement/pod-groups.ts';
import { MOST_SLACK_COST, slackFor } from './placement/slack.ts';
import type { SpareRoom } from './placement/spare-room.ts';
import { removeUnusableSlackNodes } from './placement/unusable-slack.ts';
import { keepReplicasApart, type ReplicaContext } from './replicas/keep-apart.ts';
import type { SolverState } from './solver-state.ts';

/** What needs a place. */
export interface SolveRequest {
  /** Pods that `cluster` does not hold. */
  pods: readonly Pod[];
  /** By pod's `NAMESPACE/NAME`: why no node is to be bought for it. */
  holds?: ReadonlyMap<string, Cause>;
  /** For pods that are moved: the preferences that they meet now. A node is bought rather than give one up. */
  metVariants?: ReadonlyMap<Pod, ShapeVariant>;
  /** It gets what the pods leave. */
  spareRoom: readonly SpareRoom[];
  /** Whether to add slack for the spread pods that get new nodes. A move instead passes the slack that it displaces. */
  addsSlack: boolean;
  /** Whether to spend `spreadPremium`. Without it, the new nodes are the cheapest, and are found sooner. */
  keepsReplicasApart: boolean;
  /** The nodes of the cluster that may be used. */
  hosts: readonly NodeState[];
}

export interface Solution {
  newNodes: PlannedNode[];
  /** The pods and the spare room that go on `hosts`. */
  placed: ExistingNodes['placed'];
  keptFree: ExistingNodes['keptFree'];
  unschedulable: UnschedulablePod[];
  missingHeadroom: MissingHeadroom[];
  /** How many units of slack found no place. */
  missingSlack: number;
  relaxations: Plan['relaxations'];
}

/**
 * Places pods on the nodes that there are, and chooses new nodes for the rest. Provisioning and
 * disruption both get their answers here, so they follow the same rules and prices. The state is left as it was.
 */
export function solve(state: SolverState, request: SolveRequest): Solution {
  const { snapshot, catalog } = state.input;
  const groups = podGroupsOf(request.pods, {
    ...state,
    holdOf: holdsOf(snapshot, request.holds),
    metVariants: request.metVariants,
  });
  const { draft, unplaced } = bestAttempt(groups, { ...state, hosts: request.hosts });

  const byKind = groupBy(request.spareRoom, ({ kind }) => kind);
  const missing = [
    ...keepSpareRoom(draft, byKind.get('Headroom') ?? []),
    ...keepSpareRoom(draft, byKind.get('Slack') ?? []),
  ];
  const reasonsFor = explainer(draft, snapshot, catalog);
  const unschedulable = unplaced.flatMap((pending) => {
    const reasons = reasonsFor(pending.group);
    return pending.unplaced.map((pod) => ({ pod: keyOf(pod), reasons }));
  });
  const missingHeadroom = missing.flatMap((room) => missingHeadroomOf(room, reasonsFor));
  // Slack comes after the explanations, so that the use of a limit which they quote is that of the pods.
  if (request.addsSlack) missing.push(...addSlack(draft, state), ...removeUnusableSlackNodes(draft));
  const zoneMatters = request.keepsReplicasApart
    ? keepReplicasApart(draft, replicaContextOf(state))
    : new Set<NewNode>();
  draft.withdraw();

  return {
    newNodes: plannedNodes(draft, zoneMatters),
    placed: draft.existing.placed,
    keptFree: draft.existing.keptFree,
    unschedulable,
    missingHeadroom,
    missingSlack: sumBy(missing, ({ kind, count }) => (kind === 'Slack' ? count : 0)),
    relaxations: [...draft.relaxed].map(([preference, pods]) => ({ preference, pods: pods.flat().map(keyOf) })),
  };
}

function replicaContextOf({ cluster, input, shapes, softTaintsExist }: SolverState): ReplicaContext {
  return {
    cluster,
    pricer: input.pricer,
    spreadPremium: input.settings.spreadPremium,
    hasPreferences: (shape) => shapes.variantsOf(shape, softTaintsExist).length > 1,
  };
}

function addSlack(draft: PlanDraft, { shapes, input }: SolverState): SpareRoom[] {
  const pods = [...draft.nodes].flatMap(({ contents, offering: { zone } }) =>
    contents.map(({ hardShape, pods }) => ({ shape: hardShape, count: pods.length, zone })),
  );
  const maxCost = MOST_SLACK_COST * sumBy(draft.nodes, ({ offering }) => offering.cost);
  return keepSpareRoom(draft, slackFor(pods, shapes, input.settings), maxCost);
}

/** Only its own provisioner can hold headroom, so the reasons of the others are left out. */
function missingHeadroomOf(room: SpareRoom, reasonsFor: (room: SpareRoom) => Reason[]): MissingHeadroom[] {
  if (room.kind !== 'Headroom') return [];
  const { provisioner, shape, count } = room;
  return reasonsFor(room)
    .filter((reason) => reason.provisioner === provisioner || !reason.provisioner)
    .map((reason) => ({ provisioner, requests: shape.requests, count, reason }));
}
