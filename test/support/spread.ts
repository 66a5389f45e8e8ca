import type { Node } from '../../lib/model/objects/node.ts';
import type { Pod, PodSpec } from '../../lib/model/objects/pod.ts';
import { LABEL } from '../../lib/model/values/names.ts';

export function spreadOverZones(app: string): Pick<PodSpec, 'topologySpreadConstraints'> {
  const labelSelector = { matchLabels: { app } };
  return {
    topologySpreadConstraints: [
      { topologyKey: LABEL.zone, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector },
    ],
  };
}

/** The fullest zone's share of the pods less the emptiest's, over the zones that have a node. */
export function skewOf(pods: readonly Pod[], nodes: readonly Node[]): number {
  const zones = new Map(nodes.map(({ metadata }) => [metadata.name, metadata.labels?.[LABEL.zone]]));
  const counts = [...new Set(zones.values())].map(
    (zone) => pods.filter(({ spec }) => spec.nodeName && zones.get(spec.nodeName) === zone).length,
  );
  return Math.max(...counts) - Math.min(...counts);
}
