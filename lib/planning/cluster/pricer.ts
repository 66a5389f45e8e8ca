import type { PriceAdjustment } from '../../model/api/settings.ts';
import { allows } from '../../model/requirements.ts';
import { parseQuantity, type Quantity } from '../../model/values/quantity.ts';

const NANODOLLARS = 1e9;

export function parseDollars(quantity: Quantity): number {
  return parseQuantity(quantity, 9) / NANODOLLARS;
}

/** Clears a sum of prices of floating-point dust. */
export function roundDollars(dollars: number): number {
  return Math.round(dollars * NANODOLLARS) / NANODOLLARS;
}

export function formatDollars(dollars: number): string {
  return `$${Number(dollars.toFixed(4))}`;
}

/** What an offering really costs an hour, given its list price and its labels. */
export type Pricing = (listPrice: number, labelOf: (key: string) => string | undefined) => number;

/** Of the adjustments that match, the first with a price or a percentage applies, and every cost per node is added. */
export function pricingOf(adjustments: readonly PriceAdjustment[]): Pricing {
  if (adjustments.length === 0) return (listPrice) => listPrice;
  const parsed = adjustments.map(({ requirements, percent, pricePerHour, perNodePerHour }) => ({
    requirements,
    percent,
    price: pricePerHour === undefined ? undefined : parseDollars(pricePerHour),
    perNode: parseDollars(perNodePerHour ?? 0),
  }));
  return (listPrice, labelOf) => {
    let price: number | undefined;
    let perNode = 0;
    for (const adjustment of parsed) {
      if (!adjustment.requirements.every((requirement) => allows(requirement, labelOf(requirement.key)))) continue;
      perNode += adjustment.perNode;
      if (adjustment.price === undefined && adjustment.percent === undefined) continue;
      price ??= (adjustment.price ?? listPrice) * (1 + (adjustment.percent ?? 0) / 100);
    }
    return roundDollars((price ?? listPrice) + perNode);
  };
}
