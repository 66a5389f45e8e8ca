import { LABEL } from '../../lib/model/values/names.ts';
import { labelProblem } from '../kubernetes/validation.ts';
import { BootstrapError, type ClusterAddress, type KubeletBootstrap } from './bootstrap.ts';
import { readBottlerocketSettings } from './bottlerocket.ts';
import { readNodeConfig } from './nodeadm.ts';

const RESERVED_DOMAIN = /(^|\.)(kubernetes|k8s)\.io\//;
const OPEN_TO_KUBELETS = /(^|\.)(node|kubelet)\.kubernetes\.io\//;

/** The older names that a node still carries, each with the label that it repeats. */
export const BETA_LABELS = {
  'beta.kubernetes.io/arch': LABEL.arch,
  'beta.kubernetes.io/os': LABEL.os,
  'beta.kubernetes.io/instance-type': LABEL.instanceType,
  'failure-domain.beta.kubernetes.io/region': LABEL.region,
  'failure-domain.beta.kubernetes.io/zone': LABEL.zone,
} as const;

/** The only labels in Kubernetes' own domains that a kubelet may set by name. */
export const KUBELET_LABELS: readonly string[] = [LABEL.hostname, ...Object.entries(BETA_LABELS).flat()];

/** Reads user data as the image would, and throws if a real node could not join `cluster` with it. */
export function readUserData(
  userData: string,
  imageFamily: string | undefined,
  cluster: ClusterAddress,
): KubeletBootstrap {
  // Of a custom image nothing is known, so it is taken to suit its user data.
  const isToml = imageFamily === 'Bottlerocket' || (imageFamily !== 'AL2023' && /^\s*\[settings\b/m.test(userData));
  const bootstrap = isToml ? readBottlerocketSettings(userData) : readNodeConfig(userData);

  for (const field of ['name', 'endpoint', 'certificateAuthority'] as const) {
    if (bootstrap.cluster[field] !== cluster[field]) {
      throw new BootstrapError(`The cluster's ${field} in the user data is not that of cluster ${cluster.name}`);
    }
  }
  const forbidden = Object.keys(bootstrap.labels).filter(
    (key) => RESERVED_DOMAIN.test(key) && !OPEN_TO_KUBELETS.test(key) && !KUBELET_LABELS.includes(key),
  );
  if (forbidden.length > 0) throw new BootstrapError(`A kubelet may not set ${forbidden.join(', ')}`);
  const problem = labelProblem(bootstrap.labels);
  if (problem) throw new BootstrapError(`The kubelet does not start, since ${problem}`);
  return bootstrap;
}
