import type { _InstanceType, CreateFleetRequest } from '@aws-sdk/client-ec2';
import type { LaunchIntent } from '../../../controllers/ports/cloud.ts';
import { instanceTags, tagList } from '../api/tags.ts';
import type { Offering } from './overrides.ts';

const TAGGED = ['fleet', 'instance', 'volume', 'network-interface'] as const;

/** A request for exactly one instance, from any of the offerings under the launch templates named. */
export function fleetRequest(
  intent: LaunchIntent,
  offeringsByTemplate: readonly (readonly [name: string, offerings: readonly Offering[]])[],
): CreateFleetRequest {
  const { capacityType } = intent.node;
  const strategy = strategyFor(intent);
  const isRanked = strategy.SpotOptions?.AllocationStrategy !== 'price-capacity-optimized';
  const Tags = tagList(instanceTags(intent));
  return {
    Type: 'instant',
    ClientToken: intent.clientToken,
    TargetCapacitySpecification: { TotalTargetCapacity: 1, DefaultTargetCapacityType: capacityType },
    ...strategy,
    LaunchTemplateConfigs: offeringsByTemplate.map(([LaunchTemplateName, offerings]) => ({
      // The name vouches for the first version alone. Anyone could add another.
      LaunchTemplateSpecification: { LaunchTemplateName, Version: '1' },
      // Zone and image add nothing to subnet and template, but EC2's answer holds only what it was sent.
      Overrides: offerings.map(({ instanceType, zone, subnetID, imageID, rank }) => ({
        InstanceType: instanceType as _InstanceType,
        SubnetId: subnetID,
        AvailabilityZone: zone,
        ImageId: imageID,
        Priority: isRanked ? rank : undefined,
      })),
    })),
    TagSpecifications: TAGGED.map((ResourceType) => ({ ResourceType, Tags })),
  };
}

/**
 * On demand, the plan's order is the whole truth. For spot, EC2 also knows which pools are deep, and weighs that
 * against its own prices unless the user has adjusted them.
 */
function strategyFor({
  node,
  pricesAdjusted,
}: LaunchIntent): Pick<CreateFleetRequest, 'OnDemandOptions' | 'SpotOptions'> {
  if (node.capacityType === 'on-demand') return { OnDemandOptions: { AllocationStrategy: 'prioritized' } };
  return {
    SpotOptions: { AllocationStrategy: pricesAdjusted ? 'capacity-optimized-prioritized' : 'price-capacity-optimized' },
  };
}
