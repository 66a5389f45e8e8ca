import type { ClusterInfo } from '../../controllers/ports/cloud.ts';
import type { Address } from '../../controllers/ports/operator.ts';
import type { Heartbeat } from '../../controllers/shared/heartbeat.ts';

/* Names recur across accounts and regions. These rules tie a kubeconfig to one EKS cluster. */

const ENTRY_FORMS = [
  /^arn:[\w-]+:eks:(?<region>[\w-]+):(?<account>\d+):cluster\/(?<name>[\w-]+)$/,
  /^(?<name>[\w-]+)\.(?<region>[\w-]+)\.eksctl\.io$/,
];
const ENDPOINT = /\.(?<region>[a-z]+(-[a-z]+)+-\d+)\.(eks\.amazonaws\.com|api\.aws)/;

/** What the AWS CLI or eksctl wrote into a kubeconfig. */
export function eksNamedBy(address: Address | undefined): { name?: string; region?: string; account?: string } {
  if (!address) return {};
  const entry = ENTRY_FORMS.map((form) => form.exec(address.clusterEntry)?.groups).find(Boolean);
  return { ...ENDPOINT.exec(address.server)?.groups, ...entry };
}

export function clusterNameOf(given: string | undefined, address?: Address, heartbeat?: Heartbeat): string | undefined {
  return given ?? heartbeat?.cluster.name ?? eksNamedBy(address).name;
}

/** Whether an API server is that EKS cluster's: by its address or, behind a proxy, by what the sweep wrote into it. */
export function isSameCluster(eks: ClusterInfo, address?: Address, heartbeat?: Heartbeat): boolean {
  if (address?.server.toLowerCase() === eks.endpoint.toLowerCase()) return true;
  return heartbeat?.cluster.name === eks.name && Date.parse(heartbeat.cluster.createdAt) === Date.parse(eks.createdAt);
}
