import { fitsIn } from '../offerings/vectors.ts';
import type { PlanDraft } from './draft.ts';
import type { NewNode } from './new-node.ts';
import type { SpareRoom } from './spare-room.ts';

/**
 * A unit of slack can be smaller than any of the spread pods that it is kept for, and asks for none of their devices. So
 * a node that holds only slack may be one on which none of them could run. Removes such nodes, and returns their slack.
 */
export function removeUnusableSlackNodes(draft: PlanDraft): SpareRoom[] {
  const nodes = [...draft.nodes];
  const slackOnly = nodes.filter(holdsOnlySlack);
  if (slackOnly.length === 0) return [];
  const shapes = new Set(nodes.flatMap(({ contents }) => contents.map(({ hardShape }) => hardShape)));
  const needs = [...shapes]
    .filter(({ topologyRules }) => topologyRules.some(({ kind }) => kind === 'spread'))
    .map((shape) => draft.needsOf(shape));
  const unusable = slackOnly.filter(
    ({ offering }) => !needs.some(({ allowed, size }) => allowed.has(offering) && fitsIn(size, offering.room)),
  );
  for (const node of unusable) draft.removeNode(node);
  return unusable.flatMap(({ spareRoom }) => spareRoom);
}

function holdsOnlySlack({ contents, spareRoom }: NewNode): boolean {
  return contents.length === 0 && spareRoom.every(({ kind }) => kind === 'Slack');
}
