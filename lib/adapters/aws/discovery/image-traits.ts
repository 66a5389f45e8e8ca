import type { Image } from '@aws-sdk/client-ec2';
import type { ClusterInfo } from '../../../controllers/ports/cloud.ts';
import type { AmiFamily, ResolvedTemplate } from '../../../model/api/node-template.ts';
import { instanceLabel } from '../../../model/catalog/hardware.ts';
import { LABEL } from '../../../model/values/names.ts';

export type ImageRequirements = ResolvedTemplate['amis'][number]['requirements'];

export const ARCHITECTURES = ['x86_64', 'arm64'] as const;
export type ImageArchitecture = (typeof ARCHITECTURES)[number];

export const DRIVERS = ['nvidia', 'neuron'] as const;
export type Driver = (typeof DRIVERS)[number];

const DEVICES: Record<Driver, { key: string; values: string[] }> = {
  nvidia: { key: instanceLabel('gpu-manufacturer'), values: ['nvidia'] },
  neuron: { key: instanceLabel('accelerator-manufacturer'), values: ['aws'] },
};

/** The instance types of an architecture that have the devices of `driver`, and none of those of `lacking`. */
export function requirementsOf(
  architecture: ImageArchitecture,
  driver?: Driver,
  lacking: readonly Driver[] = [],
): ImageRequirements {
  return [
    { key: LABEL.arch, operator: 'In', values: [architecture === 'x86_64' ? 'amd64' : 'arm64'] },
    ...(driver ? [{ ...DEVICES[driver], operator: 'In' as const }] : []),
    ...lacking.map((other) => ({ ...DEVICES[other], operator: 'NotIn' as const })),
  ];
}

/** Excludes the instance types on which the AMI family cannot run a node. They are old, and so often the cheapest. */
export function supportedTypes(family: AmiFamily, { ipFamily }: ClusterInfo): ImageRequirements {
  const without = (trait: string, value: string): ImageRequirements => [
    { key: instanceLabel(trait), operator: 'NotIn', values: [value] },
  ];
  return [
    // AL2023 is compiled for Graviton2 and later.
    ...(family === 'AL2023' ? without('family', 'a1') : []),
    // Pods get their IPv6 addresses from a prefix, which only Nitro can attach. Bare metal names no hypervisor.
    ...(ipFamily === 'ipv6' ? without('hypervisor', 'xen') : []),
  ];
}

/* EC2 does not say what is inside an image, so the functions below go by the names of the EKS-optimised ones. */

export function driverOf({ Name }: Image): Driver | undefined {
  return DRIVERS.find((driver) => Name?.includes(`-${driver}-`));
}

export function operatingSystemOf({
  Name,
  Platform,
}: Image): 'AL2023' | 'Bottlerocket' | 'AL2' | 'Windows' | undefined {
  if (Platform?.toLowerCase() === 'windows') return 'Windows';
  if (Name?.startsWith('amazon-eks-node-al2023-')) return 'AL2023';
  if (Name?.startsWith('bottlerocket-')) return 'Bottlerocket';
  return Name && /^amazon-eks-(gpu-|arm64-)?node-1\./.test(Name) ? 'AL2' : undefined;
}

/** Such as 34, for Kubernetes 1.34. */
export function kubeletMinorOf({ Name, Description }: Image): number | undefined {
  const match =
    /(?:k8s|eks|kubernetes)[-_:]? ?v?1\.(\d+)/i.exec([Name, Description].join(' ')) ??
    Name?.match(/amazon-eks-.*?-1\.(\d+)-/);
  return match ? Number(match[1]) : undefined;
}
