import { countAppliesTo, type OfferingCount, type OfferingKey } from '../../model/offering.ts';
import type { PodInfo } from '../../scheduling/shapes.ts';
import type { Pricer } from '../cluster/pricer.ts';
import { daemonOverheads } from './daemon-overhead.ts';
import type { Dimensions } from './dimensions.ts';
import { type Limit, limitUsageOf } from './limits.ts';
import type { NodeOffering, ResolvedProvisioner, SizedInstanceType } from './node-offering.ts';

export interface OfferingContext {
  pricer: Pricer;
  offeringCounts: readonly OfferingCount[];
  limits: readonly Limit[];
  daemons: readonly PodInfo[];
  dimensions: Dimensions;
}

/** Enough to decide a tie, and too little to outweigh a difference in price. */
const SPOT_TIE_BREAKER = 1 - 1e-7;

/** A spot launch should have this many types to choose from, where the provisioner allows plenty. */
const SPOT_TYPES_WANTED = 5;
const PLENTY_OF_TYPES = 20;

const NONE: readonly never[] = [];

/** Every offering of every provisioner, cheapest first. Ties go by name, so the order of the input does not matter. */
export function listOfferings(provisioners: readonly ResolvedProvisioner[], context: OfferingContext): NodeOffering[] {
  const offerings: NodeOffering[] = [];
  for (const provisioner of provisioners) addOfferings(offerings, provisioner, context);
  offerings.sort((a, b) => a.cost - b.cost);
  offerings.forEach((offering, index) => {
    offering.index = index;
  });
  return offerings;
}

function addOfferings(offerings: NodeOffering[], provisioner: ResolvedProvisioner, context: OfferingContext): void {
  const { pricer, offeringCounts, limits, dimensions } = context;
  const overheadOf = daemonOverheads(context.daemons, provisioner);
  const instanceTypes = provisioner.instanceTypes.toSorted(
    (a, b) => a.type.onDemandPrice - b.type.onDemandPrice || (a.type.name < b.type.name ? -1 : 1),
  );
  const seeksDiversity =
    instanceTypes.length >= PLENTY_OF_TYPES &&
    provisioner.placements.some(({ capacityType }) => capacityType === 'spot');

  for (const sized of instanceTypes) {
    const { type } = sized;
    const hasFewAlternatives = seeksDiversity && hasFewAsLarge(sized, instanceTypes);
    let previous: NodeOffering | undefined;
    for (const placement of provisioner.placements) {
      const { zone, capacityType } = placement;
      if (!type.zones.includes(zone)) continue;
      const key = { type, zone, capacityType };
      const isSpot = capacityType === 'spot';
      const pricePerHour = pricer.ofOffering(key, placement.labels);
      const lowest = lowestCount(key, offeringCounts);
      const daemons = overheadOf(sized, placement);
      const offering: NodeOffering = {
        type,
        zone,
        capacityType,
        pricePerHour,
        count: lowest?.count ?? Infinity,
        index: 0,
        provisioner,
        sized,
        placement,
        cost: isSpot ? pricePerHour * SPOT_TIE_BREAKER : pricePerHour,
        tier: 0,
        lowSpotDiversity: isSpot && hasFewAlternatives,
        shortage: lowest?.shortage,
        daemons,
        room: previous?.daemons === daemons ? previous.room : dimensions.roomOf(sized, daemons),
        limitUsage: NONE,
        minValuesAlternatives: NONE,
      };
      if (limits.length > 0) offering.limitUsage = limitUsageOf(limits, offering);
      offerings.push(offering);
      previous = offering;
    }
  }
}

function lowestCount(key: OfferingKey, counts: readonly OfferingCount[]): OfferingCount | undefined {
  if (counts.length === 0) return undefined;
  return counts.filter((count) => countAppliesTo(count, key)).sort((a, b) => a.count - b.count)[0];
}

/** `instanceTypes` are sorted by price, so the large ones are found soonest from the end. */
function hasFewAsLarge({ type, accelerated }: SizedInstanceType, instanceTypes: readonly SizedInstanceType[]): boolean {
  let peers = 0;
  const isEnough = (peer: SizedInstanceType): boolean =>
    peer.accelerated === accelerated &&
    peer.type.cpu >= type.cpu &&
    peer.type.memoryMiB >= type.memoryMiB &&
    ++peers === SPOT_TYPES_WANTED;
  return instanceTypes.findLast(isEnough) === undefined;
}
