import { sumBy } from '../../model/values/collections.ts';

/*
 * Concentration measures how much the loss of one node or one zone would hurt. It is 0 while none holds more than half,
 * so nothing is paid for spreading further than that. Launches lower it, and moves avoid raising it.
 */

/** A node fails more often than a zone. */
const NODE_WEIGHT = 2;

/** Where a replica runs. A node that is not launched yet may have no zone. */
export interface Location {
  hostname: string;
  zone: string | undefined;
}

/** Where the replicas of one workload are. */
export class ReplicaLocations {
  readonly total: number;
  readonly byNode = new Map<string, number>();
  readonly byZone = new Map<string, number>();

  constructor(total: number) {
    this.total = total;
  }

  /** The most that a node or a zone should hold. */
  get half(): number {
    return Math.ceil(this.total / 2);
  }

  get nodeConcentration(): number {
    return NODE_WEIGHT * sumBy(this.byNode.values(), (count) => this.#concentrationOf(count));
  }

  get zoneConcentration(): number {
    return sumBy(this.byZone.values(), (count) => this.#concentrationOf(count));
  }

  get concentration(): number {
    return this.nodeConcentration + this.zoneConcentration;
  }

  /** A negative count takes replicas away. */
  add({ hostname, zone }: Location, count: number): void {
    addTo(this.byNode, hostname, count);
    if (zone !== undefined) addTo(this.byZone, zone, count);
  }

  changeZone(from: string, to: string, count: number): void {
    addTo(this.byZone, from, -count);
    addTo(this.byZone, to, count);
  }

  move(from: Location, to: Location): void {
    this.add(from, -1);
    this.add(to, 1);
  }

  /** By how much the concentration would fall if one replica moved. */
  gainOfMove(from: Location, to: Location): number {
    return (
      NODE_WEIGHT * this.#gain(this.byNode, from.hostname, to.hostname, 1) + this.gainOfZones(from.zone, to.zone, 1)
    );
  }

  /** By how much it would fall if some replicas changed zones together with their node. */
  gainOfZones(from: string | undefined, to: string | undefined, count: number): number {
    return from === undefined || to === undefined ? 0 : this.#gain(this.byZone, from, to, count);
  }

  #gain(counts: ReadonlyMap<string, number>, from: string, to: string, count: number): number {
    if (from === to) return 0;
    const inFrom = counts.get(from) ?? 0;
    const inTo = counts.get(to) ?? 0;
    const before = this.#concentrationOf(inFrom) + this.#concentrationOf(inTo);
    return before - this.#concentrationOf(inFrom - count) - this.#concentrationOf(inTo + count);
  }

  /** The share of the replicas beyond half, and 1 more if that is all of them, since their loss is then an outage. */
  #concentrationOf(count: number): number {
    const beyondHalf = count - this.half;
    return beyondHalf > 0 ? beyondHalf / this.total + Number(count === this.total) : 0;
  }
}

/** Dollars an hour, by zone. */
export type ZoneBills = ReadonlyMap<string, number>;

/** Smaller differences of cost or concentration are errors of floating point. */
export const ROUNDING = 1e-9;

/** The zone that holds more than half of the bill, if one does, with its share. */
export function dominantZone(bills: ZoneBills): { zone: string; share: number } | undefined {
  const total = sumBy(bills.values(), (bill) => bill);
  for (const [zone, bill] of bills) if (bill > total / 2 + ROUNDING) return { zone, share: bill / total };
  return undefined;
}

/** From 0, up to a little over 1 with the whole bill in one zone. It jumps at half, so that the last step counts too. */
export function billConcentration(bills: ZoneBills): number {
  const dominant = dominantZone(bills);
  return dominant ? 0.1 + 2 * (dominant.share - 0.5) : 0;
}

export function addTo(amounts: Map<string, number>, key: string, change: number): void {
  const amount = (amounts.get(key) ?? 0) + change;
  if (amount === 0) amounts.delete(key);
  else amounts.set(key, amount);
}
