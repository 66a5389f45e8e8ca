import { cheapestHolder } from './bin-types.ts';
import { type Load, type Offer, type Part, TOLERANCE } from './model.ts';

/*
 * The cheapest packing of a few pods, by dynamic programming over every selection of them. A selection is a number
 * whose digits, in a mixed radix, say how many of each part it holds.
 */

/** About how many steps `packExactly` would take. */
export function exactSteps(parts: readonly Part[]): number {
  const STEPS_PER_SELECTION = 40;
  let selections = 1;
  let splits = 1;
  for (let i = 0; i < parts.length && splits < Infinity; i++) {
    selections *= parts[i]!.count + 1;
    splits *= ((parts[i]!.count + 1) * (parts[i]!.count + 2)) / 2;
  }
  return selections * STEPS_PER_SELECTION + splits;
}

function partsIn(selection: number, parts: readonly Part[]): Part[] {
  const selected: Part[] = [];
  for (let i = 0, rest = selection; rest > 0; i++) {
    const { shape, count: most } = parts[i]!;
    const count = rest % (most + 1);
    if (count > 0) selected.push({ shape, count });
    rest = (rest - count) / (most + 1);
  }
  return selected;
}

/** Each part must fit on some offer by itself. */
export function packExactly(offers: readonly Offer[], parts: readonly Part[]): Load[] {
  const digitValues = [1];
  for (const { count } of parts) digitValues.push(digitValues.at(-1)! * (count + 1));
  const selections = digitValues.at(-1)!;
  const holders: (Offer | undefined)[] = [undefined];
  const cheapest = new Float64Array(selections).fill(Infinity, 1);
  /** By selection: what one node of its cheapest packing holds. */
  const firstNode = new Int32Array(selections);
  const counts = new Int32Array(parts.length);
  const onNode = new Int32Array(parts.length);

  for (let selection = 1; selection < selections; selection++) {
    let digit = 0;
    while (counts[digit] === parts[digit]!.count) counts[digit++] = 0;
    counts[digit]!++;
    holders.push(cheapestHolder(offers, partsIn(selection, parts)));
    onNode.set(counts);
    // Counts down through the selections within this one. Some node holds its last part: let that be the first.
    for (let node = selection, last = digitValues[counts.findLastIndex(Boolean)]!; node >= last; ) {
      const cost = (holders[node]?.price ?? Infinity) + cheapest[selection - node]!;
      if (cost < cheapest[selection]! - TOLERANCE) {
        cheapest[selection] = cost;
        firstNode[selection] = node;
      }
      for (digit = 0; onNode[digit] === 0; digit++) {
        onNode[digit] = counts[digit]!;
        node += counts[digit]! * digitValues[digit]!;
      }
      onNode[digit]!--;
      node -= digitValues[digit]!;
    }
  }

  const loads: Load[] = [];
  for (let rest = selections - 1; rest > 0; rest -= firstNode[rest]!) {
    loads.push({ offer: holders[firstNode[rest]!]!, parts: partsIn(firstNode[rest]!, parts), copies: 1 });
  }
  return loads;
}
