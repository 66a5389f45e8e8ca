import type { Pod } from '../../model/objects/pod.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { surgeableReplicas } from '../../model/surge.ts';
import { hasTaint } from '../../model/taints.ts';
import { required } from '../../model/values/assert.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { DISRUPTED_TAINT } from '../../model/values/names.ts';
import type { Blocker, Destination } from '../../planning/disruption/rules/move.ts';
import type { DisruptionInput } from './input.ts';
import { type ActiveMove, isOnAny, leavingNodes } from './moves.ts';

/** What would happen if a move's nodes drained now. */
export type MoveSimulation =
  /** `lastReplicas` has one pod of each Deployment that has no Ready replica on a node that stays. */
  | { kind: 'clear'; destinations: Destination[]; lastReplicas: Pod[] }
  | ({ kind: 'blocked' } & Blocker)
  /** One of its nodes is gone, has lost its taint or has a pod that cannot be read. */
  | { kind: 'invalid'; message: string };

const leavingWorkloadsBySnapshot = new WeakMap<Snapshot, Pod[][]>();

export function simulateMove(current: DisruptionInput, move: ActiveMove): MoveSimulation {
  const message = whyInvalid(current, move);
  if (message) return { kind: 'invalid', message };
  const claims = move.leaving.map(({ metadata }) => metadata.name);
  const validation = current.validator.check({ reason: move.record.reason, claims });
  if (validation.kind === 'blocked') return validation;
  return { ...validation, lastReplicas: lastReplicasOn(current.input.snapshot, move) };
}

function whyInvalid({ input, unreadablePods }: DisruptionInput, { leaving }: ActiveMove): string | undefined {
  for (const { metadata, status } of leaving) {
    const nodeName = required(status.nodeName, `the Node's name in nodeclaim/${metadata.name}`);
    const node = input.snapshot.nodes.find((each) => each.metadata.name === nodeName);
    if (!node) return `Node ${nodeName} is gone.`;
    if (!hasTaint(node.spec.taints, DISRUPTED_TAINT)) return `The taint was taken off ${nodeName}.`;
    const [pod] = unreadablePods.get(nodeName) ?? [];
    if (pod) return `${pod.namespace}/${pod.name} cannot be read: ${pod.problem}`;
  }
  return undefined;
}

function lastReplicasOn(snapshot: Snapshot, { leaving }: ActiveMove): Pod[] {
  const provisioner = snapshot.provisioners.find(({ metadata }) => metadata.name === leaving[0].spec.provisioner);
  if (!provisioner?.spec.disruption.surge) return [];
  const nodes = new Set(leaving.map(({ status }) => status.nodeName));
  const workloads = getOrCreate(leavingWorkloadsBySnapshot, snapshot, () => {
    const allLeaving = leavingNodes(snapshot.claims);
    return surgeableReplicas(snapshot).filter((replicas) => replicas.every((pod) => isOnAny(pod, allLeaving)));
  });
  return workloads.flatMap((replicas) => replicas.find(({ spec }) => nodes.has(spec.nodeName)) ?? []);
}
