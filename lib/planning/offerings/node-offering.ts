import type { Provisioner } from '../../model/api/provisioner.ts';
import type { CapacityType, InstanceType } from '../../model/catalog/catalog.ts';
import type { Shortage } from '../../model/launch-failures.ts';
import type { Labels } from '../../model/objects/meta.ts';
import type { Reason } from '../../model/plan.ts';
import { labelValue, type Requirement } from '../../model/requirements.ts';
import { LABEL } from '../../model/values/names.ts';
import type { Resources } from '../../model/values/resources.ts';
import { NODE_NAME } from '../../scheduling/node-rules.ts';
import { eventualLabel, standardKey } from '../../scheduling/place.ts';
import type { PodInfo } from '../../scheduling/shapes.ts';
import type { HostCounts } from './host-counts.ts';
import { fitsIn, type Vector } from './vectors.ts';

/** A provisioner together with all that it can launch: any of its machines at any of its sites. */
export interface ResolvedProvisioner extends Provisioner {
  name: string;
  /** Its own, with its labels and the defaults written out. */
  requirements: readonly (Requirement & { minValues?: number })[];
  instanceTypes: readonly SizedInstanceType[];
  placements: readonly Placement[];
  /** Why it launches nothing at present. */
  blockedBy?: Reason;
}

/** An instance type as a node template sizes it. */
export interface SizedInstanceType {
  type: InstanceType;
  capacity: Resources;
  allocatable: Resources;
  accelerated: boolean;
}

/** All that a node is apart from its type. */
export interface Placement {
  zone: string;
  capacityType: CapacityType;
  /** Those of `labels` that do not follow from the zone. Sites that differ only by zone share this object. */
  ownLabels: Labels;
  labels: Labels;
}

/** The DaemonSet pods that a node runs. */
export interface DaemonOverhead {
  pods: readonly PodInfo[];
  requests: Resources;
  counts: HostCounts;
  /** Those that some pod's affinity or spread selects. */
  counted: readonly PodInfo[];
}

/** An offering under a provisioner. There are thousands, so it points to its labels and copies none. */
export interface NodeOffering {
  /** Its position in the market, which is sorted by `cost`. */
  index: number;
  provisioner: ResolvedProvisioner;
  sized: SizedInstanceType;
  placement: Placement;
  /** After price adjustments. */
  pricePerHour: number;
  /** The price as the search sees it: spot wins a tie. */
  cost: number;
  /** 0 for the groups that weight and priority put first, 1 for the next, and so on. */
  tier: number;
  /** A spot type with too few as large to fall back on. */
  lowSpotDiversity: boolean;
  shortage: Shortage | undefined;
  daemons: DaemonOverhead;
  /** What is left for pods after DaemonSets. */
  room: Vector;
  limitUsage: Vector;
  /** The alternatives that `minValues` calls for. `room` and `charges` then hold for each of them too. */
  minValuesAlternatives: readonly NodeOffering[];
}

export type TypeAndPlacement = Pick<NodeOffering, 'sized' | 'placement'>;

/** Stands for a name that is not known before the launch, and that no selector can spell. */
const UNKNOWN_NAME = '(new node)';

export function nodeGroupId({ provisioner, sized, placement }: NodeOffering): string {
  return `${provisioner.name}.${sized.type.name}.${placement.capacityType}.${placement.zone}`;
}

export function canHold(offering: NodeOffering, size: Vector, remainingLimits: Vector): boolean {
  return fitsIn(size, offering.room) && fitsIn(offering.limitUsage, remainingLimits);
}

export function isAvailable({ provisioner, shortage }: NodeOffering): boolean {
  return !provisioner.blockedBy && !shortage;
}

/** `key` must be a standard key, not an alias. */
export function typeLabel(type: InstanceType, key: string): string | undefined {
  if (key === LABEL.instanceType) return type.name;
  if (key === LABEL.arch) return type.arch;
  return labelValue(type.labels, key) ?? (key === LABEL.os ? 'linux' : undefined);
}

export function offeringLabel(offering: TypeAndPlacement, key: string): string | undefined {
  return labelReader(key)(offering);
}

/** Reads one label of many offerings. */
export function labelReader(alias: string): (offering: TypeAndPlacement) => string | undefined {
  if (alias === LABEL.zone) return zoneOf;
  const key = standardKey(alias);
  if (key === LABEL.hostname || key === NODE_NAME) return () => UNKNOWN_NAME;
  const eventual = eventualLabel(key);
  return (offering) => labelValue(offering.placement.labels, key) ?? typeLabel(offering.sized.type, key) ?? eventual;
}

function zoneOf(offering: TypeAndPlacement): string {
  return offering.placement.zone;
}

export function typeLabels({ name, arch, labels }: InstanceType): Labels {
  return { [LABEL.os]: 'linux', ...labels, [LABEL.arch]: arch, [LABEL.instanceType]: name };
}
