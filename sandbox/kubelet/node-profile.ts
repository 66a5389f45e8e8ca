import { type NodeSize, nodeSize } from '../../lib/model/allocatable.ts';
import type { NodeTemplateSpec } from '../../lib/model/api/node-template.ts';
import type { InstanceType } from '../../lib/model/catalog/catalog.ts';
import type { Labels } from '../../lib/model/objects/meta.ts';
import { providerIdOf, type Taint } from '../../lib/model/objects/node.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { MIB } from '../../lib/model/values/quantity.ts';
import type { KubeletBootstrap } from './bootstrap.ts';
import { BETA_LABELS } from './user-data.ts';

/** What a kubelet knows of the instance under it. */
export interface InstanceInfo {
  id: string;
  type: InstanceType;
  zone: string;
  zoneId: string;
  privateDnsName: string;
  image: { family?: string };
  userData: string;
  volumes: readonly { DeviceName?: string; Ebs?: { VolumeSize?: number } }[];
}

/** What a kubelet registers. */
export interface NodeProfile extends NodeSize {
  name: string;
  providerID: string;
  labels: Labels;
  taints: Taint[];
  /** The resources that appear only once their device plugin runs. */
  devices: string[];
}

/** `memoryShare` is the real memory over Dovetail's estimate. */
export function profileOf(
  instance: InstanceInfo,
  bootstrap: KubeletBootstrap,
  region: string,
  memoryShare = 1,
): NodeProfile {
  const name = bootstrap.isNamedByInstanceId ? instance.id : instance.privateDnsName;
  const standard = {
    [LABEL.hostname]: name,
    [LABEL.os]: 'linux',
    [LABEL.arch]: instance.type.arch,
    [LABEL.instanceType]: instance.type.name,
    [LABEL.region]: region,
    [LABEL.zone]: instance.zone,
    [LABEL.zoneId]: instance.zoneId,
    'topology.ebs.csi.aws.com/zone': instance.zone,
  };
  const beta = Object.fromEntries(Object.entries(BETA_LABELS).map(([key, repeated]) => [key, standard[repeated]]));
  return {
    name,
    providerID: providerIdOf(instance),
    labels: { ...standard, ...beta, ...bootstrap.labels },
    taints: bootstrap.taints,
    devices: Object.keys(instance.type.accelerators),
    ...sizeOf(instance, bootstrap, memoryShare),
  };
}

function sizeOf({ type, volumes }: InstanceInfo, bootstrap: KubeletBootstrap, memoryShare: number): NodeSize {
  const template: NodeTemplateSpec = {
    subnetSelectorTerms: [],
    securityGroupSelectorTerms: [],
    amiSelectorTerms: [],
    amiFamily: bootstrap.family,
    kubelet: bootstrap.sizing,
    instanceStorePolicy: bootstrap.usesLocalDisks ? 'RAID0' : undefined,
    blockDeviceMappings: volumes.map(({ DeviceName = '', Ebs }) => ({
      deviceName: DeviceName,
      ebs: { volumeSize: Ebs?.VolumeSize === undefined ? undefined : `${Ebs.VolumeSize}Gi` },
    })),
  };
  const estimatedMiB = (nodeSize(type, template).capacity.memory ?? 0) / MIB;
  return nodeSize(type, template, Math.floor(estimatedMiB * memoryShare) * MIB);
}
