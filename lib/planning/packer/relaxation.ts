import { type Offer, type Part, podsIn, type Shape } from './model.ts';
import { type Crowd, crowdsOf, isInCrowd } from './node-counters.ts';
import { type Column, CoveringProgram } from './simplex.ts';

/*
 * Prices each resource by pretending that pods are liquid: the cheapest fractional mix of nodes that has enough of
 * everything is a small linear programme, and its dual prices say what a millicore or a byte is worth to this batch.
 * The resources are the dimensions of size and then the largest crowds, since a node has only so many places in each.
 */

/** An offer, with the most that its contents can be worth. That is never more than its price. */
export interface Quote {
  offer: Offer;
  worth: number;
}

export interface Valuation {
  /** The best value for money first. */
  quotes: Quote[];
  /** No packing costs less. */
  bound: number;
  /** How many nodes the liquid would fill. */
  nodes: number;
  /** By counter. */
  crowds: Map<number, Crowd>;
}

/** The shapes of one family, or of several small ones. Each buyer pays its own price for each resource. */
interface Buyer {
  /** One bin set of each family. */
  sets: number[];
  parts: Part[];
  /** By resource. */
  demand: number[];
  /** By resource: its row in the programme, or -1 where there is no demand. */
  rows: number[];
}

/** A quote in the programme's terms: the share of each row's demand that one node could meet. */
interface Supplier extends Quote {
  /** Those of each resource stand together. */
  rows: number[];
  shares: number[];
  /** Where in `rows` each resource ends. */
  ends: number[];
}

const MOST_BUYERS = 10;
const MOST_CROWDS = 3;
/** The share of the batch's cost that each dimension adds to `bulk`, so that what is free is still packed with care. */
const NOMINAL_SHARE = 0.01;

function placesIn({ counter }: Crowd, shape: Shape): number {
  return shape.caps.length > 0 && isInCrowd(shape, counter) ? 1 : 0;
}

function demandOf(parts: readonly Part[], crowds: readonly Crowd[]): number[] {
  const demand = new Array<number>(parts[0]!.shape.size.length + crowds.length).fill(0);
  for (let i = 0; i < parts.length; i++) {
    const { shape, count } = parts[i]!;
    const { size } = shape;
    for (let d = 0; d < size.length; d++) demand[d]! += size[d]! * count;
    for (let c = 0; c < crowds.length; c++) demand[size.length + c]! += placesIn(crowds[c]!, shape) * count;
  }
  return demand;
}

function buyersOf(parts: readonly Part[], crowds: readonly Crowd[]): Buyer[] {
  const families: Part[][] = [];
  for (let i = 0; i < parts.length; i++) {
    const { family } = parts[i]!.shape;
    families[family] ??= [];
    families[family].push(parts[i]!);
  }
  const largestFirst = families.filter(Boolean).sort((a, b) => b.length - a.length);
  const merged = largestFirst.slice(0, MOST_BUYERS).map((family) => [family]);
  if (largestFirst.length > MOST_BUYERS) merged.push(largestFirst.slice(MOST_BUYERS));

  let rows = 0;
  return merged.map((together) => {
    const members = together.length === 1 ? together[0]! : together.flat();
    const demand = demandOf(members, crowds);
    const sets = together.map((family) => family[0]!.shape.binSet);
    return { sets, parts: members, demand, rows: demand.map((amount) => (amount > 0 ? rows++ : -1)) };
  });
}

function supplierOf(offer: Offer, buyers: readonly Buyer[], crowds: readonly Crowd[]): Supplier {
  const { room, sites } = offer;
  const served = buyers.filter(({ sets }) => sets.some((set) => sites[set] !== 0));
  const supplier: Supplier = { offer, worth: Number.NaN, rows: [], shares: [], ends: [] };
  for (let r = 0; r < room.length + crowds.length; r++) {
    let wanted = 0;
    for (let b = 0; b < served.length; b++) wanted += served[b]!.demand[r]!;
    // What nobody wants is worth nothing, which keeps a small batch off a huge node.
    const amount = Math.min(wanted, r < room.length ? room[r]! : crowds[r - room.length]!.most);
    for (let b = 0; b < served.length; b++) {
      const { rows, demand } = served[b]!;
      if (rows[r]! < 0) continue;
      supplier.rows.push(rows[r]!);
      supplier.shares.push(amount / demand[r]!);
    }
    supplier.ends.push(supplier.rows.length);
  }
  return supplier;
}

/** What a node is worth when each resource goes to the buyer that pays most. Lists the winning bids, if asked to. */
function auction({ rows, shares, ends }: Supplier, prices: Float64Array, winners?: number[]): number {
  let worth = 0;
  for (let r = 0, i = 0; r < ends.length; r++) {
    let highest = 0;
    let winner = -1;
    for (; i < ends[r]!; i++) {
      const bid = prices[rows[i]!]! * shares[i]!;
      if (bid > highest) {
        highest = bid;
        winner = i;
      }
    }
    worth += highest;
    if (winner >= 0) winners?.push(winner);
  }
  return worth;
}

/** Buys from the best supplier at the current prices, until none is worth more than it costs. */
function solve(suppliers: readonly Supplier[], rows: number, stopgap: number): CoveringProgram<Column> {
  const program = new CoveringProgram(new Array<number>(rows).fill(1), new Array<number>(rows).fill(stopgap));
  for (let round = 0; round < 10 * rows + 10; round++) {
    let best = suppliers[0]!;
    for (let i = 0; i < suppliers.length; i++) {
      const supplier = suppliers[i]!;
      supplier.worth = auction(supplier, program.prices);
      if (supplier.worth * best.offer.price > best.worth * supplier.offer.price) best = supplier;
    }
    const won: number[] = [];
    auction(best, program.prices, won);
    const column = { rows: won.map((i) => best.rows[i]!), amounts: won.map((i) => best.shares[i]!) };
    if (!program.offer({ cost: best.offer.price, ...column })) break;
  }
  return program;
}

function setValues(buyer: Buyer, crowds: readonly Crowd[], prices: Float64Array, nominal: readonly number[]): void {
  const unitPrices = buyer.rows.map((row, r) => (row < 0 ? 0 : Math.max(0, prices[row]!) / buyer.demand[r]!));
  for (let i = 0; i < buyer.parts.length; i++) {
    const { shape } = buyer.parts[i]!;
    let value = 0;
    let extra = Number.EPSILON;
    for (let d = 0; d < nominal.length; d++) {
      value += unitPrices[d]! * shape.size[d]!;
      extra += nominal[d]! * shape.size[d]!;
    }
    shape.bulk = value + extra;
    for (let c = 0; c < crowds.length; c++) value += unitPrices[nominal.length + c]! * placesIn(crowds[c]!, shape);
    shape.value = value;
  }
}

/** Prices a batch, and sets the `value` and `bulk` of its shapes. */
export function appraise(offers: readonly Offer[], parts: readonly Part[]): Valuation {
  const crowds = crowdsOf(parts);
  const largest = [...crowds.values()].sort((a, b) => b.pods / b.most - a.pods / a.most).slice(0, MOST_CROWDS);
  const buyers = buyersOf(parts, largest);
  const suppliers = offers.map((offer) => supplierOf(offer, buyers, largest));
  const rows = Math.max(...buyers.flatMap((buyer) => buyer.rows)) + 1;
  // A node for each pod is dearer than any mix.
  const { prices, bought, basis, cost } = solve(suppliers, rows, 2 * offers.at(-1)!.price * podsIn(parts));

  const nominal = parts[0]!.shape.size.map((_, d) => {
    const demand = buyers.reduce((sum, buyer) => sum + buyer.demand[d]!, 0);
    return demand > 0 ? (NOMINAL_SHARE * cost) / demand : 0;
  });
  for (const buyer of buyers) setValues(buyer, largest, prices, nominal);
  return {
    quotes: suppliers.sort((a, b) => b.worth / b.offer.price - a.worth / a.offer.price),
    bound: cost,
    nodes: bought.reduce((nodes, amount, i) => (basis[i] ? nodes + amount : nodes), 0),
    crowds,
  };
}
