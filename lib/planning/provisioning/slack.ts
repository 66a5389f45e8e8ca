import type { SettingsSpec } from '../../model/api/settings.ts';
import { keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { Plan } from '../../model/plan.ts';
import { hasHardSpread } from '../../model/pods.ts';
import { podRequests } from '../../model/requests.ts';
import { formatResources, parseResources, sumResources } from '../../model/values/resources.ts';

/** The share of a spread pod's CPU and memory that is kept free beside it. */
const SLACK = 0.06;
/** Fewer have too few ways to get in each other's way. */
const FEWEST_PODS = 20;
/** A plan that grows by more than this has had to move up a size, which slack is not worth. */
const MOST_GROWTH = 1.08;

/**
 * Plans for `pods`, and leaves room to spare where nominations will not hold. kube-scheduler counts a node's other
 * nominees against a spread, so replicas land in their zones but not on their own seats, and fit together less well.
 */
export function planWithSlack(
  pods: readonly Pod[],
  steering: SettingsSpec['steering'],
  planFor: (pods: readonly Pod[]) => Plan,
): Plan {
  const tight = planFor(pods);
  if (steering !== 'Nominate') return tight;
  const onNewNodes = new Set(tight.nodes.flatMap((node) => node.pods));
  const spread = new Set(pods.filter((pod) => hasHardSpread(pod) && onNewNodes.has(keyOf(pod))));
  // The pods of a single spread can take each other's seats, and lose nothing by it.
  const spreads = new Set([...spread].map(({ spec }) => JSON.stringify(spec.topologySpreadConstraints)));
  if (spread.size < FEWEST_PODS || spreads.size < 2) return tight;

  const roomy = planFor(pods.map((pod) => (spread.has(pod) ? padded(pod) : pod)));
  const leftOut = new Set(tight.unschedulable.map(({ pod }) => pod));
  const isAsGood =
    roomy.unschedulable.every(({ pod }) => leftOut.has(pod)) && roomy.costPerHour <= tight.costPerHour * MOST_GROWTH;
  return isAsGood ? roomy : tight;
}

function padded(pod: Pod): Pod {
  const { cpu = 0, memory = 0 } = podRequests(pod);
  const slack = { cpu: Math.round(cpu * SLACK), memory: Math.round(memory * SLACK) };
  const overhead = formatResources(sumResources([parseResources(pod.spec.overhead), slack]));
  return { ...pod, spec: { ...pod.spec, overhead } };
}
