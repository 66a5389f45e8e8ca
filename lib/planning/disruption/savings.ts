import type { ProvisionerSpec } from '../../model/api/provisioner.ts';
import type { LaunchOption, PlannedNode } from '../../model/plan.ts';
import { sumBy } from '../../model/values/collections.ts';
import { plural } from '../../model/values/text.ts';
import { formatDollars, roundDollars } from '../cluster/pricer.ts';
import { listOf } from '../explain/wording.ts';
import { minValuesOf } from '../offerings/min-values.ts';
import { type ResolvedProvisioner, typeLabel } from '../offerings/node-offering.ts';
import type { Blocker } from './move.ts';
import type { Quote } from './quotes.ts';

/** A spot replacement keeps this many types to choose from, or all that it has. Chasing one pool invites interruptions. */
const SPOT_TYPES = 5;

/** Some nodes, and what would be bought in their place. */
export interface Exchange {
  leaving: readonly Quote[];
  purchases: readonly PlannedNode[];
  evictions: number;
  minSaving: ProvisionerSpec['disruption']['minSaving'];
}

/** Less than any difference between two prices, so that a threshold of zero still asks for a saving. */
const LEAST_SAVING = 1e-6;

const costOf = (nodes: readonly { pricePerHour: number }[]): number => sumBy(nodes, (node) => node.pricePerHour);

export function savingOf({ leaving, purchases }: Pick<Exchange, 'leaving' | 'purchases'>): number {
  return roundDollars(costOf(leaving) - costOf(purchases));
}

/** Why an exchange is not worth its evictions, if it is not. */
export function shortfallOf(exchange: Exchange): Blocker | undefined {
  const { leaving, purchases, evictions } = exchange;
  // A node that nothing replaces saves its price, even one that is not known.
  if (purchases.length === 0 && leaving.some(({ isKnown }) => !isKnown)) return undefined;
  const guessed = leaving.find((quote) => !quote.isKnown && !isComparable(quote, purchases));
  if (guessed) {
    const what = `${guessed.capacityType} ${guessed.instanceType ?? 'nodes of its type'}`;
    return { code: 'NoSaving', message: `Its pods need a new node, and the catalog has no price for ${what}.` };
  }
  const saving = savingOf(exchange);
  if (saving < LEAST_SAVING) {
    return {
      code: 'NoSaving',
      message: 'Its pods do not all fit on other nodes, and no cheaper nodes would hold them.',
    };
  }
  const least = leastSavingOf(exchange);
  if (saving >= least) return undefined;
  const deed = purchases.length > 0 ? `Replacing it with ${typesOf(purchases)}` : 'Removing it';
  const message = `${deed} would save ${formatDollars(saving)} an hour, and minSaving asks ${formatDollars(least)} for evicting ${plural(evictions, 'pod')}.`;
  return { code: 'SavingTooSmall', message };
}

/**
 * The purchases with only those options that keep the least saving, whichever of them EC2 launches. So every move
 * lowers the bill, and moves must come to an end.
 */
export function secured(
  exchange: Exchange,
  pools: ReadonlyMap<string, ResolvedProvisioner>,
): readonly PlannedNode[] | Blocker {
  const { leaving, purchases } = exchange;
  const stretch = Math.max(1, (costOf(leaving) - leastSavingOf(exchange)) / costOf(purchases));
  const trimmed = purchases.map((node) => upTo(node, node.pricePerHour * stretch));
  const lack = trimmed.map((node, i) => lackOf(node, purchases[i] ?? node, pools.get(node.provisioner))).find(Boolean);
  return lack
    ? { code: 'TooFewAlternatives', message: `${typesOf(purchases)} would cost less, but ${lack}.` }
    : trimmed;
}

export function typesOf(nodes: readonly PlannedNode[]): string {
  return listOf(nodes.map(({ instanceType }) => instanceType));
}

function leastSavingOf({ leaving, evictions, minSaving: { perPod, percent } }: Exchange): number {
  return roundDollars(Math.max(LEAST_SAVING, Number(perPod) * evictions, (costOf(leaving) * percent) / 100));
}

/** Where spot prices are unknown, on-demand prices stand in for them. That is fair only between spot nodes. */
function isComparable({ capacityType, pricePerHour }: Quote, purchases: readonly PlannedNode[]): boolean {
  return pricePerHour > 0 && capacityType === 'spot' && purchases.every((node) => node.capacityType === 'spot');
}

function upTo(node: PlannedNode, ceiling: number): PlannedNode {
  const options = node.options.flatMap((option): LaunchOption[] => {
    const zones = Object.entries(option.pricePerHourByZone).filter(([, price]) => price <= ceiling);
    return zones.length > 0 ? [{ ...option, pricePerHourByZone: Object.fromEntries(zones) }] : [];
  });
  return { ...node, options };
}

function lackOf(trimmed: PlannedNode, whole: PlannedNode, pool: ResolvedProvisioner | undefined): string | undefined {
  const kept = trimmed.options.length;
  const wanted = Math.min(SPOT_TYPES, whole.options.length);
  if (trimmed.capacityType === 'spot' && kept < wanted) {
    return `a spot node needs ${wanted} types that save enough, and there ${kept === 1 ? 'is' : 'are'} only ${kept}`;
  }
  const names = new Set(trimmed.options.map(({ instanceType }) => instanceType));
  const machines = pool?.instanceTypes.filter(({ type }) => names.has(type.name)) ?? [];
  const unmet = (pool ? minValuesOf(pool) : []).find(
    ({ key, minValues }) => new Set(machines.flatMap(({ type }) => typeLabel(type, key) ?? [])).size < minValues,
  );
  return unmet && `too few types save enough to meet minValues ${unmet.minValues} of ${unmet.key}`;
}
