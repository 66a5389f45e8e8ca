import { nodeSizer } from '../../model/allocatable.ts';
import type { NodeTemplate } from '../../model/api/node-template.ts';
import type { Provisioner } from '../../model/api/provisioner.ts';
import { type Catalog, capacityTypeSchema, type InstanceType } from '../../model/catalog/catalog.ts';
import type { Labels } from '../../model/objects/meta.ts';
import { meetsAll, type Requirement, requirementsOfLabels } from '../../model/requirements.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { LABEL } from '../../model/values/names.ts';
import { QuantityError } from '../../model/values/quantity.ts';
import { standardKey } from '../../scheduling/place.ts';
import type { FleetNode } from '../cluster/nodes.ts';
import { customLabelSets, type LabelWishes } from './custom-labels.ts';
import { type LearnedMemory, learnedMemory } from './learned-memory.ts';
import { type Machine, type Pool, type Site, typeLabel } from './node-offering.ts';
import { obstacleTo } from './obstacles.ts';
import { verdicts } from './selection.ts';

export const DEFAULT_REQUIREMENTS = requirementsOfLabels({
  [LABEL.os]: 'linux',
  [LABEL.arch]: 'amd64',
  [LABEL.capacityType]: 'on-demand',
});

const TYPE_KEYS = new Set<string>([LABEL.os, LABEL.arch, LABEL.instanceType]);
const SITE_KEYS = new Set<string>([
  LABEL.region,
  LABEL.zone,
  LABEL.zoneId,
  LABEL.capacityType,
  LABEL.provisioner,
  LABEL.nodePool,
  LABEL.provisionerName,
]);

export interface PoolContext {
  snapshot: Snapshot;
  catalog: Catalog;
  fleet: readonly FleetNode[];
  wishes: LabelWishes;
}

/** Whether a label follows from the instance type, from where and how it is launched, or is the provisioner's own. */
export function sourceOf(key: string, { instanceTypes }: Catalog): 'type' | 'site' | 'custom' {
  if (SITE_KEYS.has(key)) return 'site';
  if (TYPE_KEYS.has(key) || key.startsWith('karpenter.k8s.aws/instance-')) return 'type';
  return instanceTypes.some(({ labels }) => Object.hasOwn(labels, key)) ? 'type' : 'custom';
}

export function poolOf(provisioner: Provisioner, { snapshot, catalog, fleet, wishes }: PoolContext): Pool {
  const { name } = provisioner.metadata;
  const template = snapshot.nodeTemplates.find(({ metadata }) => metadata.name === provisioner.spec.nodeTemplate);
  const cause = obstacleTo(provisioner, template, snapshot);
  const requirements = requirementsOf(provisioner);
  const pool = { name, provisioner, requirements, obstacle: cause && { provisioner: name, ...cause } };
  if (!template) return { ...pool, machines: [], sites: [] };

  const from = (source: string): Requirement[] => requirements.filter(({ key }) => sourceOf(key, catalog) === source);
  const onSite = from('site');
  const sites = sitesOf(name, template, catalog, customLabelSets(from('custom'), wishes));
  const types = withImage(template, typesMeeting(from('type'), catalog.instanceTypes));
  try {
    const machines = machinesOf(types, template, learnedMemory(template.metadata.name, snapshot, fleet));
    return { ...pool, machines, sites: sites.filter(({ labels }) => meetsAll(onSite, labels)) };
  } catch (error) {
    if (!(error instanceof QuantityError)) throw error;
    const message = `NodeTemplate ${template.metadata.name} has a bad kubelet setting: ${error.message}.`;
    return { ...pool, machines: [], sites: [], obstacle: { provisioner: name, code: 'NodeTemplateNotReady', message } };
  }
}

export function typesMeeting(
  requirements: readonly Requirement[],
  types: readonly InstanceType[],
): readonly InstanceType[] {
  return requirements.reduce((kept, rule) => {
    const isAllowed = verdicts(rule);
    return kept.filter((type) => isAllowed(typeLabel(type, rule.key)));
  }, types);
}

/** The zones of a template's subnets, each with its labels. Until they are resolved, the catalog's. */
export function zonesOf({ status }: NodeTemplate, { zones, zoneIds }: Catalog): Map<string, Labels> {
  const subnets: { zone: string; zoneID?: string }[] = status?.subnets ?? zones.map((zone) => ({ zone }));
  return new Map(
    subnets
      .toSorted((a, b) => (a.zone < b.zone ? -1 : 1))
      .map(({ zone, zoneID = zoneIds?.[zone] }) => [
        zone,
        { [LABEL.zone]: zone, ...(zoneID && { [LABEL.zoneId]: zoneID }) },
      ]),
  );
}

function requirementsOf({ spec }: Provisioner): Pool['requirements'] {
  const own = [...spec.requirements, ...requirementsOfLabels(spec.labels)]
    .map((requirement) => ({ ...requirement, key: standardKey(requirement.key) }))
    .filter(({ key }) => key !== LABEL.hostname);
  return [...own, ...DEFAULT_REQUIREMENTS.filter(({ key }) => !own.some((requirement) => requirement.key === key))];
}

function withImage({ status }: NodeTemplate, types: readonly InstanceType[]): readonly InstanceType[] {
  if (!status?.amis) return types;
  const served = new Set(status.amis.flatMap(({ requirements }) => typesMeeting(requirements, types)));
  return types.filter((type) => served.has(type));
}

function machinesOf(
  types: readonly InstanceType[],
  template: NodeTemplate,
  learned: ReadonlyMap<string, LearnedMemory>,
): Machine[] {
  const sizeOf = nodeSizer(template.spec);
  return types.map((type) => {
    const memory = learned.get(type.name);
    const { capacity, allocatable } = sizeOf(type, memory?.capacityBytes);
    const reported = memory?.allocatableBytes ?? Infinity;
    return {
      type,
      capacity,
      allocatable: reported < (allocatable.memory ?? 0) ? { ...allocatable, memory: reported } : allocatable,
      accelerated: hasAccelerator(type),
    };
  });
}

/** An EFA or a branch interface is a device too, but ordinary types have them. */
export function isAccelerator(resource: string): boolean {
  return resource.includes('/') && !resource.startsWith('vpc.amazonaws.com/');
}

function hasAccelerator({ accelerators, labels }: InstanceType): boolean {
  for (const resource in accelerators) if (accelerators[resource] && isAccelerator(resource)) return true;
  return 'karpenter.k8s.aws/instance-gpu-name' in labels || 'karpenter.k8s.aws/instance-accelerator-name' in labels;
}

function sitesOf(name: string, template: NodeTemplate, catalog: Catalog, customLabels: readonly Labels[]): Site[] {
  const zones = [...zonesOf(template, catalog)];
  return customLabels.flatMap((custom) =>
    capacityTypeSchema.options.flatMap((capacityType) => {
      const ownLabels = {
        ...custom,
        [LABEL.provisioner]: name,
        [LABEL.nodePool]: name,
        [LABEL.provisionerName]: name,
        [LABEL.region]: catalog.region,
        [LABEL.capacityType]: capacityType,
      };
      return zones.map(([zone, labels]) => ({ zone, capacityType, ownLabels, labels: { ...ownLabels, ...labels } }));
    }),
  );
}
