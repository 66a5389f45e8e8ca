import type { MoveRecord, NodeClaim } from '../../model/api/node-claim.ts';
import { controllerOf, isCreatedSince, namespaceOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { isDetachable, isServing, originalOwnerOf, SURGE_MARK, TEMPLATE_HASH } from '../../model/surge.ts';
import { groupBy } from '../../model/values/collections.ts';
import { SECOND } from '../../model/values/duration.ts';
import { mayComeBack } from '../../planning/disruption/rules/last-replica.ts';
import { replicaIndexOf } from '../../planning/disruption/rules/replica-index.ts';
import type { Context } from '../ports/index.ts';
import { listAll } from '../shared/listing.ts';
import { readWantedReplicas } from '../shared/owners.ts';
import { isOnAny, leavingNodes } from './moves.ts';

/* Before a drain, a move starts a successor for each Deployment that needs one. If that fails, the move can still be undone. */

/** Allows for an API server whose clock is behind. */
const CLOCK_SKEW_MS = SECOND;
/** A surge gives up when more successors than this have come back to a leaving node, and been detached in their turn. */
const MOST_RETURNS = 2;

/** In the order in which they count, when the workloads of a move differ. */
const PROGRESS = ['CameBack', 'NotCreated', 'Starting', 'Ready'] as const;
export type SurgeProgress = (typeof PROGRESS)[number];

/**
 * One pod of each Deployment that needs a successor before these claims' nodes drain: it has no Ready replica on a node
 * that stays, or several here whose successors could come back and then be held by their PDB.
 */
export function podsToSurge(snapshot: Snapshot, claims: readonly NodeClaim[], reason: string): Pod[] {
  const provisioner = snapshot.provisioners.find(({ metadata }) => metadata.name === claims[0]?.spec.provisioner);
  if (!provisioner?.spec.disruption.surge) return [];
  const index = replicaIndexOf(snapshot);
  const nodes = new Set(claims.flatMap(({ status }) => status.nodeName ?? []));
  const leaving = leavingNodes(snapshot.claims);
  return [...index.readyAmong(snapshot.pods.filter((pod) => isOnAny(pod, nodes)))].flatMap(([{ ready }, here]) => {
    const [pod] = here;
    const isNeeded =
      ready.every((each) => isOnAny(each, leaving)) ||
      (here.length > 1 && mayComeBack(pod) && index.pdbs.covering(pod).length > 0);
    return isNeeded && isDetachable(pod) && !index.obstacleToSurge(pod, reason) ? pod : [];
  });
}

export function surgedBy(context: Context, move: string): Promise<Pod[]> {
  return listAll(context, 'Pod', { labelSelector: `${SURGE_MARK}=${move}` });
}

/** The pods that the ReplicaSet of a surged pod has now. */
export async function successorsOf(context: Context, pod: Pod): Promise<Pod[]> {
  const original = originalOwnerOf(pod);
  if (!original) return [];
  const query = { namespace: namespaceOf(pod), labelSelector: `${TEMPLATE_HASH}=${original.hash}` };
  return (await listAll(context, 'Pod', query)).filter((each) => controllerOf(each)?.uid === original.owner.uid);
}

/** How far the successors of the pods that a move has detached have come. */
export async function readSurgeProgress(context: Context, { id, since }: MoveRecord): Promise<SurgeProgress> {
  const isNew = (pod: Pod): boolean => isCreatedSince(pod, Date.parse(since) - CLOCK_SKEW_MS);
  const progressOf = async (detached: [Pod, ...Pod[]]): Promise<SurgeProgress> => {
    const owner = originalOwnerOf(detached[0])?.owner;
    if (!owner) return 'NotCreated';
    if (detached.filter(isNew).length > MOST_RETURNS) return 'CameBack';
    const [attached, wanted] = await Promise.all([
      successorsOf(context, detached[0]),
      readWantedReplicas(context, { ...owner, namespace: namespaceOf(detached[0]) }),
    ]);
    const successors = [...attached, ...detached].filter(isNew);
    // After a scale-down or a rollout, the ReplicaSet may want no successor.
    const isComplete = wanted !== undefined && attached.filter(isServing).length >= wanted;
    if (isComplete || successors.filter(isServing).length >= detached.length) return 'Ready';
    return successors.length > 0 ? 'Starting' : 'NotCreated';
  };
  const byReplicaSet = groupBy(await surgedBy(context, id), (pod) => originalOwnerOf(pod)?.owner.uid);
  const found = await Promise.all([...byReplicaSet.values()].map(progressOf));
  return PROGRESS.find((progress) => found.includes(progress)) ?? 'Ready';
}
