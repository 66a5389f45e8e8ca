import { LABEL } from '../model/values/names.ts';
import type { PodShape } from './shapes.ts';

/** Rules within one node, as sums: where the shape is present, the node's count of `counter` is at most `most`. */
export interface NodeCaps {
  /** The counters to which each pod adds one. */
  countedBy: number[];
  caps: { counter: number; most: number }[];
}

/**
 * A shape's hostname spread, hostname anti-affinity and host ports, for a new node, where the emptiest host counts as 0.
 * Other pods' anti-affinity needs no cap here, since theirs holds wherever they are.
 */
export function nodeCaps({ countedBy, topologyRules, portCounters }: PodShape): NodeCaps {
  const result: NodeCaps = { countedBy: [], caps: [] };
  for (const { id, key } of countedBy) if (key === LABEL.hostname) result.countedBy.push(id);
  for (const rule of topologyRules) {
    const { id, key } = rule.counter;
    if (key !== LABEL.hostname) continue;
    if (rule.kind === 'spread') result.caps.push({ counter: id, most: rule.maxSkew });
    if (rule.kind === 'antiAffinity') result.caps.push({ counter: id, most: rule.self ? 1 : 0 });
  }
  for (const { onAnyAddress, onOwnAddress } of portCounters) {
    for (const id of [onAnyAddress, onOwnAddress]) if (!result.countedBy.includes(id)) result.countedBy.push(id);
    result.caps.push({ counter: onOwnAddress, most: 1 });
  }
  return result;
}
