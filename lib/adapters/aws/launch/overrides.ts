import type { LaunchIntent } from '../../../controllers/ports/cloud.ts';
import type { ResolvedTemplate } from '../../../model/api/node-template.ts';
import type { Catalog, InstanceType } from '../../../model/catalog/catalog.ts';
import { meetsAll } from '../../../model/requirements.ts';
import { getOrCreate, indexBy } from '../../../model/values/collections.ts';
import { misconfigured } from '../api/template-error.ts';

/** One way to launch a planned node. */
export interface Offering {
  instanceType: string;
  zone: string;
  subnetID: string;
  imageID: string;
  /** Lowest first. A type has one rank in all the zones where it costs the same, which leaves the zone to EC2. */
  rank: number;
}

/** That many come to about 100 KB on the wire. EC2 has been seen to refuse requests at about 145 KB. */
const MOST_OFFERINGS = 300;

const typesByName = new WeakMap<Catalog, Map<string, InstanceType>>();

/** The planned offering, then the others by the plan's prices, as far as they have an image and a subnet. */
export function rankOfferings(intent: LaunchIntent, subnetByZone: ReadonlyMap<string, string>): Offering[] {
  const { node, catalog, resolved } = intent;
  const types = getOrCreate(typesByName, catalog, () => indexBy(catalog.instanceTypes, ({ name }) => name));
  const bootable = node.options.flatMap((option) => {
    const imageID = imageFor(types.get(option.instanceType), resolved);
    return imageID ? [{ ...option, imageID }] : [];
  });
  if (bootable.length === 0) throw misconfigured('amiSelectorTerms', `no image suits ${node.instanceType}`);

  const offerings = bootable.flatMap(({ instanceType, imageID, pricePerHourByZone }) =>
    Object.entries(pricePerHourByZone).flatMap(([zone, price]) => {
      const subnetID = subnetByZone.get(zone);
      const isAsPlanned = instanceType === node.instanceType && price <= node.pricePerHour;
      return subnetID ? [{ instanceType, zone, subnetID, imageID, cost: isAsPlanned ? -1 : price }] : [];
    }),
  );
  if (offerings.length === 0) throw misconfigured('subnetSelectorTerms', `no subnet lies in ${node.zone}`);

  const ranks = new Map<string, number>();
  return offerings
    .sort((a, b) => a.cost - b.cost || Number(b.zone === node.zone) - Number(a.zone === node.zone))
    .slice(0, MOST_OFFERINGS)
    .map(({ cost, ...offering }) => ({
      ...offering,
      rank: getOrCreate(ranks, `${offering.instanceType} ${cost}`, () => ranks.size),
    }));
}

function imageFor(type: InstanceType | undefined, { amis }: ResolvedTemplate): string | undefined {
  return type && amis.find(({ requirements }) => meetsAll(requirements, type.labels))?.id;
}
