import type { SettingsSpec } from '../../model/api/settings.ts';
import { groupBy, sumBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { labelSelection } from '../../scheduling/node-rules.ts';
import type { PodShape, PodShapes } from '../../scheduling/shapes.ts';
import type { TopologyRule } from '../../scheduling/topology-rules.ts';
import type { SpareRoom } from './spare-room.ts';

/*
 * Steering nominates each pod to its planned node, but kube-scheduler counts the other pods nominated to a node against
 * a topology spread. So pods with a hard spread end up in their planned zones, yet not on their planned nodes, and fit
 * together less well than planned. Slack is the room that makes up for that. A plan buys it, and consolidation keeps it.
 */

/** The slack, as a share of the CPU and memory that the spread pods request. */
const SLACK_SHARE = 0.06;
/** With fewer spread pods than this, the scheduler's arrangement is seldom worse than the planned one. */
const FEWEST_PODS = 20;
/** The most that a plan spends on slack, as a share of its other nodes' cost. It matters where nodes are few. */
export const MOST_SLACK_COST = 0.08;

/** Pods of one shape on one node. */
export interface PodsInZone {
  shape: PodShape;
  count: number;
  zone: string | undefined;
}

/** The slack that these pods need, in units no larger than their average pod, on nodes that they could use. */
export function slackFor(pods: readonly PodsInZone[], shapes: PodShapes, { steering }: SettingsSpec): SpareRoom[] {
  if (steering !== 'Nominate') return [];
  const spread = mayBeDisplaced(pods);
  const constraints = new Set([...new Set(spread.map(({ shape }) => shape))].map(spreadKeyOf));
  // The replicas of a single spread can swap nodes without any loss.
  if (constraints.size < 2 || sumBy(spread, ({ count }) => count) < FEWEST_PODS) return [];

  const alike = groupBy(spread, (each) => `${each.shape.nodeRules.id} ${requiredZoneOf(each)}`);
  return [...alike.values()].map((members) => {
    const count = Math.ceil(SLACK_SHARE * sumBy(members, (member) => member.count));
    const perUnit = (resource: string): number =>
      Math.floor((SLACK_SHARE * sumBy(members, (each) => each.count * (each.shape.requests[resource] ?? 0))) / count);
    const { selections, tolerations } = members[0].shape.nodeRules;
    const zone = requiredZoneOf(members[0]);
    const rules = {
      selections: zone ? [...selections, labelSelection({ [LABEL.zone]: zone })] : selections,
      tolerations,
    };
    return { kind: 'Slack', shape: shapes.ofRoom({ cpu: perUnit('cpu'), memory: perUnit('memory') }, rules), count };
  });
}

/**
 * The pods that kube-scheduler may refuse on their planned nodes. It cannot do so where their domain is planned to hold
 * no more than `maxSkew` of the spread's pods, and a plan never puts more than that on one host.
 */
function mayBeDisplaced(pods: readonly PodsInZone[]): PodsInZone[] {
  const counts = new Map<string, number>();
  for (const { shape, count, zone } of pods) {
    for (const { id, key } of shape.countedBy) {
      if (key === LABEL.zone) counts.set(`${id} ${zone}`, (counts.get(`${id} ${zone}`) ?? 0) + count);
    }
  }
  return pods.filter(({ shape, zone }) =>
    shape.topologyRules.some((rule) => {
      const { id, key } = rule.counter;
      if (rule.kind !== 'spread' || key === LABEL.hostname) return false;
      return key !== LABEL.zone || (counts.get(`${id} ${zone}`) ?? 0) > rule.maxSkew;
    }),
  );
}

function isSpreadRule({ kind }: TopologyRule): boolean {
  return kind === 'spread';
}

function spreadKeyOf({ topologyRules }: PodShape): string {
  return topologyRules
    .filter(isSpreadRule)
    .map(({ counter }) => counter.id)
    .join();
}

/** Pods that are spread over zones can use room only in their own zone. */
function requiredZoneOf({ shape, zone }: PodsInZone): string | undefined {
  return shape.topologyRules.some((rule) => isSpreadRule(rule) && rule.counter.key !== LABEL.hostname)
    ? zone
    : undefined;
}
