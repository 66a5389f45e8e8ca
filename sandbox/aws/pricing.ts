import { z } from 'zod';
import type { Catalog, InstanceType } from '../../lib/model/catalog/catalog.ts';
import { type Actions, action } from './core/action.ts';
import type { AccountContext } from './core/context.ts';
import { pageFields, paginate } from './core/paging.ts';
import { isMetal } from './ec2/instance-type-info.ts';

const fieldSchema = z.enum([
  'capacitystatus',
  'instanceType',
  'marketoption',
  'operatingSystem',
  'preInstalledSw',
  'productFamily',
  'regionCode',
  'tenancy',
]);
type ProductAttributes = Record<z.infer<typeof fieldSchema>, string>;

const requestSchema = z.strictObject({
  ServiceCode: z.literal('AmazonEC2'),
  FormatVersion: z.literal('aws_v1').optional(),
  Filters: z
    .array(z.strictObject({ Type: z.literal('TERM_MATCH'), Field: fieldSchema, Value: z.string() }))
    .default([]),
  ...pageFields(1, 100),
});

interface Product {
  attributes: ProductAttributes;
  pricePerHour: number;
}

/** Each type is listed many times over, so a query that lacks a filter meets prices that are not the one it wants. */
const VARIANTS: [differences: Partial<ProductAttributes>, priceFactor: number][] = [
  [{}, 1],
  [{ operatingSystem: 'Windows' }, 1.9],
  [{ preInstalledSw: 'SQL Web' }, 1.4],
  [{ capacitystatus: 'AllocatedCapacityReservation' }, 0],
  [{ tenancy: 'Host' }, 0],
];

export function pricingActions(context: AccountContext, catalog: Catalog): Actions {
  let products: Product[] | undefined;
  return {
    GetProducts: action(requestSchema, ({ Filters, MaxResults = 100, NextToken }, caller) => {
      caller.authorize();
      products ??= catalog.instanceTypes.flatMap((type) => productsOf(type, catalog.region));
      const matching = products.filter(({ attributes }) =>
        Filters.every(({ Field, Value }) => attributes[Field] === Value),
      );
      const { page, ...next } = paginate(context, matching, { MaxResults, NextToken });
      return { FormatVersion: 'aws_v1', PriceList: page.map(priceListItem), ...next };
    }),
  };
}

function productsOf(type: InstanceType, regionCode: string): Product[] {
  const linux: ProductAttributes = {
    instanceType: type.name,
    regionCode,
    operatingSystem: 'Linux',
    preInstalledSw: 'NA',
    capacitystatus: 'Used',
    marketoption: 'OnDemand',
    tenancy: isMetal(type) ? 'Dedicated' : 'Shared',
    productFamily: isMetal(type) ? 'Compute Instance (bare metal)' : 'Compute Instance',
  };
  return VARIANTS.map(([differences, factor]) => ({
    attributes: { ...linux, ...differences },
    pricePerHour: type.onDemandPrice * factor,
  }));
}

function priceListItem({ attributes: { productFamily, ...attributes }, pricePerHour }: Product): string {
  const sku = Object.values(attributes).join('-');
  const term = `${sku}.JRTCKXETXF`;
  const dimension = { unit: 'Hrs', pricePerUnit: { USD: pricePerHour.toFixed(10) } };
  return JSON.stringify({
    serviceCode: 'AmazonEC2',
    product: { sku, productFamily, attributes },
    terms: { OnDemand: { [term]: { sku, priceDimensions: { [`${term}.6YS6EN2CT7`]: dimension } } } },
  });
}
