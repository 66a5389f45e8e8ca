import { listPrice } from '../../model/catalog/catalog.ts';
import type { Shortage } from '../../model/launch-failures.ts';
import type { Resident } from '../../scheduling/shapes.ts';
import type { Pricing } from '../cluster/pricer.ts';
import { daemonLoads } from './daemon-loads.ts';
import type { Dimensions } from './dimensions.ts';
import { chargesOf, type Limit } from './limits.ts';
import { groupLabel, type Machine, type NodeGroup, type Pool, type Site } from './node-offering.ts';
import type { Vector } from './vectors.ts';

export interface GroupContext {
  daemons: readonly Resident[];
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
export function nodeGroupsOf(pools: readonly Pool[], context: GroupContext): NodeGroup[] {
  const groups: NodeGroup[] = [];
  for (const pool of pools) addGroups(groups, pool, context);
  groups.sort((a, b) => a.cost - b.cost);
  groups.forEach((group, index) => {
    group.index = index;
  });
  return groups;
}

function addGroups(
  groups: NodeGroup[],
  pool: Pool,
  { daemons, dimensions, limits, pricing, shortages }: GroupContext,
): void {
  const loadOf = daemonLoads(daemons, pool);
  const machines = pool.machines.toSorted(
    (a, b) => a.type.onDemandPrice - b.type.onDemandPrice || (a.type.name < b.type.name ? -1 : 1),
  );
  const seeksDiversity = machines.length >= PLENTY_OF_TYPES && pool.sites.some((site) => site.capacityType === 'spot');
  for (const machine of machines) {
    const thin = seeksDiversity && hasFewPeers(machine, machines);
    let last: NodeGroup | undefined;
    for (const site of pool.sites) {
      if (!machine.type.zones.includes(site.zone)) continue;
      const spot = site.capacityType === 'spot';
      const price = priceOf(machine, site, pricing);
      const load = loadOf(machine, site);
      const room: Vector = last?.daemons === load ? last.room : dimensions.roomOf(machine, load);
      last = {
        index: 0,
        pool,
        machine,
        site,
        price,
        cost: spot ? price * SPOT_EDGE : price,
        tier: 0,
        thin: thin && spot,
        shortage: shortageOf(machine, site, shortages),
        daemons: load,
        room,
        charges: limits.length > 0 ? chargesOf(limits, pool.name, machine, price) : NONE,
        companions: NONE,
      };
      groups.push(last);
    }
  }
}

function priceOf(machine: Machine, site: Site, pricing: Pricing | undefined): number {
  const price = listPrice(machine.type, site.capacityType, site.zone);
  return pricing ? pricing(price, (key) => groupLabel({ machine, site }, key)) : price;
}

function shortageOf({ type }: Machine, site: Site, shortages: readonly Shortage[]): Shortage | undefined {
  if (shortages.length === 0) return undefined;
  return shortages.find(
    ({ instanceType = type.name, zone = site.zone, capacityType = site.capacityType }) =>
      instanceType === type.name && zone === site.zone && capacityType === site.capacityType,
  );
}

/** `machines` are sorted by price, so the large ones are found soonest from the end. */
function hasFewPeers({ type, accelerated }: Machine, machines: readonly Machine[]): boolean {
  let peers = 0;
  const isEnough = (peer: Machine): boolean =>
    peer.accelerated === accelerated &&
    peer.type.cpu >= type.cpu &&
    peer.type.memoryMiB >= type.memoryMiB &&
    ++peers === SPOT_TYPES_WANTED;
  return machines.findLast(isEnough) === undefined;
}
