import { nodeSizer } from '../../model/allocatable.ts';
import type { NodeTemplate } from '../../model/api/node-template.ts';
import type { Catalog, InstanceType } from '../../model/catalog/catalog.ts';
import { typeLabel } from '../../model/offering.ts';
import type { Requirement } from '../../model/requirements.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import type { LearnedMemory } from './learned-memory.ts';
import type { SizedInstanceType } from './node-offering.ts';
import { cachedTest } from './selection.ts';

interface LastAnswer {
  /** All that the answer depends on besides the catalog, as JSON. */
  question: string;
  /** A copy of the catalog's list, which a caller of the library may have edited since. */
  listed: readonly InstanceType[];
  types: readonly SizedInstanceType[];
}

/** By catalog and provisioner. A warm function has the same catalog object until the stored one changes. */
const lastAnswers = new WeakMap<Catalog['instanceTypes'], Map<string, LastAnswer>>();

/**
 * The types that meet a provisioner's requirements and that its template has an image for, at their estimated sizes.
 * Throws a `QuantityError` for a bad kubelet setting.
 */
export function allowedTypes(
  provisioner: string,
  requirements: readonly Requirement[],
  template: NodeTemplate,
  { instanceTypes }: Catalog,
): readonly SizedInstanceType[] {
  const answers = getOrCreate(lastAnswers, instanceTypes, () => new Map<string, LastAnswer>());
  const question = JSON.stringify([requirements, template.spec, template.status?.amis]);
  const last = answers.get(provisioner);
  if (last?.question === question && hasSameItems(last.listed, instanceTypes)) return last.types;

  const sizeOf = nodeSizer(template.spec);
  const types = withImage(template, typesMeeting(requirements, instanceTypes)).map((type) => {
    const { capacity, allocatable } = sizeOf(type);
    return { type, capacity, allocatable, accelerated: hasAccelerator(type) };
  });
  answers.set(provisioner, { question, listed: [...instanceTypes], types });
  return types;
}

function hasSameItems<T>(a: readonly T[], b: readonly T[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

/** Replaces the estimate of each type that real nodes have reported on. */
export function withLearnedMemory(
  types: readonly SizedInstanceType[],
  template: NodeTemplate,
  learned: ReadonlyMap<string, LearnedMemory>,
): SizedInstanceType[] {
  const sizeOf = nodeSizer(template.spec);
  return types.map((estimated) => {
    const { type, accelerated } = estimated;
    const memory = learned.get(type.name);
    if (!memory) return estimated;
    const { capacity, allocatable } = sizeOf(type, memory.capacityBytes);
    const reported = memory.allocatableBytes ?? Infinity;
    return {
      type,
      capacity,
      allocatable: reported < (allocatable.memory ?? 0) ? { ...allocatable, memory: reported } : allocatable,
      accelerated,
    };
  });
}

export function typesMeeting(
  requirements: readonly Requirement[],
  types: readonly InstanceType[],
): readonly InstanceType[] {
  return requirements.reduce((kept, rule) => {
    const isAllowed = cachedTest(rule);
    return kept.filter((type) => isAllowed(typeLabel(type, rule.key)));
  }, types);
}

function withImage({ status }: NodeTemplate, types: readonly InstanceType[]): readonly InstanceType[] {
  if (!status?.amis) return types;
  const served = new Set(status.amis.flatMap(({ requirements }) => typesMeeting(requirements, types)));
  return types.filter((type) => served.has(type));
}

/** An EFA or a branch interface is a device too, but ordinary types have them. */
export function isAccelerator(resource: string): boolean {
  return resource.includes('/') && !resource.startsWith('vpc.amazonaws.com/');
}

function hasAccelerator({ accelerators, labels }: InstanceType): boolean {
  for (const resource in accelerators) if (accelerators[resource] && isAccelerator(resource)) return true;
  return 'karpenter.k8s.aws/instance-gpu-name' in labels || 'karpenter.k8s.aws/instance-accelerator-name' in labels;
}
