import type { LaunchTemplateBlockDeviceMappingRequest, RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import type { LaunchIntent } from '../../../controllers/ports/cloud.ts';
import { type AmiFamily, amiFamilyOf, type BlockDevice } from '../../../model/api/node-template.ts';
import { GIB, parseQuantity } from '../../../model/values/quantity.ts';
import { sharedTags, tagList } from '../api/tags.ts';
import { renderUserData } from '../bootstrap/user-data.ts';

const DEFAULT_DISKS: Record<AmiFamily, Record<string, string>> = {
  AL2023: { '/dev/xvda': '20Gi' },
  Bottlerocket: { '/dev/xvda': '4Gi', '/dev/xvdb': '20Gi' },
  Custom: {},
};

/** The content of a launch template. It does not depend on the claim, the instance type or the zone. */
export function templateData(intent: LaunchIntent, ImageId: string): RequestLaunchTemplateData {
  const { cluster, node, taints, resolved } = intent;
  const { spec } = intent.template;
  const { metadataOptions: metadata = {} } = spec;
  const userData = renderUserData({ cluster, spec, labels: node.labels, taints });
  const disks = disksOf(amiFamilyOf(spec), spec.blockDeviceMappings ?? []);
  return {
    ImageId,
    IamInstanceProfile: { [resolved.instanceProfile.startsWith('arn:') ? 'Arn' : 'Name']: resolved.instanceProfile },
    UserData: userData ? Buffer.from(userData).toString('base64') : undefined,
    BlockDeviceMappings: disks.length > 0 ? disks.map(blockDeviceMapping) : undefined,
    ...networking(intent),
    MetadataOptions: {
      HttpEndpoint: metadata.httpEndpoint ?? 'enabled',
      HttpProtocolIpv6: metadata.httpProtocolIPv6 ?? (cluster.ipFamily === 'ipv6' ? 'enabled' : 'disabled'),
      HttpPutResponseHopLimit: metadata.httpPutResponseHopLimit ?? 1,
      HttpTokens: metadata.httpTokens ?? 'required',
      // An account can turn this on by default, and EC2 then refuses every tag key with a slash, as ours have.
      InstanceMetadataTags: 'disabled',
    },
    Monitoring: { Enabled: spec.detailedMonitoring ?? false },
    // CreateFleet cannot tag spot requests, and an on-demand launch fails if its template tries to.
    TagSpecifications:
      node.capacityType === 'spot'
        ? [{ ResourceType: 'spot-instances-request', Tags: tagList(sharedTags(intent)) }]
        : undefined,
  };
}

/** Once a template describes an interface, EC2 wants the security groups on that interface. */
function networking({ cluster, template, resolved }: LaunchIntent): RequestLaunchTemplateData {
  const Groups = resolved.securityGroups.map(({ id }) => id);
  const { associatePublicIPAddress: AssociatePublicIpAddress } = template.spec;
  const ipv6 = cluster.ipFamily === 'ipv6' ? { Ipv6AddressCount: 1, PrimaryIpv6: true } : undefined;
  if (AssociatePublicIpAddress === undefined && !ipv6) return { SecurityGroupIds: Groups };
  return {
    NetworkInterfaces: [{ DeviceIndex: 0, DeleteOnTermination: true, Groups, AssociatePublicIpAddress, ...ipv6 }],
  };
}

/**
 * The AMI family's disks keep their default sizes unless the template sets them, since planning assumes those sizes.
 */
function disksOf(family: AmiFamily, listed: readonly BlockDevice[]): BlockDevice[] {
  const own = Object.entries(DEFAULT_DISKS[family]).map(([deviceName, volumeSize]) => {
    const { ebs } = listed.find((disk) => disk.deviceName === deviceName) ?? {};
    return { deviceName, ebs: { ...ebs, volumeSize: ebs?.volumeSize ?? (ebs?.snapshotID ? undefined : volumeSize) } };
  });
  return [...own, ...listed.filter(({ deviceName }) => !own.some((disk) => disk.deviceName === deviceName))];
}

function blockDeviceMapping({ deviceName, ebs = {} }: BlockDevice): LaunchTemplateBlockDeviceMappingRequest {
  return {
    DeviceName: deviceName,
    Ebs: {
      VolumeSize: ebs.volumeSize === undefined ? undefined : Math.ceil(parseQuantity(ebs.volumeSize) / GIB),
      VolumeType: ebs.volumeType ?? 'gp3',
      Encrypted: ebs.encrypted ?? true,
      KmsKeyId: ebs.kmsKeyID,
      Iops: ebs.iops,
      Throughput: ebs.throughput,
      SnapshotId: ebs.snapshotID,
      DeleteOnTermination: ebs.deleteOnTermination ?? true,
    },
  };
}
