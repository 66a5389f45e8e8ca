import { keyOf } from '../../model/objects/meta.ts';
import type { PlannedNode } from '../../model/plan.ts';
import { subtractResources, sumResources } from '../../model/values/resources.ts';
import { isHeadroom } from '../provisioning/headroom.ts';
import type { Draft } from './draft.ts';
import { launchPlanner } from './launch-options.ts';
import type { Load, NewNode } from './new-node.ts';

/** A draft's new nodes as a plan shows them: by provisioner, the dearest first. */
export function plannedNodes(draft: Draft): PlannedNode[] {
  const launchOf = launchPlanner(draft);
  const nodes = [...draft.nodes].sort((a, b) => b.group.index - a.group.index);
  return draft.market.pools.flatMap((pool) =>
    nodes
      .filter(({ group }) => group.pool === pool)
      .map((node, index): PlannedNode => {
        const { machine, site, price } = node.group;
        const { options, labels } = launchOf(node);
        return {
          name: `${pool.name}-${index + 1}`,
          provisioner: pool.name,
          instanceType: machine.type.name,
          zone: site.zone,
          capacityType: site.capacityType,
          pricePerHour: price,
          pods: podsOf(node),
          options,
          labels,
          ...requestsOf(node, draft.market.dimensions.resources),
        };
      }),
  );
}

function holdsRoom({ pods }: Load): boolean {
  return pods[0] !== undefined && isHeadroom(pods[0]);
}

function podsOf({ contents }: NewNode): string[] {
  return contents.flatMap((load) => (holdsRoom(load) ? [] : load.pods.map(keyOf)));
}

function requestsOf(
  { group, used, contents }: NewNode,
  resources: readonly string[],
): Pick<PlannedNode, 'requests' | 'headroom'> {
  const requests = Object.assign({}, group.daemons.requests) as Record<string, number>;
  resources.forEach((name, i) => {
    if (used[i]) requests[name] = (requests[name] ?? 0) + used[i];
  });
  const kept = contents.filter(holdsRoom);
  if (kept.length === 0) return { requests };
  const headroom = sumResources(kept.flatMap(({ shape, pods }) => pods.map(() => shape.requests)));
  return { requests: subtractResources(requests, headroom), headroom };
}
