import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { PriceAdjustment, SettingsSpec } from '../../model/api/settings.ts';
import {
  type CapacityType,
  type Catalog,
  type InstanceType,
  listPrice,
  typeNamed,
} from '../../model/catalog/catalog.ts';
import type { Labels } from '../../model/objects/meta.ts';
import { type OfferingKey, typeLabel } from '../../model/offering.ts';
import { allows, labelValue } from '../../model/requirements.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { memoize } from '../../model/values/memoize.ts';
import { LABEL } from '../../model/values/names.ts';
import { parseQuantity, type Quantity } from '../../model/values/quantity.ts';
import { labelOf, standardKey } from '../../scheduling/node-facts.ts';

const NANODOLLARS = 1e9;

export function parseDollars(quantity: Quantity): number {
  return parseQuantity(quantity, 9) / NANODOLLARS;
}

/** Removes the floating-point error from a sum of prices. */
export function roundDollars(dollars: number): number {
  return Math.round(dollars * NANODOLLARS) / NANODOLLARS;
}

export function formatDollars(dollars: number): string {
  return `$${Number(dollars.toFixed(4))}`;
}

/** What a running node costs today. Its claim holds the price at launch, which a new node must not be compared with. */
export interface NodePrice {
  instanceType: string | undefined;
  capacityType: CapacityType;
  pricePerHour: number;
  /** False for a type that the catalog lacks, and for a spot node that is counted at its on-demand price. */
  isKnown: boolean;
}

/** How Karpenter, EKS node groups, kOps and eksctl mark a spot node. */
const SPOT_LABELS = [
  LABEL.capacityType,
  'eks.amazonaws.com/capacityType',
  'node.kubernetes.io/lifecycle',
  'node-lifecycle',
];

/** For a Node without a zone label. No catalog has a spot price there. */
const UNKNOWN_ZONE = 'unknown';

interface PricedNode {
  labels: Labels;
  claim?: NodeClaim;
}

interface ParsedAdjustment extends Pick<PriceAdjustment, 'requirements' | 'percent'> {
  price: number | undefined;
  perNode: number;
}

const labelsOf = memoize(
  ({ labels, claim }: PricedNode): Labels => ({ ...labels, ...claim?.spec.labels, ...claim?.status.instance?.labels }),
);

/** The one source of prices, for offerings and for running nodes. All are in US dollars an hour. */
export class Pricer {
  readonly #catalog: Catalog;
  readonly #adjustments: readonly ParsedAdjustment[];
  readonly #nodePrices = new WeakMap<PricedNode, NodePrice>();

  constructor(catalog: Catalog, { priceAdjustments }: Pick<SettingsSpec, 'priceAdjustments'>) {
    this.#catalog = catalog;
    this.#adjustments = priceAdjustments.map(({ requirements, percent, pricePerHour, perNodePerHour }) => ({
      requirements,
      percent,
      price: pricePerHour === undefined ? undefined : parseDollars(pricePerHour),
      perNode: parseDollars(perNodePerHour ?? 0),
    }));
  }

  /**
   * The list price with the Settings' price adjustments. Of those that match, the first with a price or a percentage
   * applies, and every cost per node is added. `labels` are those that the node has beside its type's.
   */
  ofOffering({ type, zone, capacityType }: OfferingKey, labels: Labels): number {
    const listed = listPrice(type, capacityType, zone);
    if (this.#adjustments.length === 0) return listed;
    const labelValueOf = (key: string): string | undefined =>
      key === LABEL.capacityType
        ? capacityType
        : (labelOf({ labels, taints: [] }, key) ?? typeLabel(type, standardKey(key)));
    let price: number | undefined;
    let perNode = 0;
    for (const adjustment of this.#adjustments) {
      if (!adjustment.requirements.every((requirement) => allows(requirement, labelValueOf(requirement.key)))) continue;
      perNode += adjustment.perNode;
      if (adjustment.price === undefined && adjustment.percent === undefined) continue;
      price ??= (adjustment.price ?? listed) * (1 + (adjustment.percent ?? 0) / 100);
    }
    return roundDollars((price ?? listed) + perNode);
  }

  ofNode(node: PricedNode): NodePrice {
    return getOrCreate(this.#nodePrices, node, () => this.#priceOf(node));
  }

  #priceOf(node: PricedNode): NodePrice {
    const { claim } = node;
    const instance = claim?.status.instance;
    const labels = labelsOf(node);
    const isSpot = SPOT_LABELS.some((key) => labelValue(labels, key)?.toLowerCase() === 'spot');
    const capacityType = claim?.spec.capacityType ?? (isSpot ? 'spot' : 'on-demand');
    const instanceType =
      instance?.instanceType ?? labels[LABEL.instanceType] ?? labels['beta.kubernetes.io/instance-type'];
    const type = this.typeNamed(instanceType);
    if (!type) return { instanceType, capacityType, pricePerHour: instance?.pricePerHour ?? 0, isKnown: false };
    const { [LABEL.zone]: zone = UNKNOWN_ZONE } = labels;
    const pricePerHour = this.ofOffering({ type, zone, capacityType }, labels);
    return { instanceType, capacityType, pricePerHour, isKnown: this.isKnown({ instanceType, capacityType, zone }) };
  }

  /** Whether the catalog has the price itself. An unknown spot price is otherwise taken to be the on-demand price. */
  isKnown({
    instanceType,
    capacityType,
    zone,
  }: Pick<NodePrice, 'instanceType' | 'capacityType'> & { zone: string }): boolean {
    const type = this.typeNamed(instanceType);
    return type !== undefined && (capacityType !== 'spot' || type.spotPrices?.[zone] !== undefined);
  }

  typeNamed(name: string | undefined): InstanceType | undefined {
    return typeNamed(this.#catalog, name);
  }
}
