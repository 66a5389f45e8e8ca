import { type Catalog, listPrice } from '../../model/catalog/catalog.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { standardKey } from '../../scheduling/place.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import { minValuesOf } from '../offerings/min-values.ts';
import type { ResolvedProvisioner, SizedInstanceType } from '../offerings/node-offering.ts';
import { labelSourceOf } from '../offerings/resolve-provisioner.ts';
import type { Setting } from './simulation.ts';

const COMPARED = ['cpu', 'memory', 'pods', 'ephemeral-storage'];

/**
 * Most types are no larger than some other that costs no more, and leaving those out makes a plan several times as
 * quick. Returns, for some pods, such a catalog if it cannot make their nodes dearer, and otherwise the whole.
 */
export function shortlister(
  { snapshot, catalog, settings }: Setting,
  pools: readonly ResolvedProvisioner[],
): (shapes: readonly PodShape[]) => Catalog {
  const isByPriceAlone =
    snapshot.priorities === undefined &&
    settings.priceAdjustments.length === 0 &&
    pools.every((pool) => minValuesOf(pool).length === 0);
  if (!isByPriceAlone) return () => catalog;

  const scarce = new Set(snapshot.shortages.map(({ instanceType }) => instanceType));
  const kept = new Set(pools.flatMap((pool) => unbeaten(pool, scarce)).map(({ type }) => type));
  const short = { ...catalog, instanceTypes: catalog.instanceTypes.filter((type) => kept.has(type)) };
  const tellsTypesApart = (key: string): boolean =>
    key !== LABEL.arch && key !== LABEL.os && labelSourceOf(key, catalog) === 'type';
  const known = new Map<string, boolean>();
  const isPlain = ({ requests, nodeRules, topologyRules }: PodShape): boolean =>
    Object.keys(requests).every((resource) => COMPARED.includes(resource)) &&
    ![
      ...nodeRules.selections.flatMap(({ terms }) => terms.flat()),
      ...topologyRules.map(({ counter }) => counter),
    ].some(({ key }) => getOrCreate(known, key, () => tellsTypesApart(standardKey(key))));
  return (shapes) => (shapes.every(isPlain) ? short : catalog);
}

function unbeaten(
  { instanceTypes: machines, placements: sites }: ResolvedProvisioner,
  scarce: ReadonlySet<string | undefined>,
): SizedInstanceType[] {
  const beats = (a: SizedInstanceType, b: SizedInstanceType): boolean =>
    a.type.arch === b.type.arch &&
    a.accelerated === b.accelerated &&
    COMPARED.every((resource) => (a.allocatable[resource] ?? 0) >= (b.allocatable[resource] ?? 0)) &&
    !scarce.has(a.type.name) &&
    sites.every(
      ({ zone, capacityType }) =>
        !b.type.zones.includes(zone) ||
        (a.type.zones.includes(zone) && listPrice(a.type, capacityType, zone) <= listPrice(b.type, capacityType, zone)),
    );
  const kept: SizedInstanceType[] = [];
  for (const machine of machines.toSorted((a, b) => a.type.onDemandPrice - b.type.onDemandPrice)) {
    if (!kept.some((other) => beats(other, machine))) kept.push(machine);
  }
  return kept;
}
