import type { LaunchIntent } from '../../../controllers/ports/cloud.ts';
import type { ResolvedTemplate } from '../../../model/api/node-template.ts';
import { type InstanceType, typeNamed } from '../../../model/catalog/catalog.ts';
import { meetsAll } from '../../../model/requirements.ts';
import { getOrCreate } from '../../../model/values/collections.ts';
import { misconfigured } from '../api/template-error.ts';

/** One override of a CreateFleet request: an instance type and subnet that EC2 may choose for a planned node. */
export interface RankedOverride {
  instanceType: string;
  zone: string;
  subnetID: string;
  imageID: string;
  /** Lowest first. A type has one rank in all the zones where it costs the same, unless the node prefers its zone. */
  rank: number;
}

/** This many make a request of about 100 KB. EC2 has been seen to refuse requests at about 145 KB. */
const MAX_OVERRIDES = 300;

/** The planned instance type first, then its alternatives by price. Those with no image or subnet are left out. */
export function rankOverrides(intent: LaunchIntent, subnetByZone: ReadonlyMap<string, string>): RankedOverride[] {
  const { node, catalog, resolved } = intent;
  const bootable = node.options.flatMap((option) => {
    const imageID = imageFor(typeNamed(catalog, option.instanceType), resolved);
    return imageID ? [{ ...option, imageID }] : [];
  });
  if (bootable.length === 0) throw misconfigured('amiSelectorTerms', `no image suits ${node.instanceType}`);

  const overrides = bootable.flatMap(({ instanceType, imageID, pricePerHourByZone }) =>
    Object.entries(pricePerHourByZone).flatMap(([zone, price]) => {
      const subnetID = subnetByZone.get(zone);
      const isAsPlanned = instanceType === node.instanceType && price <= node.pricePerHour;
      return subnetID ? [{ instanceType, zone, subnetID, imageID, cost: isAsPlanned ? -1 : price }] : [];
    }),
  );
  if (overrides.length === 0) throw misconfigured('subnetSelectorTerms', `no subnet lies in ${node.zone}`);

  const isPreferred = (zone: string): boolean => node.prefersZone === true && zone === node.zone;
  const ranks = new Map<string, number>();
  return overrides
    .sort((a, b) => a.cost - b.cost || Number(b.zone === node.zone) - Number(a.zone === node.zone))
    .slice(0, MAX_OVERRIDES)
    .map(({ cost, ...override }) => ({
      ...override,
      rank: getOrCreate(ranks, `${override.instanceType} ${cost} ${isPreferred(override.zone)}`, () => ranks.size),
    }));
}

function imageFor(type: InstanceType | undefined, { amis }: ResolvedTemplate): string | undefined {
  return type && amis.find(({ requirements }) => meetsAll(requirements, type.labels))?.id;
}
