import { DEFAULT_SETTINGS, type SettingsSpec } from '../../model/api/settings.ts';
import type { Catalog } from '../../model/catalog/catalog.ts';
import { keyOf } from '../../model/objects/meta.ts';
import { formatMissingHeadroom, type Plan } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { sumBy } from '../../model/values/collections.ts';
import { PodShapes } from '../../scheduling/shapes.ts';
import type { TopologyOptions } from '../../scheduling/topology.ts';
import { type StartingPoint, startingPoint } from '../cluster/expected-state.ts';
import { withRoomHeld } from '../cluster/moved-pods.ts';
import { clusterNodesOf } from '../cluster/nodes.ts';
import { sortPods } from '../cluster/pods.ts';
import { roundDollars } from '../cluster/pricer.ts';
import { parsePriorities } from '../expanders/priorities.ts';
import { explainer } from '../explain/reasons.ts';
import type { PlanningInput } from '../input.ts';
import type { Cause } from '../offerings/obstacles.ts';
import { OfferingIndex } from '../offerings/offering-index.ts';
import { bestAttempt } from '../placement/attempts.ts';
import { PlanDraft } from '../placement/draft.ts';
import { ExistingNodes } from '../placement/existing-nodes.ts';
import { holdsOf } from '../placement/holds.ts';
import { watchedBy } from '../placement/needs.ts';
import { plannedNodes } from '../placement/planned-nodes.ts';
import { podGroupsOf } from '../placement/pod-groups.ts';
import { keepRoom } from '../placement/spare-room.ts';
import { asKarpenterSeesIt, leftToKarpenter } from './coexistence.ts';
import { headroomHolds, headroomPods, missingHeadroomOf } from './headroom.ts';
import { planWithSlack } from './slack.ts';
import { warningsOf } from './warnings.ts';

/** Says which nodes to buy for a cluster's waiting pods, and why any pod gets none. The same input gives the same plan. */
export function plan(snapshot: Snapshot, catalog: Catalog, settings: SettingsSpec): Plan {
  return planTight(snapshot, catalog, settings);
}

export function planProvisioning({ snapshot, catalog, settings, nodes }: PlanningInput): Plan {
  return planWithSlack(withRoomHeld(snapshot.pods, nodes), settings.steering, (pods) =>
    planTight({ ...snapshot, pods }, catalog, settings),
  );
}

function planTight(snapshot: Snapshot, catalog: Catalog, settings: SettingsSpec): Plan {
  const fleet = clusterNodesOf(snapshot, catalog, settings);
  const pods = sortPods(snapshot, fleet);
  const standIns = headroomPods(snapshot.provisioners, snapshot.now);
  const shapes = new PodShapes(snapshot, standIns);
  const parsed = snapshot.priorities === undefined ? undefined : parsePriorities(snapshot.priorities);
  const priorities = parsed?.kind === 'good' ? parsed.priorities : undefined;

  // No spread is measured before the first pod is placed, and by then the market is there.
  const topology: TopologyOptions = {
    emptiestHostIsZero: true,
    launchableDomains: (scope) => market.launchableDomains(scope),
  };
  const start = (): StartingPoint => startingPoint({ fleet, pods, shapes, csiNodes: snapshot.csiNodes }, topology);
  const unused = [start()];
  const waiting = pods.waiting.concat(unused[0]?.unseated ?? []);
  const holdOf = holdsOf(snapshot, waiting.length > 0 ? karpentersPods(snapshot, catalog, settings) : new Map());
  const cohorts = podGroupsOf(waiting, { shapes, softTaintsExist: hasSoftTaints(snapshot), holdOf });
  const headroom = podGroupsOf(standIns, {
    shapes,
    softTaintsExist: false,
    holdOf: headroomHolds(snapshot.provisioners, fleet, pods.settled),
  });
  const variants = [...cohorts, ...headroom].flatMap((cohort) => cohort.variants.map(({ shape }) => shape));
  const market: OfferingIndex = new OfferingIndex({
    snapshot,
    catalog,
    settings,
    nodes: fleet,
    priorities,
    daemons: shapes.daemons,
    shapes: variants,
  });

  const { draft, unplaced } = bestAttempt(cohorts, (demands) => {
    const { cluster, seats } = unused.pop() ?? start();
    const watched = watchedBy(demands.flatMap((demand) => demand.shapes));
    return new PlanDraft(market, cluster.topology, new ExistingNodes(cluster, seats), watched);
  });

  const unkept = keepRoom(draft, headroom);

  const reasonsFor = explainer(draft, snapshot, catalog);
  const missingHeadroom = unkept.flatMap((demand) => missingHeadroomOf(demand, reasonsFor(demand.group)));
  const nodes = plannedNodes(draft);
  return {
    nodes,
    existing: draft.existing.placements(fleet),
    unschedulable: [
      ...unplaced.flatMap(({ group: cohort, unplaced: left }) => {
        const reasons = reasonsFor(cohort);
        return left.map((pod) => ({ pod: keyOf(pod), reasons }));
      }),
      ...pods.excluded.map(({ pod, cause }) => ({ pod: keyOf(pod), reasons: [{ provisioner: '', ...cause }] })),
    ],
    missingHeadroom,
    warnings: [...warningsOf(draft, catalog, settings, parsed), ...missingHeadroom.map(formatMissingHeadroom)],
    costPerHour: roundDollars(sumBy(nodes, ({ pricePerHour }) => pricePerHour)),
    relaxations: [...draft.relaxed].map(([preference, held]) => ({ preference, pods: held.flat().map(keyOf) })),
    unmatchedGroups: market.unmatchedNodeGroups(),
  };
}

function hasSoftTaints({ provisioners, nodes }: Snapshot): boolean {
  return [...provisioners, ...nodes].some(({ spec }) =>
    spec.taints?.some(({ effect }) => effect === 'PreferNoSchedule'),
  );
}

function karpentersPods(snapshot: Snapshot, catalog: Catalog, { coexistence }: SettingsSpec): Map<string, Cause> {
  if (!coexistence || !snapshot.karpenterPools?.length) return new Map();
  return leftToKarpenter(plan(asKarpenterSeesIt(snapshot), catalog, DEFAULT_SETTINGS));
}
