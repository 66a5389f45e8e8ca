import type { ClusterInfo } from '../../../controllers/ports/cloud.ts';
import type { NodeTemplateSpec } from '../../../model/api/node-template.ts';
import type { Labels } from '../../../model/objects/meta.ts';
import type { Taint } from '../../../model/objects/node.ts';
import type { ResourceList } from '../../../model/values/resources.ts';

/** All that a machine must be told in order to join. */
export interface Bootstrap {
  cluster: ClusterInfo;
  spec: NodeTemplateSpec;
  labels: Labels;
  taints: readonly Taint[];
}

/** The kubelet reads reservations as strings, and refuses a bare number. */
export function asStrings(list: ResourceList | undefined): Labels | undefined {
  return list && Object.fromEntries(Object.entries(list).map(([name, quantity]) => [name, String(quantity)]));
}
