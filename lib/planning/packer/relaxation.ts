import { type BinType, podsIn, type Shape, type ShapeCount } from './model.ts';
import { type AntiAffinityGroup, antiAffinityGroupsOf, isInGroup } from './node-counters.ts';
import { CoveringProgram, type LpColumn } from './simplex.ts';

/*
 * The LP relaxation of the packing, in which pods can be split across nodes and nodes bought in fractions. It finds the
 * cheapest mix of bin types that has enough of every resource. Its cost is a lower bound, and its dual prices say what
 * a millicore or a byte is worth to this batch, which gives each shape a value.
 *
 * The resources are the dimensions of size, followed by the largest anti-affinity groups, since a node has only so many
 * slots for each. There is one row for each resource of each demand class.
 */

/** A bin type, with the highest value that its contents can have. That is never more than its price. */
export interface Rating {
  binType: BinType;
  maxValue: number;
}

export interface LinearRelaxation {
  /** The best value for money first. */
  ratings: Rating[];
  /** No packing costs less. */
  lowerBound: number;
  /** How many nodes the fractional solution uses. */
  nodes: number;
  /** The batch's anti-affinity groups, by counter. */
  groups: Map<number, AntiAffinityGroup>;
}

/** Shapes with the same eligibility, or with several rare ones. Each class has its own dual price for each resource. */
interface DemandClass {
  /** One bin set for each eligibility in the class. */
  sets: number[];
  items: ShapeCount[];
  /** By resource. */
  demand: number[];
  /** By resource: its row in the programme, or -1 where there is no demand. */
  rows: number[];
}

/** A bin type in the programme's terms: the share of each row's demand that one node could meet. */
interface Supply extends Rating {
  /** Grouped by resource. */
  rows: number[];
  shares: number[];
  /** Where in `rows` each resource ends. */
  ends: number[];
}

const MAX_DEMAND_CLASSES = 10;
const MAX_GROUPS = 3;
/** The share of the batch's cost that each dimension adds to `sizeValue`, so that one priced at zero still counts. */
const NOMINAL_SHARE = 0.01;

function slotsIn({ counter }: AntiAffinityGroup, shape: Shape): number {
  return shape.caps.length > 0 && isInGroup(shape, counter) ? 1 : 0;
}

function demandOf(items: readonly ShapeCount[], groups: readonly AntiAffinityGroup[]): number[] {
  const demand = new Array<number>(items[0]!.shape.size.length + groups.length).fill(0);
  for (let i = 0; i < items.length; i++) {
    const { shape, count } = items[i]!;
    const { size } = shape;
    for (let d = 0; d < size.length; d++) demand[d]! += size[d]! * count;
    for (let c = 0; c < groups.length; c++) demand[size.length + c]! += slotsIn(groups[c]!, shape) * count;
  }
  return demand;
}

function demandClassesOf(items: readonly ShapeCount[], groups: readonly AntiAffinityGroup[]): DemandClass[] {
  const byEligibility: ShapeCount[][] = [];
  for (let i = 0; i < items.length; i++) {
    const { eligibility } = items[i]!.shape;
    byEligibility[eligibility] ??= [];
    byEligibility[eligibility].push(items[i]!);
  }
  const largestFirst = byEligibility.filter(Boolean).sort((a, b) => b.length - a.length);
  const merged = largestFirst.slice(0, MAX_DEMAND_CLASSES).map((eligibility) => [eligibility]);
  if (largestFirst.length > MAX_DEMAND_CLASSES) merged.push(largestFirst.slice(MAX_DEMAND_CLASSES));

  let rows = 0;
  return merged.map((together) => {
    const members = together.length === 1 ? together[0]! : together.flat();
    const demand = demandOf(members, groups);
    const sets = together.map((eligibility) => eligibility[0]!.shape.binSet);
    return { sets, items: members, demand, rows: demand.map((amount) => (amount > 0 ? rows++ : -1)) };
  });
}

function supplyOf(binType: BinType, classes: readonly DemandClass[], groups: readonly AntiAffinityGroup[]): Supply {
  const { room, binMasks } = binType;
  const served = classes.filter(({ sets }) => sets.some((set) => binMasks[set] !== 0));
  const supply: Supply = { binType, maxValue: Number.NaN, rows: [], shares: [], ends: [] };
  for (let r = 0; r < room.length + groups.length; r++) {
    let wanted = 0;
    for (let b = 0; b < served.length; b++) wanted += served[b]!.demand[r]!;
    // Room beyond the total demand has no value, which keeps a small batch off a huge node.
    const amount = Math.min(wanted, r < room.length ? room[r]! : groups[r - room.length]!.most);
    for (let b = 0; b < served.length; b++) {
      const { rows, demand } = served[b]!;
      if (rows[r]! < 0) continue;
      supply.rows.push(rows[r]!);
      supply.shares.push(amount / demand[r]!);
    }
    supply.ends.push(supply.rows.length);
  }
  return supply;
}

/** A node's value when each resource goes to the class with the highest dual price. Adds those rows to `chosen`. */
function maxValueOf({ rows, shares, ends }: Supply, prices: Float64Array, chosen?: number[]): number {
  let maxValue = 0;
  for (let r = 0, i = 0; r < ends.length; r++) {
    let highest = 0;
    let best = -1;
    for (; i < ends[r]!; i++) {
      const value = prices[rows[i]!]! * shares[i]!;
      if (value > highest) {
        highest = value;
        best = i;
      }
    }
    maxValue += highest;
    if (best >= 0) chosen?.push(best);
  }
  return maxValue;
}

/** Adds the column with the best value for money at the current dual prices, until none is worth more than it costs. */
function solve(supplies: readonly Supply[], rows: number, artificialCost: number): CoveringProgram<LpColumn> {
  const program = new CoveringProgram(new Array<number>(rows).fill(1), new Array<number>(rows).fill(artificialCost));
  for (let round = 0; round < 10 * rows + 10; round++) {
    let best = supplies[0]!;
    for (let i = 0; i < supplies.length; i++) {
      const supply = supplies[i]!;
      supply.maxValue = maxValueOf(supply, program.prices);
      if (supply.maxValue * best.binType.price > best.maxValue * supply.binType.price) best = supply;
    }
    const chosen: number[] = [];
    maxValueOf(best, program.prices, chosen);
    const column = { rows: chosen.map((i) => best.rows[i]!), amounts: chosen.map((i) => best.shares[i]!) };
    if (!program.tryColumn({ cost: best.binType.price, ...column })) break;
  }
  return program;
}

function setValues(
  demandClass: DemandClass,
  groups: readonly AntiAffinityGroup[],
  prices: Float64Array,
  nominal: readonly number[],
): void {
  const unitPrices = demandClass.rows.map((row, r) =>
    row < 0 ? 0 : Math.max(0, prices[row]!) / demandClass.demand[r]!,
  );
  for (let i = 0; i < demandClass.items.length; i++) {
    const { shape } = demandClass.items[i]!;
    let value = 0;
    let extra = Number.EPSILON;
    for (let d = 0; d < nominal.length; d++) {
      value += unitPrices[d]! * shape.size[d]!;
      extra += nominal[d]! * shape.size[d]!;
    }
    shape.sizeValue = value + extra;
    for (let c = 0; c < groups.length; c++) value += unitPrices[nominal.length + c]! * slotsIn(groups[c]!, shape);
    shape.value = value;
  }
}

/** Solves the relaxation, and sets the `value` and `sizeValue` of the batch's shapes. */
export function solveRelaxation(binTypes: readonly BinType[], items: readonly ShapeCount[]): LinearRelaxation {
  const groups = antiAffinityGroupsOf(items);
  const largest = [...groups.values()].sort((a, b) => b.pods / b.most - a.pods / a.most).slice(0, MAX_GROUPS);
  const classes = demandClassesOf(items, largest);
  const supplies = binTypes.map((binType) => supplyOf(binType, classes, largest));
  const rows = Math.max(...classes.flatMap((demandClass) => demandClass.rows)) + 1;
  // The artificial cost must exceed that of any real solution, as two of the most expensive nodes for each pod do.
  const { prices, solution, basis, cost } = solve(supplies, rows, 2 * binTypes.at(-1)!.price * podsIn(items));

  const nominal = items[0]!.shape.size.map((_, d) => {
    const demand = classes.reduce((sum, demandClass) => sum + demandClass.demand[d]!, 0);
    return demand > 0 ? (NOMINAL_SHARE * cost) / demand : 0;
  });
  for (const demandClass of classes) setValues(demandClass, largest, prices, nominal);
  return {
    ratings: supplies.sort((a, b) => b.maxValue / b.binType.price - a.maxValue / a.binType.price),
    lowerBound: cost,
    nodes: solution.reduce((nodes, amount, i) => (basis[i] ? nodes + amount : nodes), 0),
    groups,
  };
}
