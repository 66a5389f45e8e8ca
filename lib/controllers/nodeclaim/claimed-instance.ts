import type { ClaimedInstance, NodeClaim } from '../../model/api/node-claim.ts';
import { type Catalog, listPrice, typeNamed } from '../../model/catalog/catalog.ts';
import { timestamp } from '../../model/values/duration.ts';
import { LABEL } from '../../model/values/names.ts';
import type { Instance } from '../ports/cloud.ts';

export type Launched = Pick<Instance, 'id' | 'instanceType' | 'zone'> & Partial<Instance>;

/** All that a claim keeps of its instance, so that nothing later needs the catalog, the template or the provisioner. */
export function claimedInstance(
  launched: Launched,
  { spec, status }: Pick<NodeClaim, 'spec' | 'status'>,
  catalog: Catalog,
  now: number,
): ClaimedInstance {
  const { id, instanceType, zone, imageID, subnetID, securityGroupIDs, launchedAt = timestamp(now) } = launched;
  const type = typeNamed(catalog, instanceType);
  const option = status.launch?.options.find((each) => each.instanceType === instanceType);
  const zoneId = catalog.zoneIds?.[zone];
  return {
    id,
    instanceType,
    zone,
    pricePerHour: option?.pricePerHourByZone[zone] ?? (type ? listPrice(type, spec.capacityType, zone) : 0),
    capacity: option?.capacity ?? {},
    allocatable: option?.allocatable ?? {},
    labels: {
      ...type?.labels,
      [LABEL.instanceType]: instanceType,
      [LABEL.region]: catalog.region,
      [LABEL.zone]: zone,
      ...(zoneId && { [LABEL.zoneId]: zoneId }),
    },
    launchedAt,
    imageID,
    subnetID,
    securityGroupIDs,
  };
}
