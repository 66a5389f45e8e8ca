import { getOrCreate } from '../../../model/values/collections.ts';
import { LABEL } from '../../../model/values/names.ts';
import type { Resources } from '../../../model/values/resources.ts';
import { admits } from '../../../scheduling/node-rules.ts';
import type { NodeState } from '../../../scheduling/node-state.ts';
import type { Scheduler } from '../../../scheduling/scheduler/scheduler.ts';
import type { PodShape } from '../../../scheduling/shapes.ts';

/** With this many nodes or fewer, all that have room are used. */
const FEW_NODES = 24;
/** Each shape gets this many nodes beyond those that would hold its pods. */
const EXTRA_NODES = 2;

/**
 * Picks enough of the nodes with room that `solve` loses little by not seeing the rest. So a move among 1,000 nodes
 * takes about as long to try as one among 50. Earlier nodes are preferred.
 */
export function narrowHosts(
  wanted: readonly { shape: PodShape; count: number }[],
  nodes: readonly NodeState[],
  scheduler: Scheduler,
): NodeState[] {
  const picked = new Set<NodeState>();
  const freeByNode = new Map<NodeState, Record<string, number>>();

  const pickFor = (shape: PodShape, count: number): void => {
    const mostPerNode = shape.topologyRules.length + shape.hostPorts.length === 0 ? count : 1;
    let unplaced = count;
    let extra = nodes.length <= FEW_NODES ? FEW_NODES : EXTRA_NODES;
    for (const node of nodes) {
      if (unplaced === 0 && extra === 0) return;
      if (!scheduler.fits(shape, node)) continue;
      const free = getOrCreate(freeByNode, node, () => ({ ...node.free }));
      const copies = Math.min(unplaced, mostPerNode, podsThatFit(free, shape.requests));
      if (copies === 0 && extra === 0) continue;
      extra -= Number(copies === 0);
      subtract(free, shape.requests, copies);
      unplaced -= copies;
      picked.add(node);
    }
  };

  for (const { shape, count } of wanted) {
    pickFor(shape, count);
    if (count > 1) for (const node of inEachDomain(shape, count, nodes)) picked.add(node);
  }
  return [...picked];
}

/** A spread may refuse a node now and allow it once other pods are placed. So each domain gets up to `count` nodes. */
function inEachDomain(shape: PodShape, count: number, nodes: readonly NodeState[]): NodeState[] {
  const spreads = shape.topologyRules.filter(
    ({ kind, counter }) => kind === 'spread' && counter.key !== LABEL.hostname,
  );
  if (spreads.length === 0) return [];
  const pickedByDomain = new Map<string, number>();
  return nodes.filter(({ facts, free }) => {
    if (podsThatFit(free, shape.requests) === 0) return false;
    const domain = spreads.map(({ counter }) => facts.labels[counter.key]).join(' ');
    const picked = pickedByDomain.get(domain) ?? 0;
    if (picked >= count || !admits(shape.nodeRules, facts)) return false;
    pickedByDomain.set(domain, picked + 1);
    return true;
  });
}

function podsThatFit(free: Resources, requests: Resources): number {
  let copies = Number.POSITIVE_INFINITY;
  for (const name in requests) copies = Math.min(copies, Math.floor((free[name] ?? 0) / (requests[name] ?? 1)));
  return Math.max(0, copies);
}

function subtract(free: Record<string, number>, requests: Resources, copies: number): void {
  for (const name in requests) free[name] = (free[name] ?? 0) - copies * (requests[name] ?? 0);
}
