import { dump } from 'js-yaml';
import type { InstanceType } from '../../lib/model/catalog/catalog.ts';
import type { InstanceInfo } from '../../sandbox/kubelet/node-profile.ts';
import { nextName } from './builders.ts';

export const ADDRESS = { name: 'demo', endpoint: 'https://127.0.0.1:1', certificateAuthority: 'Q0E=' };

export const M5_LARGE: InstanceType = {
  name: 'm5.large',
  cpu: 2,
  memoryMiB: 8192,
  arch: 'amd64',
  networkInterfaces: 3,
  ipv4PerInterface: 10,
  accelerators: {},
  labels: {},
  zones: ['us-east-1a'],
  onDemandPrice: 0.096,
};

/** A NodeConfig that joins `ADDRESS`. */
export function nodeConfig({ cluster = {}, ...spec }: Record<string, object> = {}) {
  const { name, endpoint: apiServerEndpoint, certificateAuthority } = ADDRESS;
  return dump({
    apiVersion: 'node.eks.aws/v1alpha1',
    kind: 'NodeConfig',
    spec: { cluster: { name, apiServerEndpoint, certificateAuthority, cidr: '10.100.0.0/16', ...cluster }, ...spec },
  });
}

export function machine(overrides: Partial<InstanceInfo> = {}): InstanceInfo {
  return {
    id: nextName('i'),
    type: M5_LARGE,
    zone: 'us-east-1a',
    zoneId: 'use1-az1',
    privateDnsName: `${nextName('ip')}.ec2.internal`,
    image: { family: 'AL2023' },
    userData: nodeConfig(),
    volumes: [],
    ...overrides,
  };
}
