/*
 * The packer's input and output: plain numbers, with no Kubernetes types. Items are groups of identical pods, and bins
 * are the kinds of node that can be launched. The caller handles rules that span nodes, such as a zone spread, by
 * splitting an item and restricting each part to some of the bins.
 */

export interface Bin {
  /** The capacity left for items in each dimension, after DaemonSets. All amounts but prices are integers. */
  room: readonly number[];
  price: number;
  /** How much one such node uses of each of the problem's limits. */
  limitUsage: readonly number[];
}

/** A rule within one node: on a node that holds this item, `counter` may reach at most `most`. */
export interface Cap {
  counter: number;
  most: number;
}

export interface Item {
  size: readonly number[];
  count: number;
  /** The index in `binSets` of the bins that may hold it. */
  binSet: number;
  /** The per-node counters that each of its pods increases by one. */
  countedBy: readonly number[];
  /** Hostname spread, hostname anti-affinity and host ports. The item's own pods count towards them too. */
  caps: readonly Cap[];
  /** When the limits do not allow every pod a node, higher priorities are placed first. */
  priority: number;
}

export interface PackingProblem {
  /** In any order, but the search is quickest when bins that differ only by zone stand together. */
  bins: readonly Bin[];
  /** Lists of indexes into `bins`, ascending. Items with the same node rules share one. */
  binSets: readonly (readonly number[])[];
  items: readonly Item[];
  /** What is left of each limit. The chosen nodes together never use more. */
  remainingLimits: readonly number[];
}

export interface PackedBin {
  bin: number;
  contents: readonly { item: number; count: number }[];
  /** How many identical nodes to launch. */
  copies: number;
}

export interface Packing {
  nodes: PackedBin[];
  /** By item: how many pods got no node, because they fit no bin or because a limit was reached. */
  unplaced: number[];
}
