import { HOUR, MINUTE } from '../../../lib/model/values/duration.ts';
import type { World } from '../core/context.ts';
import type { EventBridge } from '../events/event-bridge.ts';
import type { Instances } from './instances.ts';

const SPOT_NOTICE_MS = 2 * MINUTE;
const MAINTENANCE_NOTICE_MS = 14 * 24 * HOUR;

/** What AWS says about instances on the default bus: every change of state, and the warnings that are asked for. */
export class Interruptions {
  readonly #world: World;
  readonly #instances: Instances;
  readonly #eventBridge: EventBridge;

  constructor(world: World, instances: Instances, eventBridge: EventBridge) {
    this.#world = world;
    this.#instances = instances;
    this.#eventBridge = eventBridge;
    instances.on('changed', ({ id, state }) => this.#announce('EC2 Instance State-change Notification', id, { state }));
  }

  /** Warns, and takes the instance back two minutes later. */
  spotWarning(id: string): void {
    this.#requireSpot(id);
    this.#announce('EC2 Spot Instance Interruption Warning', id, { 'instance-action': 'terminate' });
    this.#world.after(SPOT_NOTICE_MS, () => this.#instances.terminate(id));
  }

  rebalance(id: string): void {
    this.#requireSpot(id);
    this.#announce('EC2 Instance Rebalance Recommendation', id, {});
  }

  /** Announces that the instance retires in two weeks. Nothing happens to it here. */
  scheduledMaintenance(id: string): void {
    const { region, clock } = this.#world;
    const eventTypeCode = 'AWS_EC2_INSTANCE_RETIREMENT_SCHEDULED';
    this.#eventBridge.publish({
      source: 'aws.health',
      'detail-type': 'AWS Health Event',
      resources: [id],
      detail: {
        eventArn: `arn:aws:health:${region}::event/EC2/${eventTypeCode}/${this.#world.newUuid()}`,
        service: 'EC2',
        eventTypeCode,
        eventTypeCategory: 'scheduledChange',
        eventScopeCode: 'ACCOUNT_SPECIFIC',
        statusCode: 'upcoming',
        eventRegion: region,
        startTime: new Date(clock.now() + MAINTENANCE_NOTICE_MS).toUTCString(),
        affectedEntities: [{ entityValue: id }],
      },
    });
  }

  #requireSpot(id: string): void {
    if (this.#instances.get(id).capacityType !== 'spot') throw new Error(`${id} is not a spot instance`);
  }

  #announce(detailType: string, id: string, detail: object): void {
    this.#eventBridge.publish({
      source: 'aws.ec2',
      'detail-type': detailType,
      resources: [this.#world.arn('ec2', `instance/${id}`)],
      detail: { 'instance-id': id, ...detail },
    });
  }
}
