import { keyOf } from '../../model/objects/meta.ts';
import type { PlannedNode } from '../../model/plan.ts';
import { subtractResources, sumResources } from '../../model/values/resources.ts';
import { isHeadroom } from '../provisioning/headroom.ts';
import type { PlanDraft } from './draft.ts';
import { launchPlanner } from './launch-options.ts';
import type { NewNode, PlacedPods } from './new-node.ts';

/** A draft's new nodes as a plan shows them: by provisioner, the dearest first. */
export function plannedNodes(draft: PlanDraft): PlannedNode[] {
  const launchOf = launchPlanner(draft);
  const nodes = [...draft.nodes].sort((a, b) => b.offering.index - a.offering.index);
  return draft.index.provisioners.flatMap((provisioner) =>
    nodes
      .filter(({ offering }) => offering.provisioner === provisioner)
      .map((node, index): PlannedNode => {
        const { sized, placement, pricePerHour: price } = node.offering;
        const { options, labels } = launchOf(node);
        return {
          name: `${provisioner.name}-${index + 1}`,
          provisioner: provisioner.name,
          instanceType: sized.type.name,
          zone: placement.zone,
          capacityType: placement.capacityType,
          pricePerHour: price,
          pods: podsOf(node),
          options,
          labels,
          ...requestsOf(node, draft.index.dimensions.resources),
        };
      }),
  );
}

function holdsRoom({ pods }: PlacedPods): boolean {
  return pods[0] !== undefined && isHeadroom(pods[0]);
}

function podsOf({ contents }: NewNode): string[] {
  return contents.flatMap((load) => (holdsRoom(load) ? [] : load.pods.map(keyOf)));
}

function requestsOf(
  { offering, used, contents }: NewNode,
  resources: readonly string[],
): Pick<PlannedNode, 'requests' | 'headroom'> {
  const requests = Object.assign({}, offering.daemons.requests) as Record<string, number>;
  resources.forEach((name, i) => {
    if (used[i]) requests[name] = (requests[name] ?? 0) + used[i];
  });
  const kept = contents.filter(holdsRoom);
  if (kept.length === 0) return { requests };
  const headroom = sumResources(kept.flatMap(({ shape, pods }) => pods.map(() => shape.requests)));
  return { requests: subtractResources(requests, headroom), headroom };
}
