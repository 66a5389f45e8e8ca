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
import type { Resident } from '../../scheduling/shapes.ts';
import type { HostCounts } from './host-counts.ts';
import { fitsIn, type Vector } from './vectors.ts';

/** A provisioner together with all that it can launch: any of its machines at any of its sites. */
export interface Pool {
  name: string;
  provisioner: Provisioner;
  /** Its own, with its labels and the defaults written out. */
  requirements: readonly (Requirement & { minValues?: number })[];
  machines: readonly Machine[];
  sites: readonly Site[];
  /** Why it launches nothing at present. */
  obstacle?: Reason;
}

/** An instance type as a node template sizes it. */
export interface Machine {
  type: InstanceType;
  capacity: Resources;
  allocatable: Resources;
  accelerated: boolean;
}

/** All that a node is apart from its type. */
export interface Site {
  zone: string;
  capacityType: CapacityType;
  /** Those of `labels` that do not follow from the zone. Sites that differ only by zone share this object. */
  ownLabels: Labels;
  labels: Labels;
}

/** The DaemonSet pods that a node runs. */
export interface DaemonLoad {
  residents: readonly Resident[];
  requests: Resources;
  counts: HostCounts;
  /** Those that some pod's affinity or spread selects. */
  counted: readonly Resident[];
}

/** An offering under a provisioner. There are thousands, so it points to its labels and copies none. */
export interface NodeGroup {
  /** Its position in the market, which is sorted by `cost`. */
  index: number;
  pool: Pool;
  machine: Machine;
  site: Site;
  /** After price adjustments. */
  price: number;
  /** The price as the search sees it: spot wins a tie. */
  cost: number;
  /** 0 for the groups that weight and priority put first, 1 for the next, and so on. */
  tier: number;
  /** A spot type with too few as large to fall back on. */
  thin: boolean;
  shortage: Shortage | undefined;
  daemons: DaemonLoad;
  /** What is left for pods after DaemonSets. */
  room: Vector;
  charges: Vector;
  /** The alternatives that `minValues` calls for. `room` and `charges` then hold for each of them too. */
  companions: readonly NodeGroup[];
}

export type Offering = Pick<NodeGroup, 'machine' | 'site'>;

/** Stands for a name that is not known before the launch, and that no selector can spell. */
const UNKNOWN_NAME = '(new node)';

export function groupId({ pool, machine, site }: NodeGroup): string {
  return `${pool.name}.${machine.type.name}.${site.capacityType}.${site.zone}`;
}

export function canHold(group: NodeGroup, size: Vector, budgets: Vector): boolean {
  return fitsIn(size, group.room) && fitsIn(group.charges, budgets);
}

export function isAvailable({ pool, shortage }: NodeGroup): boolean {
  return !pool.obstacle && !shortage;
}

/** `key` must be a standard key, not an alias. */
export function typeLabel(type: InstanceType, key: string): string | undefined {
  if (key === LABEL.instanceType) return type.name;
  if (key === LABEL.arch) return type.arch;
  return labelValue(type.labels, key) ?? (key === LABEL.os ? 'linux' : undefined);
}

export function groupLabel(group: Offering, key: string): string | undefined {
  return labelReader(key)(group);
}

/** Reads one label of many offerings. */
export function labelReader(alias: string): (group: Offering) => string | undefined {
  if (alias === LABEL.zone) return zoneOf;
  const key = standardKey(alias);
  if (key === LABEL.hostname || key === NODE_NAME) return () => UNKNOWN_NAME;
  const eventual = eventualLabel(key);
  return (group) => labelValue(group.site.labels, key) ?? typeLabel(group.machine.type, key) ?? eventual;
}

function zoneOf(group: Offering): string {
  return group.site.zone;
}

export function typeLabels({ name, arch, labels }: InstanceType): Labels {
  return { [LABEL.os]: 'linux', ...labels, [LABEL.arch]: arch, [LABEL.instanceType]: name };
}
