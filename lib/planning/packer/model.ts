import type { Bin, Item } from './problem.ts';

/*
 * The data that the packer's algorithms share. A batch is the list of pods to pack, as counts of shapes.
 *
 * The packer mostly runs in a cold process, before V8 has optimised anything. There an indexed loop is several times
 * faster than an iterator or a callback, so the loops that run thousands of times are indexed.
 */

/** The size and rules of one item's pods, with what the packer has computed about them. */
export interface Shape extends Omit<Item, 'count'> {
  /** Its index among the problem's items. */
  readonly index: number;
  /** Equal for shapes that are allowed on the same bin types, though perhaps in different zones. */
  eligibility: number;
  /** From 0 to 1: the share of the undominated bins on which it is not allowed. */
  excludedShare: number;
  /** Equal for shapes of about the same size. */
  sizeClass: number;
  /** What one pod would cost in a packing with no waste: its size and anti-affinity at the LP's dual prices. */
  value: number;
  /** The part of `value` that is due to its size, plus a little so that it is never zero. */
  sizeValue: number;
  /** How many pods the running algorithm has yet to place. Each algorithm sets it from its input. */
  remaining: number;
}

/**
 * Bins with the same room and price, which differ only in the items allowed: usually one instance type in several
 * zones.
 */
export interface BinType extends Bin {
  readonly bins: number[];
  /** By bin set: a mask with a bit for each of `bins` in the set. Shapes can share a node if their masks overlap. */
  readonly binMasks: number[];
}

export const ALL_BINS = -1;

export interface ShapeCount {
  readonly shape: Shape;
  count: number;
}

/** `copies` identical nodes of one bin type, each holding `items`. */
export interface FilledNode {
  binType: BinType;
  items: ShapeCount[];
  copies: number;
}

/** Searches stop after a number of steps and never after a time, so that the same input gives the same plan. */
export interface StepCounter {
  steps: number;
}

/** Sums of prices that differ by less than this are equal. */
export const TOLERANCE = 1e-10;

export function costOf(filled: readonly FilledNode[]): number {
  return filled.reduce((cost, { binType, copies }) => cost + binType.price * copies, 0);
}

export function podsIn(items: readonly ShapeCount[]): number {
  return items.reduce((pods, { count }) => pods + count, 0);
}

export function totalValue(items: readonly ShapeCount[]): number {
  let value = 0;
  for (let i = 0; i < items.length; i++) value += items[i]!.shape.value * items[i]!.count;
  return value;
}

export function totalSize(items: readonly ShapeCount[]): number[] {
  const total = items[0]?.shape.size.map(() => 0) ?? [];
  for (let i = 0; i < items.length; i++) {
    const { shape, count } = items[i]!;
    for (let d = 0; d < total.length; d++) total[d]! += shape.size[d]! * count;
  }
  return total;
}

/** The same pods, with one entry for each shape. */
export function mergeItems(items: readonly ShapeCount[]): ShapeCount[] {
  const merged = new Map<Shape, ShapeCount>();
  for (let i = 0; i < items.length; i++) {
    const { shape, count } = items[i]!;
    const item = merged.get(shape);
    if (item) item.count += count;
    else merged.set(shape, { shape, count });
  }
  return [...merged.values()];
}

/** Subtracts the items, `times` over, from their shapes' `remaining`. A negative `times` puts them back. */
export function take(items: readonly ShapeCount[], times: number): void {
  for (let i = 0; i < items.length; i++) items[i]!.shape.remaining -= items[i]!.count * times;
}

/** How many nodes with these contents the remaining pods can fill. Each shape must appear only once. */
export function copiesLeft(items: readonly ShapeCount[]): number {
  let copies = Infinity;
  for (let i = 0; i < items.length; i++)
    copies = Math.min(copies, Math.floor(items[i]!.shape.remaining / items[i]!.count));
  return copies;
}

/** All pods on these nodes, with one entry for each shape. */
export function itemsOf(filled: readonly FilledNode[]): ShapeCount[] {
  return mergeItems(
    filled.flatMap(({ items, copies }) => items.map(({ shape, count }) => ({ shape, count: count * copies }))),
  );
}

export function fitsWithin(size: readonly number[], room: readonly number[]): boolean {
  for (let d = 0; d < size.length; d++) if (size[d]! > room[d]!) return false;
  return true;
}

/** How many times `size` goes into `room`, with the fraction. */
export function timesWithin(size: readonly number[], room: readonly number[]): number {
  let times = Number.MAX_SAFE_INTEGER;
  for (let d = 0; d < size.length; d++) {
    if (size[d]! * times > room[d]!) times = room[d]! / size[d]!;
  }
  return times;
}
