import type { CreateFleetRequest, CreateFleetResult, FleetLaunchTemplateOverridesRequest } from '@aws-sdk/client-ec2';
import type { LaunchFault, LaunchOutcome } from '../../../controllers/ports/cloud.ts';
import type { CapacityType } from '../../../model/catalog/catalog.ts';
import type { Refusal } from '../../../model/launch-failures.ts';
import { indexBy } from '../../../model/values/collections.ts';
import { type AwsFailure, isThrottle } from '../api/failure.ts';

type Override = Pick<FleetLaunchTemplateOverridesRequest, 'InstanceType' | 'AvailabilityZone' | 'SubnetId' | 'ImageId'>;

/** An error from either channel: thrown, or listed in an answer. */
interface FleetError {
  code: string;
  message: string;
  override?: Override;
}

const CAUSES = new Map<string, Refusal['cause']>([
  ['InsufficientInstanceCapacity', 'Capacity'],
  ['InsufficientCapacity', 'Capacity'],
  ['InsufficientVolumeCapacity', 'Capacity'],
  ['UnfulfillableCapacity', 'Capacity'],
  ['Unsupported', 'Capacity'],
  ['SpotMaxPriceTooLow', 'Capacity'],
  ['VcpuLimitExceeded', 'Quota'],
  ['InstanceLimitExceeded', 'Quota'],
  ['MaxSpotInstanceCountExceeded', 'Quota'],
  ['MaxFleetCountExceeded', 'Quota'],
  ['VolumeLimitExceeded', 'Quota'],
  ['InsufficientFreeAddressesInSubnet', 'SubnetFull'],
  ['AuthFailure.ServiceLinkedRoleCreationNotPermitted', 'SpotRoleMissing'],
]);

const SERVER_FAULT = /^(Server\.)?(Internal(Error|Failure)|(Service)?Unavailable)$/;

export function isTemplateMissing(code: string): boolean {
  return /^InvalidLaunchTemplate(Name|Id)\.(Version)?NotFound/.test(code);
}

/** What an HTTP 200 means. It may hold an instance, errors, both or neither. */
export function outcomeOfAnswer(request: CreateFleetRequest, answer: CreateFleetResult): LaunchOutcome {
  const errors = (answer.Errors ?? []).map((error) => ({
    code: error.ErrorCode ?? 'InternalError',
    message: error.ErrorMessage ?? 'EC2 gave no message',
    override: error.LaunchTemplateAndOverrides?.Overrides,
  }));
  const refusals = refusalsOf(request, errors);
  const group = answer.Instances?.find(({ InstanceIds }) => InstanceIds?.length);
  const id = group?.InstanceIds?.[0];
  if (!id) {
    if (!answer.FleetId && errors.length === 0) return unknown('ec2:CreateFleet gave an empty answer');
    return { outcome: 'Empty', refusals, fault: faultOf(errors) };
  }

  const echoed = group.LaunchTemplateAndOverrides?.Overrides;
  const [sent, ...rivals] = overridesLike(request, {
    ...echoed,
    InstanceType: group.InstanceType ?? echoed?.InstanceType,
  });
  if (!sent?.InstanceType || !sent.AvailabilityZone || rivals.length > 0) {
    return unknown(`ec2:CreateFleet launched ${id} without saying of which type or where`);
  }
  const { InstanceType: instanceType, AvailabilityZone: zone, ImageId: imageID, SubnetId: subnetID } = sent;
  return { outcome: 'Launched', instance: { id, instanceType, zone, imageID, subnetID }, refusals };
}

/** What a thrown error means. Only a plain refusal of the request shows that it did not run. */
export function outcomeOfFailure(request: CreateFleetRequest, { kind, code, message }: AwsFailure): LaunchOutcome {
  // A mismatch shows that the token was used before, and so that an instance may well exist.
  if (kind !== 'Misconfigured' || code.startsWith('Idempotent')) return unknown(message);
  const errors = [{ code, message }];
  return { outcome: 'Rejected', refusals: refusalsOf(request, errors), fault: faultOf(errors) };
}

function unknown(message: string): LaunchOutcome {
  return { outcome: 'Unknown', message };
}

/** The request's overrides that agree with as much as EC2 said of one. */
function overridesLike(request: CreateFleetRequest, echoed: Override = {}): Override[] {
  const fields = (['InstanceType', 'AvailabilityZone', 'SubnetId'] as const).filter((field) => echoed[field]);
  const overrides = request.LaunchTemplateConfigs?.flatMap(({ Overrides = [] }) => Overrides) ?? [];
  return overrides.filter((override) => fields.every((field) => override[field] === echoed[field]));
}

function causeOf({ code, message }: FleetError): Refusal['cause'] | undefined {
  const isNotSoldThere =
    code === 'InvalidFleetConfiguration' && /not supported in your requested Availability Zone/i.test(message);
  return isNotSoldThere ? 'Capacity' : CAUSES.get(code);
}

/** An error that names no override holds for all that were asked for, but for no others: quotas go by family. */
function refusalsOf(request: CreateFleetRequest, errors: readonly FleetError[]): Refusal[] {
  const capacityType = request.TargetCapacitySpecification?.DefaultTargetCapacityType === 'spot' ? 'spot' : 'on-demand';
  const refusals = errors.flatMap((error) => {
    const cause = causeOf(error);
    if (!cause) return [];
    return overridesLike(request, error.override).map((override) => ({
      cause,
      code: error.code,
      ...reach(cause, override, capacityType),
    }));
  });
  return [...indexBy(refusals, (refusal) => JSON.stringify(refusal)).values()];
}

function reach(
  cause: Refusal['cause'],
  override: Override,
  capacityType: CapacityType,
): Omit<Refusal, 'cause' | 'code'> {
  const { InstanceType: instanceType, AvailabilityZone: zone } = override;
  if (cause === 'SpotRoleMissing') return { capacityType: 'spot' };
  if (cause === 'SubnetFull') return { zone };
  return cause === 'Quota' ? { instanceType, capacityType } : { instanceType, zone, capacityType };
}

/** The gravest error that is no shortage. With no error at all, there is still the lack of an instance to explain. */
function faultOf(errors: readonly FleetError[]): LaunchFault | undefined {
  if (errors.length === 0)
    return { kind: 'Transient', code: 'EmptyFleet', message: 'EC2 launched nothing and gave no reason' };
  const faults = errors
    .filter((error) => !causeOf(error))
    .map(({ code, message }): LaunchFault => {
      const passes = isTemplateMissing(code) || isThrottle(code) || SERVER_FAULT.test(code);
      return { kind: passes ? 'Transient' : 'Misconfigured', code, message };
    });
  return faults.find(({ kind }) => kind === 'Misconfigured') ?? faults[0];
}
