import type { Path } from './values.ts';

/** Fields, with all that is under them, that do not affect a plan. */
const UNUSED_BY_PLANNING = new Set([
  ...['annotations', 'uid', 'creationTimestamp', 'containerPort', 'terminationGracePeriodSeconds'],
  ...['role', 'instanceProfile', 'userData', 'tags', 'metadataOptions', 'detailedMonitoring', 'clusterDNS'],
  ...['subnetSelectorTerms', 'securityGroupSelectorTerms', 'amiSelectorTerms', 'associatePublicIPAddress'],
  ...['deviceName', 'kmsKeyID', 'snapshotID', 'iops', 'throughput', 'encrypted', 'volumeType'],
  ...['labels', 'disruption', 'expireAfter', 'terminationGracePeriod'],
]);

/** Whether a value waits for `envsubst`, Flux or Terraform to fill in a `${NAME}`. */
export function isPlaceholder(value: unknown): boolean {
  return typeof value === 'string' && /\$\{[^}]{1,200}\}|^\$[A-Z_]\w*$/.test(value);
}

/** Whether a value that breaks its field's rules may stay, because planning does not read it. */
export function isAllowedPlaceholder(path: Path, value: unknown): boolean {
  return isPlaceholder(value) && path.some((step) => UNUSED_BY_PLANNING.has(String(step)));
}
