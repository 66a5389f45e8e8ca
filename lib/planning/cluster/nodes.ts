import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { Provisioner } from '../../model/api/provisioner.ts';
import type { SettingsSpec } from '../../model/api/settings.ts';
import { type Catalog, type InstanceType, listPrice } from '../../model/catalog/catalog.ts';
import { conditionOf, isDeleting, type Labels } from '../../model/objects/meta.ts';
import { type Node, providerIdOf, type Taint } from '../../model/objects/node.ts';
import { labelValue } from '../../model/requirements.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { hasTaint } from '../../model/taints.ts';
import { indexBy } from '../../model/values/collections.ts';
import { DISRUPTED_TAINT, GATE_TAINT, LABEL } from '../../model/values/names.ts';
import { MIB } from '../../model/values/quantity.ts';
import {
  maxResources,
  parseResources,
  type ResourceList,
  type Resources,
  sumResources,
} from '../../model/values/resources.ts';
import { type Pricing, pricingOf, roundDollars } from './pricer.ts';

/** What counts against limits: instance capacity by resource, `nodes`, and `costPerHour` in US dollars. */
export type Usage = Resources;

/** A Node, a NodeClaim, or the two joined, as a decision should see them. */
export interface ClusterNode {
  /** The Node's name, or the claim's until there is a Node. */
  name: string;
  node?: Node;
  claim?: NodeClaim;
  /** Absent for a node that is not Dovetail's. The provisioner itself may be gone. */
  provisioner?: string;
  /** `InFlight`: will take pods once it opens. `Leaving`: takes none, and those it has need another node. */
  state: 'InFlight' | 'Open' | 'Leaving';
  /** For a node in flight, these four describe it as it will be when it opens. */
  labels: Labels;
  taints: readonly Taint[];
  unschedulable: boolean;
  allocatable: Resources;
  /** After price adjustments. 0 for a type that the catalog lacks. */
  pricePerHour: number;
  /** Empty for a node that is not Dovetail's, and once the instance is terminated. */
  usage: Usage;
}

type Types = ReadonlyMap<string, InstanceType>;

/** Taints that Kubernetes puts on a starting node and lifts by itself, and Dovetail's own gate. */
const STARTING_TAINT_KEYS = new Set([
  GATE_TAINT.key,
  'node.kubernetes.io/not-ready',
  'node.kubernetes.io/unreachable',
  'node.kubernetes.io/network-unavailable',
  'node.cloudprovider.kubernetes.io/uninitialized',
]);
const CORDON_TAINT_KEY = 'node.kubernetes.io/unschedulable';

/** Every Node, and every claim that has or may get an instance, joined by `providerID` and sorted by name. */
export function clusterNodesOf(
  snapshot: Pick<Snapshot, 'nodes' | 'claims' | 'provisioners'>,
  catalog: Catalog,
  settings: Pick<SettingsSpec, 'priceAdjustments'>,
): ClusterNode[] {
  if (snapshot.nodes.length + snapshot.claims.length === 0) return [];
  const types = indexBy(catalog.instanceTypes, ({ name }) => name);
  const pricing = pricingOf(settings.priceAdjustments);
  const byProviderId = indexBy(snapshot.nodes, (node) => node.spec.providerID);
  const provisioners = indexBy(snapshot.provisioners, ({ metadata }) => metadata.name);
  const unclaimed = new Set(snapshot.nodes);
  const fleet: ClusterNode[] = [];
  for (const claim of snapshot.claims) {
    const { phase, instance } = claim.status;
    if (!phase || phase === 'Failed') continue;
    const node = instance && byProviderId.get(providerIdOf(instance));
    if (node) unclaimed.delete(node);
    fleet.push(claimed(claim, node, types));
  }
  for (const node of unclaimed) fleet.push(withoutClaim(node, provisioners, types, pricing));
  return fleet.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The usage of one provisioner's nodes, or of all of Dovetail's. */
export function usageOf(fleet: readonly ClusterNode[], provisioner?: string): Usage {
  const counted = fleet.filter((member) => provisioner === undefined || member.provisioner === provisioner);
  const total = sumResources(counted.map(({ usage }) => usage));
  return { nodes: 0, ...total, costPerHour: roundDollars(total.costPerHour ?? 0) };
}

function claimed(claim: NodeClaim, node: Node | undefined, types: Types): ClusterNode {
  const { spec, status } = claim;
  const name = node?.metadata.name ?? claim.metadata.name;
  const state = stateOf(claim, node);
  const { capacity, allocatable, pricePerHour } = promisedBy(claim, types);
  const usage = status.terminatedAt ? {} : { ...capacity, nodes: 1, costPerHour: pricePerHour };
  const member = { name, node, claim, provisioner: spec.provisioner, state, pricePerHour, usage };
  if (node && state !== 'InFlight') return { ...member, ...observed(node) };

  const joinedWith = lastingTaints(node?.spec.taints, spec.startupTaints).filter(({ key }) => key !== CORDON_TAINT_KEY);
  return {
    ...member,
    labels: {
      [LABEL.hostname]: name,
      ...node?.metadata.labels,
      ...spec.labels,
      ...status.instance?.labels,
    },
    taints: [...joinedWith, ...(spec.taints ?? []).filter((taint) => !hasTaint(joinedWith, taint))],
    unschedulable: false,
    allocatable,
  };
}

function stateOf(claim: NodeClaim, node: Node | undefined): ClusterNode['state'] {
  const { phase } = claim.status;
  if (isDeleting(claim) || phase === 'Draining' || phase === 'Terminating' || (node && isLeaving(node))) {
    return 'Leaving';
  }
  if (phase !== 'Open') return 'InFlight';
  return node ? 'Open' : 'Leaving';
}

/** Until EC2 has chosen, a claim offers the least of its options and takes the most. */
function promisedBy(
  { status }: NodeClaim,
  types: Types,
): { capacity: Resources; allocatable: Resources; pricePerHour: number } {
  if (status.instance) {
    const { instanceType, capacity, allocatable, pricePerHour } = status.instance;
    return {
      capacity: advertised(capacity, types.get(instanceType)),
      allocatable: parseResources(allocatable),
      pricePerHour,
    };
  }
  const options = status.launch?.options ?? [];
  const offered = options.map(({ allocatable }) => parseResources(allocatable));
  const least = (resource: string): number => Math.min(...offered.map((amounts) => amounts[resource] ?? 0));
  return {
    capacity: maxResources(options.map(({ instanceType, capacity }) => advertised(capacity, types.get(instanceType)))),
    allocatable: Object.fromEntries(Object.keys(offered[0] ?? {}).map((resource) => [resource, least(resource)])),
    pricePerHour: Math.max(0, ...options.flatMap(({ pricePerHourByZone }) => Object.values(pricePerHourByZone))),
  };
}

function withoutClaim(
  node: Node,
  provisioners: ReadonlyMap<string, Provisioner>,
  types: Types,
  pricing: Pricing,
): ClusterNode {
  const current = observed(node);
  const provisioner = current.labels[LABEL.provisioner];
  const type = types.get(current.labels[LABEL.instanceType] ?? '');
  const pricePerHour = type ? priceOf(type, current.labels, pricing) : 0;
  const member: ClusterNode = { name: node.metadata.name, node, state: 'Open', pricePerHour, usage: {}, ...current };
  if (isLeaving(node)) member.state = 'Leaving';
  if (provisioner === undefined) return member;

  member.provisioner = provisioner;
  member.usage = { ...advertised(node.status?.capacity, type), nodes: 1, costPerHour: pricePerHour };
  if (member.state === 'Leaving' || hasRun(node)) return member;
  const taints = lastingTaints(current.taints, provisioners.get(provisioner)?.spec.startupTaints);
  if (taints.length === current.taints.length) return member;
  // Its device plugins have yet to report.
  const allocatable = maxResources([current.allocatable, type?.accelerators ?? {}]);
  return { ...member, state: 'InFlight', taints, allocatable, unschedulable: Boolean(node.spec.unschedulable) };
}

/** Whether a node with no claim is known to be past its start, so that its taints mean what they say. */
function hasRun({ metadata, spec }: Node): boolean {
  const isUnreachable = spec.taints?.some(({ key }) => key === 'node.kubernetes.io/unreachable') ?? false;
  return isUnreachable || metadata.labels?.['karpenter.sh/initialized'] === 'true';
}

function observed(node: Node): Pick<ClusterNode, 'labels' | 'taints' | 'unschedulable' | 'allocatable'> {
  return {
    labels: node.metadata.labels ?? {},
    taints: node.spec.taints ?? [],
    unschedulable: Boolean(node.spec.unschedulable) || (conditionOf(node, 'Ready')?.status ?? 'True') !== 'True',
    allocatable: parseResources(node.status?.allocatable ?? node.status?.capacity),
  };
}

function isLeaving(node: Node): boolean {
  return isDeleting(node) || hasTaint(node.spec.taints, DISRUPTED_TAINT);
}

function lastingTaints(taints: readonly Taint[] = [], startupTaints: readonly Taint[] = []): Taint[] {
  return taints.filter((taint) => !STARTING_TAINT_KEYS.has(taint.key) && !hasTaint(startupTaints, taint));
}

/** Limits count the memory that a type advertises, which is a little more than its kernel reports, and what a Node omits. */
function advertised(capacity: ResourceList | undefined, type: InstanceType | undefined): Resources {
  return type
    ? { cpu: type.cpu * 1000, ...type.accelerators, ...parseResources(capacity), memory: type.memoryMiB * MIB }
    : parseResources(capacity);
}

function priceOf(type: InstanceType, labels: Labels, pricing: Pricing): number {
  const isSpot = labels[LABEL.capacityType] === 'spot' || labels['eks.amazonaws.com/capacityType'] === 'SPOT';
  const capacityType = isSpot ? 'spot' : 'on-demand';
  const labelOf = (key: string): string | undefined =>
    key === LABEL.capacityType ? capacityType : (labelValue(labels, key) ?? labelValue(type.labels, key));
  return pricing(listPrice(type, capacityType, labels[LABEL.zone] ?? ''), labelOf);
}
