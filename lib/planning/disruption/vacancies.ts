import { getOrCreate, groupBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import type { Resources } from '../../model/values/resources.ts';
import { admits } from '../../scheduling/node-rules.ts';
import type { NodeState } from '../../scheduling/node-state.ts';
import type { Scheduler } from '../../scheduling/scheduler/scheduler.ts';
import type { PodInfo, PodShape } from '../../scheduling/shapes.ts';

/** Up to this many nodes are all offered. */
const FEW_NODES = 24;
/** Beyond those that would hold its pods, each shape is offered this many nodes. */
const SPARE_NODES = 2;

/** Enough of the nodes with room that a plan for these pods loses little by not seeing the rest. The first are preferred. */
export function vacanciesFor(
  moving: readonly PodInfo[],
  nodes: readonly NodeState[],
  scheduler: Scheduler,
): Set<NodeState> {
  const offered = new Set<NodeState>();
  const left = new Map<NodeState, Record<string, number>>();

  const gather = (shape: PodShape, count: number): void => {
    const perNode = shape.topologyRules.length + shape.hostPorts.length === 0 ? count : 1;
    let wanted = count;
    let spare = nodes.length <= FEW_NODES ? FEW_NODES : SPARE_NODES;
    for (const node of nodes) {
      if (wanted === 0 && spare === 0) return;
      if (!scheduler.fits(shape, node)) continue;
      const free = getOrCreate(left, node, () => ({ ...node.free }));
      const copies = Math.min(wanted, perNode, copiesIn(free, shape.requests));
      if (copies === 0 && spare === 0) continue;
      spare -= Number(copies === 0);
      take(free, shape.requests, copies);
      wanted -= copies;
      offered.add(node);
    }
  };

  for (const [shape, { length }] of groupBy(moving, (resident) => resident.shape)) {
    gather(shape, length);
    if (length > 1) for (const node of inEachDomain(shape, length, nodes)) offered.add(node);
  }
  return offered;
}

/** Each pod that is placed can open a domain for the next, so nodes that refuse the first are of use too. */
function inEachDomain(shape: PodShape, count: number, nodes: readonly NodeState[]): NodeState[] {
  const spreads = shape.topologyRules.filter(
    ({ kind, counter }) => kind === 'spread' && counter.key !== LABEL.hostname,
  );
  if (spreads.length === 0) return [];
  const found = new Map<string, number>();
  return nodes.filter(({ facts, free }) => {
    if (copiesIn(free, shape.requests) === 0) return false;
    let domain = '';
    for (const { counter } of spreads) domain += `${facts.labels[counter.key]} `;
    const before = found.get(domain) ?? 0;
    if (before >= count || !admits(shape.nodeRules, facts)) return false;
    found.set(domain, before + 1);
    return true;
  });
}

function copiesIn(free: Resources, requests: Resources): number {
  let copies = Number.POSITIVE_INFINITY;
  for (const name in requests) copies = Math.min(copies, Math.floor((free[name] ?? 0) / (requests[name] ?? 1)));
  return Math.max(0, copies);
}

function take(free: Record<string, number>, requests: Resources, copies: number): void {
  for (const name in requests) free[name] = (free[name] ?? 0) - copies * (requests[name] ?? 0);
}
