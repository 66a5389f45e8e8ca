import { instanceIdOf, isNodeReady, type Node } from '../../model/objects/node.ts';
import { indexBy } from '../../model/values/collections.ts';
import { MINUTE } from '../../model/values/duration.ts';
import { TAG } from '../../model/values/names.ts';
import { isInstanceOf } from '../nodeclaim/lookup.ts';
import { VISIBLE_WITHIN_MS } from '../nodeclaim/predicates.ts';
import { deleteNode } from '../nodeclaim/removal.ts';
import type { Instance } from '../ports/cloud.ts';
import type { Context } from '../ports/index.ts';
import { ageMs } from '../shared/age.ts';
import { doEach } from '../shared/concurrency.ts';
import { readPauseState } from '../shared/settings.ts';
import { hasFinalizer } from '../shared/writes.ts';
import { adopt } from './adoption.ts';
import { isAlive, type ReapRule, reap, unmark } from './reaping.ts';
import type { SweepSnapshot } from './snapshot.ts';

const ORPHANED: ReapRule = { mark: TAG.orphanedAt, confirmAfterMs: 2 * MINUTE, reason: 'Orphaned' };

/** Deals with our instances and Nodes that have no claim. It acts only on complete reads of both EC2 and the cluster. */
export async function handleOrphans(context: Context, snapshot: SweepSnapshot): Promise<void> {
  const { instances, claims, nodes, isComplete } = snapshot;
  if (!instances || !isComplete) return;
  const nodesById = indexBy(nodes, instanceIdOf);
  const claimed = new Set(claims.map(({ status }) => status.instance?.id));
  const launching = claims.filter(({ status }) => !status.instance);
  await doEach(instances.filter(isAlive), async (instance) => {
    const hasClaim = claimed.has(instance.id) || launching.some((claim) => isInstanceOf(claim, instance));
    if (hasClaim) return unmark(context, instance, ORPHANED);
    // With a Node it may be running pods, and those leave only by a drain.
    const node = nodesById.get(instance.id);
    if (node) return adopt(context, snapshot, instance, node);
    if (!(await isDisruptionPaused(context, instance))) await reap(context, instance, ORPHANED);
  });

  const instancesById = indexBy(instances, ({ id }): string | undefined => id);
  const leftOver = nodes.filter((node) => {
    const id = instanceIdOf(node);
    return !claimed.has(id) && isLeftOver(node, instancesById.get(id), context.clock.now());
  });
  await doEach(leftOver, (node) => deleteIfStillGone(context, node));
}

/** Read afresh, since the snapshot may be a minute old by now. */
async function isDisruptionPaused({ cluster }: Context, { tags }: Instance): Promise<boolean> {
  return (await readPauseState(cluster, tags[TAG.provisioner] || 'unknown', 'disruption')).paused;
}

/** A Node is ours if its instance is, or if it carries our finalizer. */
function isLeftOver(node: Node, instance: Instance | undefined, now: number): boolean {
  if (instance) return instance.state === 'terminated';
  return hasFinalizer(node) && !isNodeReady(node) && ageMs(node.metadata.creationTimestamp, now) > VISIBLE_WITHIN_MS;
}

async function deleteIfStillGone(context: Context, node: Node): Promise<void> {
  const id = instanceIdOf(node);
  if (!id) return;
  const found = await context.cloud.listInstances({ ids: [id] });
  if (found.every(({ state }) => state === 'terminated')) await deleteNode(context, node);
}
