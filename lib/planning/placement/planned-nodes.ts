import { keyOf } from '../../model/objects/meta.ts';
import type { PlannedNode } from '../../model/plan.ts';
import { groupBy } from '../../model/values/collections.ts';
import { subtractResources } from '../../model/values/resources.ts';
import type { PlanDraft } from './draft.ts';
import { launchPlanner } from './launch-options.ts';
import type { NewNode } from './new-node.ts';
import { totalRequests } from './spare-room.ts';

/** A draft's new nodes as a plan shows them: by provisioner, the dearest first. */
export function plannedNodes(draft: PlanDraft, zoneMatters: ReadonlySet<NewNode>): PlannedNode[] {
  const launchOf = launchPlanner(draft);
  const nodes = [...draft.nodes].sort((a, b) => b.offering.index - a.offering.index);
  return draft.index.provisioners.flatMap((provisioner) =>
    nodes
      .filter(({ offering }) => offering.provisioner === provisioner)
      .map((node, index): PlannedNode => {
        const { type, zone, capacityType, pricePerHour } = node.offering;
        const { options, labels } = launchOf(node, zoneMatters.has(node));
        return {
          name: `${provisioner.name}-${index + 1}`,
          provisioner: provisioner.name,
          instanceType: type.name,
          zone,
          ...(zoneMatters.has(node) && { prefersZone: true }),
          capacityType,
          pricePerHour,
          pods: node.contents.flatMap(({ pods }) => pods.map(keyOf)),
          options,
          labels,
          ...requestsOf(node, draft.index.dimensions.resources),
        };
      }),
  );
}

function requestsOf(
  { offering, used, spareRoom }: NewNode,
  resources: readonly string[],
): Pick<PlannedNode, 'requests' | 'headroom' | 'slack'> {
  const requests = Object.assign({}, offering.daemons.requests) as Record<string, number>;
  resources.forEach((name, i) => {
    if (used[i]) requests[name] = (requests[name] ?? 0) + used[i];
  });
  if (spareRoom.length === 0) return { requests };
  const byKind = groupBy(spareRoom, ({ kind }) => kind);
  const [headroom, slack] = [byKind.get('Headroom'), byKind.get('Slack')];
  return {
    requests: subtractResources(requests, totalRequests(spareRoom)),
    ...(headroom && { headroom: totalRequests(headroom) }),
    ...(slack && { slack: totalRequests(slack) }),
  };
}
