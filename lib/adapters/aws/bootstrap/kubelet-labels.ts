import { instanceLabel } from '../../../model/catalog/hardware.ts';
import type { Labels } from '../../../model/objects/meta.ts';
import { LABEL } from '../../../model/values/names.ts';

const KUBERNETES_DOMAIN = /^([^/]*\.)?(kubernetes|k8s)\.io\//;
const OPEN_TO_KUBELETS = /^([^/]*\.)?(node|kubelet)\.kubernetes\.io\//;

/**
 * The labels that the kubelet registers its node with. The rest are added when the node is linked to its claim: the
 * kubelet refuses to start with most labels in Kubernetes' own domains, and labels that depend on the instance type or
 * zone would need a launch template for each.
 */
export function kubeletLabels(labels: Labels): Labels {
  const kept = Object.entries(labels).filter(([key]) => !isReserved(key) && !dependsOnTypeOrZone(key));
  return Object.fromEntries(kept.sort(([a], [b]) => (a < b ? -1 : 1)));
}

function isReserved(key: string): boolean {
  return KUBERNETES_DOMAIN.test(key) && !OPEN_TO_KUBELETS.test(key);
}

function dependsOnTypeOrZone(key: string): boolean {
  const isZonal = key === LABEL.zoneId || /^topology\.[^/]+\/zone$/.test(key);
  return isZonal || key === LABEL.instanceType || key.startsWith(instanceLabel(''));
}
