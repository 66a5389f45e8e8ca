import { HOUR, MINUTE } from '../../../lib/model/values/duration.ts';
import type { AccountContext } from '../core/context.ts';
import type { EventBridge } from '../events/event-bridge.ts';
import type { InstanceStore } from './instances.ts';

const SPOT_NOTICE_MS = 2 * MINUTE;
const MAINTENANCE_NOTICE_MS = 14 * 24 * HOUR;

/** What AWS says about instances on the default bus: every change of state, and the warnings that are asked for. */
export class Interruptions {
  readonly #context: AccountContext;
  readonly #instances: InstanceStore;
  readonly #eventBridge: EventBridge;

  constructor(context: AccountContext, instances: InstanceStore, eventBridge: EventBridge) {
    this.#context = context;
    this.#instances = instances;
    this.#eventBridge = eventBridge;
    instances.on('changed', ({ id, state }) =>
      this.#publishEc2Event('EC2 Instance State-change Notification', id, { state }),
    );
  }

  /** Warns, and takes the instance back two minutes later. */
  spotWarning(id: string): void {
    this.#requireSpot(id);
    this.#publishEc2Event('EC2 Spot Instance Interruption Warning', id, { 'instance-action': 'terminate' });
    this.#context.after(SPOT_NOTICE_MS, () => this.#instances.terminate(id));
  }

  rebalance(id: string): void {
    this.#requireSpot(id);
    this.#publishEc2Event('EC2 Instance Rebalance Recommendation', id, {});
  }

  /** Announces that the instance retires in two weeks. Nothing happens to it here. */
  scheduledMaintenance(id: string): void {
    const { region, clock } = this.#context;
    const eventTypeCode = 'AWS_EC2_INSTANCE_RETIREMENT_SCHEDULED';
    this.#eventBridge.publish({
      source: 'aws.health',
      'detail-type': 'AWS Health Event',
      resources: [id],
      detail: {
        eventArn: `arn:aws:health:${region}::event/EC2/${eventTypeCode}/${this.#context.newUuid()}`,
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

  #publishEc2Event(detailType: string, id: string, detail: object): void {
    this.#eventBridge.publish({
      source: 'aws.ec2',
      'detail-type': detailType,
      resources: [this.#context.arn('ec2', `instance/${id}`)],
      detail: { 'instance-id': id, ...detail },
    });
  }
}
