import { getOrCreate, sumBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { GIB } from '../../model/values/quantity.ts';
import { type Resources, sumResources } from '../../model/values/resources.ts';
import type { SizedInstanceType } from '../offerings/node-offering.ts';
import { isAccelerator } from '../offerings/resolve-provisioner.ts';

export interface Load {
  labels: Readonly<Record<string, string>>;
  /** Of the pods that would move. */
  requests: Resources;
  /** The on-demand list price of its type. */
  listPrice: number;
}

/** What a core may be worth in GiB of memory. Compute, general and memory types lie along the middle of this range. */
const EXCHANGE_RATES = [0.5, 2, 4, 6, 8, 10, 12, 16, 24, 64];

/**
 * Estimates the share of a node's price that its pods do not account for, with CPU, memory and devices each valued at
 * the least that they can be had for. It only decides which moves are tried first.
 */
export function wasteGauge(machines: readonly SizedInstanceType[], loads: readonly Load[]): (load: Load) => number {
  const total = sumResources(loads.map(({ requests }) => requests));
  const gauges = new Map<string | undefined, (requests: Resources) => number>();
  return ({ labels, requests, listPrice }) => {
    const arch = labels[LABEL.arch];
    const worthOf = getOrCreate(gauges, arch, () => {
      const alike = machines.filter(({ type }) => type.arch === arch);
      return valuation(alike.length > 0 ? alike : machines, total);
    });
    return listPrice > 0 ? Math.max(0, 1 - worthOf(requests) / listPrice) : 1;
  };
}

/** Of all exchange rates, the one that makes the whole workload dearest shows which resource is the scarce one. */
function valuation(machines: readonly SizedInstanceType[], total: Resources): (requests: Resources) => number {
  const leastPer = (amountOf: (resources: Resources) => number): number => {
    const prices = machines.map(({ type, allocatable }) => type.onDemandPrice / amountOf(allocatable));
    const least = Math.min(...prices.filter((price) => price > 0));
    return Number.isFinite(least) ? least : 0;
  };
  const valuations = EXCHANGE_RATES.map((rate) => {
    const units = ({ cpu = 0, memory = 0 }: Resources): number => (rate * cpu) / 1000 + memory / GIB;
    const price = leastPer(units);
    return (requests: Resources) => price * units(requests);
  });
  const plain = valuations.reduce((a, b) => (b(total) > a(total) ? b : a));
  const devices = Object.keys(total)
    .filter(isAccelerator)
    .map((name) => ({ name, price: leastPer((resources) => resources[name] ?? 0) }));
  return (requests) =>
    Math.max(
      plain(requests),
      sumBy(devices, ({ name, price }) => price * (requests[name] ?? 0)),
    );
}
