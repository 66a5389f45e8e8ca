import type { CapacityType } from '../../lib/model/catalog/catalog.ts';
import type { Labels } from '../../lib/model/objects/meta.ts';
import { HOUR } from '../../lib/model/values/duration.ts';
import type { Account } from '../../sandbox/aws/account.ts';
import { architectureOf } from '../../sandbox/aws/ec2/instance-type-info.ts';

/* What others do to a stand-in account: another user of it, or AWS itself. */

/** Starts someone else's instance. It never joins the cluster, so `launched` does not fire. */
export function launchForeign(
  { market, network, images, instances }: Account,
  { tags = {}, capacityType = 'on-demand' }: { tags?: Labels; capacityType?: CapacityType } = {},
) {
  const type = market.catalog.instanceTypes[0]!;
  const architecture = architectureOf(type);
  const image = images.add({ name: `foreign-${architecture}`, architecture });
  const spec = { type, capacityType, image, tags, userData: '', volumes: [], securityGroupIds: [] };
  return instances.start(spec, network.subnets[0]!);
}

export function rebalance({ interruptions }: Account, id: string) {
  interruptions.notifySpot('EC2 Instance Rebalance Recommendation', id);
}

/** Announces that the instance retires, by default in two weeks. Nothing happens to it here. */
export function scheduledMaintenance({ region, clock, eventBridge }: Account, id: string, noticeMs = 14 * 24 * HOUR) {
  const eventTypeCode = 'AWS_EC2_INSTANCE_RETIREMENT_SCHEDULED';
  eventBridge.publish({
    source: 'aws.health',
    'detail-type': 'AWS Health Event',
    resources: [id],
    detail: {
      eventArn: `arn:aws:health:${region}::event/EC2/${eventTypeCode}/${id}`,
      service: 'EC2',
      eventTypeCode,
      eventTypeCategory: 'scheduledChange',
      eventScopeCode: 'ACCOUNT_SPECIFIC',
      statusCode: 'upcoming',
      eventRegion: region,
      startTime: new Date(clock.now() + noticeMs).toUTCString(),
      affectedEntities: [{ entityValue: id }],
    },
  });
}
