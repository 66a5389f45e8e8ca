import { listPrice } from '../../model/catalog/catalog.ts';
import type { Shortage } from '../../model/launch-failures.ts';
import type { PodInfo } from '../../scheduling/shapes.ts';
import type { Pricing } from '../cluster/pricer.ts';
import { daemonOverheads } from './daemon-loads.ts';
import type { Dimensions } from './dimensions.ts';
import { type Limit, limitUsageOf } from './limits.ts';
import {
  type NodeOffering,
  offeringLabel,
  type Placement,
  type ResolvedProvisioner,
  type SizedInstanceType,
} from './node-offering.ts';
import type { Vector } from './vectors.ts';

export interface OfferingContext {
  daemons: readonly PodInfo[];
  dimensions: Dimensions;
  limits: readonly Limit[];
  /** Absent when list prices apply. */
  pricing: Pricing | undefined;
  /** Those still in force. */
  shortages: readonly Shortage[];
}

/** Enough to decide a tie, and too little to outweigh a difference in price. */
const SPOT_EDGE = 1 - 1e-7;

/** A spot launch should have this many types to choose from, where the provisioner allows plenty. */
const SPOT_TYPES_WANTED = 5;
const PLENTY_OF_TYPES = 20;

const NONE: readonly never[] = [];

/** Every offering of every pool, cheapest first. Ties are settled by name, so the order of the input is of no account. */
export function listOfferings(provisioners: readonly ResolvedProvisioner[], context: OfferingContext): NodeOffering[] {
  const offerings: NodeOffering[] = [];
  for (const provisioner of provisioners) addOfferings(offerings, provisioner, context);
  offerings.sort((a, b) => a.cost - b.cost);
  offerings.forEach((offering, index) => {
    offering.index = index;
  });
  return offerings;
}

function addOfferings(
  offerings: NodeOffering[],
  provisioner: ResolvedProvisioner,
  { daemons, dimensions, limits, pricing, shortages }: OfferingContext,
): void {
  const loadOf = daemonOverheads(daemons, provisioner);
  const instanceTypes = provisioner.instanceTypes.toSorted(
    (a, b) => a.type.onDemandPrice - b.type.onDemandPrice || (a.type.name < b.type.name ? -1 : 1),
  );
  const seeksDiversity =
    instanceTypes.length >= PLENTY_OF_TYPES &&
    provisioner.placements.some((placement) => placement.capacityType === 'spot');
  for (const sized of instanceTypes) {
    const lowSpotDiversity = seeksDiversity && hasFewPeers(sized, instanceTypes);
    let last: NodeOffering | undefined;
    for (const placement of provisioner.placements) {
      if (!sized.type.zones.includes(placement.zone)) continue;
      const spot = placement.capacityType === 'spot';
      const price = priceOf(sized, placement, pricing);
      const load = loadOf(sized, placement);
      const room: Vector = last?.daemons === load ? last.room : dimensions.roomOf(sized, load);
      last = {
        index: 0,
        provisioner,
        sized,
        placement,
        pricePerHour: price,
        cost: spot ? price * SPOT_EDGE : price,
        tier: 0,
        lowSpotDiversity: lowSpotDiversity && spot,
        shortage: shortageOf(sized, placement, shortages),
        daemons: load,
        room,
        limitUsage: limits.length > 0 ? limitUsageOf(limits, provisioner.name, sized, price) : NONE,
        minValuesAlternatives: NONE,
      };
      offerings.push(last);
    }
  }
}

function priceOf(sized: SizedInstanceType, placement: Placement, pricing: Pricing | undefined): number {
  const price = listPrice(sized.type, placement.capacityType, placement.zone);
  return pricing ? pricing(price, (key) => offeringLabel({ sized, placement }, key)) : price;
}

function shortageOf(
  { type }: SizedInstanceType,
  placement: Placement,
  shortages: readonly Shortage[],
): Shortage | undefined {
  if (shortages.length === 0) return undefined;
  return shortages.find(
    ({ instanceType = type.name, zone = placement.zone, capacityType = placement.capacityType }) =>
      instanceType === type.name && zone === placement.zone && capacityType === placement.capacityType,
  );
}

/** `machines` are sorted by price, so the large ones are found soonest from the end. */
function hasFewPeers({ type, accelerated }: SizedInstanceType, instanceTypes: readonly SizedInstanceType[]): boolean {
  let peers = 0;
  const isEnough = (peer: SizedInstanceType): boolean =>
    peer.accelerated === accelerated &&
    peer.type.cpu >= type.cpu &&
    peer.type.memoryMiB >= type.memoryMiB &&
    ++peers === SPOT_TYPES_WANTED;
  return instanceTypes.findLast(isEnough) === undefined;
}
