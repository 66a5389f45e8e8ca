/** A variable of the programme: each unit costs `cost`, and covers `amounts[i]` of the demand in `rows[i]`. */
export interface LpColumn {
  cost: number;
  rows: readonly number[];
  amounts: readonly number[];
}

const EPSILON = 1e-9;

/**
 * A covering linear programme: the cheapest fractional mix of columns that meets the demand of every row, solved by the
 * revised simplex method. Columns are added one at a time, so that a caller can generate them from the current dual
 * prices.
 */
export class CoveringProgram<T extends LpColumn> {
  /** The dual prices. By row: what one more unit of its demand would cost. */
  readonly prices: Float64Array;
  /** The basic columns. Undefined stands for a row's surplus variable or its artificial variable. */
  readonly basis: (T | undefined)[];
  /** The value of each basic variable. */
  readonly solution: Float64Array;
  readonly #demand: readonly number[];
  /** The inverse of the basis, column after column. */
  readonly #inverse: Float64Array[];
  readonly #direction: Float64Array;

  /** The first basis has an artificial variable for each row, at these costs, until real columns replace it. */
  constructor(demand: readonly number[], artificialCosts: readonly number[]) {
    this.prices = new Float64Array(artificialCosts);
    this.basis = demand.map(() => undefined);
    this.solution = new Float64Array(demand);
    this.#demand = demand;
    this.#inverse = demand.map((_, row) => new Float64Array(demand.length).fill(1, row, row + 1));
    this.#direction = new Float64Array(demand.length);
  }

  /** The objective value. */
  get cost(): number {
    return this.#demand.reduce((cost, amount, row) => cost + amount * this.prices[row]!, 0);
  }

  /** Pivots the column into the basis, if that lowers the cost. */
  tryColumn(column: T): boolean {
    if (!this.#pivot(column, column)) return false;
    const { prices } = this;
    // A negative dual price means that it is cheaper to exceed the row's demand, so its surplus variable enters.
    for (let row = 0, rounds = 0; row < prices.length && rounds < prices.length; row++) {
      if (prices[row]! >= -EPSILON || !this.#pivot({ cost: 0, rows: [row], amounts: [-1] }, undefined)) continue;
      row = -1;
      rounds++;
    }
    return true;
  }

  #pivot({ cost, rows, amounts }: LpColumn, entering: T | undefined): boolean {
    const { prices, solution } = this;
    let gain = -cost;
    for (let i = 0; i < rows.length; i++) gain += prices[rows[i]!]! * amounts[i]!;
    if (gain <= EPSILON * cost) return false;

    const direction = this.#direction.fill(0);
    for (let i = 0; i < rows.length; i++) addMultiple(direction, this.#inverse[rows[i]!]!, amounts[i]!);
    const leaving = ratioTest(solution, direction);
    if (leaving < 0) return false;

    const rate = direction[leaving]!;
    const amount = Math.max(0, solution[leaving]! / rate);
    addMultiple(solution, direction, -amount);
    solution[leaving] = amount;
    for (let row = 0; row < prices.length; row++) {
      const column = this.#inverse[row]!;
      const pivot = column[leaving]! / rate;
      if (pivot === 0) continue;
      addMultiple(column, direction, -pivot);
      column[leaving] = pivot;
      prices[row]! -= gain * pivot;
    }
    this.basis[leaving] = entering;
    return true;
  }
}

function ratioTest(solution: Float64Array, direction: Float64Array): number {
  let first = -1;
  let least = Infinity;
  for (let i = 0; i < solution.length; i++) {
    if (direction[i]! > EPSILON && solution[i]! < least * direction[i]!) {
      least = Math.max(0, solution[i]! / direction[i]!);
      first = i;
    }
  }
  return first;
}

function addMultiple(to: Float64Array, vector: Float64Array, times: number): void {
  for (let i = 0; i < to.length; i++) to[i]! += times * vector[i]!;
}
