import type { SettingsSpec } from '../../model/api/settings.ts';
import { type CapacityType, type Catalog, listPrice } from '../../model/catalog/catalog.ts';
import type { Labels } from '../../model/objects/meta.ts';
import type { PlannedNode } from '../../model/plan.ts';
import { labelValue } from '../../model/requirements.ts';
import { indexBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { labelOf } from '../../scheduling/place.ts';
import type { ClusterNode } from '../cluster/nodes.ts';
import { pricingOf } from '../cluster/pricer.ts';
import { typeLabel } from '../offerings/node-offering.ts';

/** What a running node costs today. A claim holds the price at launch, which a new node must not be compared with. */
export interface Quote {
  instanceType: string | undefined;
  capacityType: CapacityType;
  /** After price adjustments. */
  pricePerHour: number;
  /** False for a type that the catalog lacks, and for a spot node that is counted at its on-demand price. */
  isKnown: boolean;
}

/** How Karpenter, EKS node groups, and kOps and eksctl mark a spot node. */
const SPOT_LABELS = [
  LABEL.capacityType,
  'eks.amazonaws.com/capacityType',
  'node.kubernetes.io/lifecycle',
  'node-lifecycle',
];

export class Quotes {
  readonly #types;
  readonly #pricing;

  constructor(catalog: Catalog, settings: Pick<SettingsSpec, 'priceAdjustments'>) {
    this.#types = indexBy(catalog.instanceTypes, ({ name }) => name);
    this.#pricing = pricingOf(settings.priceAdjustments);
  }

  of({ labels: own, claim }: ClusterNode): Quote {
    const labels: Labels = { ...own, ...claim?.spec.labels, ...claim?.status.instance?.labels };
    const isSpot = SPOT_LABELS.some((key) => labelValue(labels, key)?.toLowerCase() === 'spot');
    const capacityType = claim?.spec.capacityType ?? (isSpot ? 'spot' : 'on-demand');
    const instanceType =
      claim?.status.instance?.instanceType ?? labels[LABEL.instanceType] ?? labels['beta.kubernetes.io/instance-type'];
    const zone = labels[LABEL.zone] ?? '';
    const type = this.#types.get(instanceType ?? '');
    if (!type) {
      return { instanceType, capacityType, pricePerHour: claim?.status.instance?.pricePerHour ?? 0, isKnown: false };
    }
    const pricePerHour = this.#pricing(listPrice(type, capacityType, zone), (key) =>
      key === LABEL.capacityType ? capacityType : (labelOf({ labels, taints: [] }, key) ?? typeLabel(type, key)),
    );
    return { instanceType, capacityType, pricePerHour, isKnown: this.isKnown({ instanceType, capacityType, zone }) };
  }

  isKnown(offering: Pick<PlannedNode, 'capacityType' | 'zone'> & { instanceType: string | undefined }): boolean {
    const type = this.#types.get(offering.instanceType ?? '');
    return type !== undefined && (offering.capacityType !== 'spot' || type.spotPrices?.[offering.zone] !== undefined);
  }
}
