import { z } from 'zod';
import type { InstanceType } from '../../../lib/model/catalog/catalog.ts';
import { HOUR } from '../../../lib/model/values/duration.ts';
import { type Actions, action } from '../core/action.ts';
import type { AccountContext } from '../core/context.ts';
import { pageFields, paginate } from '../core/paging.ts';
import { type CapacityPools, priceOf } from './capacity-pools.ts';
import { applyFilters, filtersSchema, refusePagedIds, selectByKey } from './filters.ts';
import { architectureOf, describeInstanceType, isMetal } from './instance-type-info.ts';
import type { Network } from './network.ts';

const typesRequest = z.strictObject({
  InstanceTypes: z.array(z.string()).max(100).optional(),
  Filters: filtersSchema,
  ...pageFields(5, 100),
});

const offeringsRequest = z.strictObject({
  LocationType: z.enum(['region', 'availability-zone', 'availability-zone-id']).default('region'),
  Filters: filtersSchema,
  ...pageFields(5, 1000),
});

const spotPricesRequest = z.strictObject({
  InstanceTypes: z.array(z.string()).optional(),
  ProductDescriptions: z.array(z.string()).optional(),
  AvailabilityZone: z.string().optional(),
  // A price here never changes, so every period has the same history.
  StartTime: z.date().optional(),
  EndTime: z.date().optional(),
  Filters: filtersSchema,
  ...pageFields(1, 1000),
});

const TYPE_FILTERS: Record<string, (type: InstanceType) => string | string[]> = {
  'instance-type': ({ name }) => name,
  'bare-metal': (type) => String(isMetal(type)),
  'processor-info.supported-architecture': architectureOf,
  'supported-virtualization-type': () => 'hvm',
  'supported-root-device-type': () => 'ebs',
  'supported-usage-class': () => ['on-demand', 'spot'],
};

/** Spot price history lists every operating system unless it is told which. */
const PRICE_FACTORS = { 'Linux/UNIX': 1, Windows: 2.5 };

/** The calls from which a catalog is made. */
export function capacityActions(context: AccountContext, { catalog }: CapacityPools, { zoneIds }: Network): Actions {
  const locationsOf = ({ zones }: InstanceType, kind: z.output<typeof offeringsRequest>['LocationType']): string[] => {
    if (kind === 'region') return zones.length > 0 ? [context.region] : [];
    return kind === 'availability-zone' ? zones : zones.flatMap((zone) => zoneIds.get(zone) ?? []);
  };

  return {
    DescribeInstanceTypes: action(typesRequest, ({ InstanceTypes, Filters, MaxResults, NextToken }, caller) => {
      caller.authorize();
      refusePagedIds(InstanceTypes, MaxResults);
      const named = selectByKey(catalog.instanceTypes, InstanceTypes, ({ name }) => name, 'InvalidInstanceType');
      const matching = applyFilters(named, Filters, TYPE_FILTERS);
      const { page, ...next } = paginate(context, matching, { MaxResults: MaxResults ?? 100, NextToken });
      return { InstanceTypes: page.map(describeInstanceType), ...next };
    }),

    DescribeInstanceTypeOfferings: action(offeringsRequest, (input, caller) => {
      caller.authorize();
      const { LocationType, Filters, MaxResults = 1000, NextToken } = input;
      const offerings = catalog.instanceTypes.flatMap((type) =>
        locationsOf(type, LocationType).map((Location) => ({ InstanceType: type.name, LocationType, Location })),
      );
      const matching = applyFilters(offerings, Filters, {
        'instance-type': (offering) => offering.InstanceType,
        location: (offering) => offering.Location,
      });
      const { page, ...next } = paginate(context, matching, { MaxResults, NextToken });
      return { InstanceTypeOfferings: page, ...next };
    }),

    DescribeSpotPriceHistory: action(spotPricesRequest, (input, caller) => {
      caller.authorize();
      const products = Object.entries(PRICE_FACTORS).filter(
        ([name]) => input.ProductDescriptions?.includes(name) ?? true,
      );
      const prices = catalog.instanceTypes
        .filter(({ name }) => input.InstanceTypes?.includes(name) ?? true)
        .flatMap((type) =>
          type.zones.flatMap((zone) => products.map(([product, factor]) => ({ type, zone, product, factor }))),
        )
        .filter(({ zone }) => zone === (input.AvailabilityZone ?? zone));
      const matching = applyFilters(prices, input.Filters, {
        'instance-type': ({ type }) => type.name,
        'availability-zone': ({ zone }) => zone,
        'product-description': ({ product }) => product,
      });
      // This call alone ends with an empty token rather than none.
      const { page, NextToken = '' } = paginate(context, matching, { MaxResults: 1000, ...input });
      const SpotPriceHistory = page.map(({ type, zone, product, factor }) => ({
        InstanceType: type.name,
        AvailabilityZone: zone,
        AvailabilityZoneId: zoneIds.get(zone),
        ProductDescription: product,
        SpotPrice: (priceOf({ type, zone, capacityType: 'spot' }) * factor).toFixed(6),
        Timestamp: new Date(context.clock.now() - HOUR),
      }));
      return { SpotPriceHistory, NextToken };
    }),
  };
}
