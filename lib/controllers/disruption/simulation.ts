import type { Pod } from '../../model/objects/pod.ts';
import { hasLeavingTaint } from '../../model/taints.ts';
import { required } from '../../model/values/assert.ts';
import type { Validation } from '../../planning/disruption/validation.ts';
import type { DisruptionInput } from './input.ts';
import type { ActiveMove } from './moves.ts';
import { podsToSurge } from './surge.ts';

/** What would happen if a move's nodes drained now. */
export type MoveSimulation =
  /** `toSurge` are the pods that need a successor before the nodes of the `turn` drain. */
  | (Extract<Validation, { kind: 'clear' }> & { toSurge: Pod[] })
  | Exclude<Validation, { kind: 'clear' }>
  /** One of its nodes is gone, has lost its taint or has a pod that cannot be read. */
  | { kind: 'invalid'; message: string };

export function simulateMove(current: DisruptionInput, move: ActiveMove): MoveSimulation {
  const message = whyInvalid(current, move);
  if (message) return { kind: 'invalid', message };
  const claims = move.leaving.map(({ metadata }) => metadata.name);
  const validation = current.validator.check({ reason: move.record.reason, claims });
  if (validation.kind !== 'clear') return validation;
  const turn = move.leaving.filter(({ metadata }) => validation.turn.includes(metadata.name));
  return { ...validation, toSurge: podsToSurge(current.input.snapshot, turn, move.record.reason) };
}

function whyInvalid({ input, unreadablePods }: DisruptionInput, { leaving }: ActiveMove): string | undefined {
  for (const { metadata, status } of leaving) {
    const nodeName = required(status.nodeName, `the Node's name in nodeclaim/${metadata.name}`);
    const node = input.snapshot.nodes.find((each) => each.metadata.name === nodeName);
    if (!node) return `Node ${nodeName} is gone.`;
    if (!hasLeavingTaint(node.spec.taints)) return `The taint was taken off ${nodeName}.`;
    const [pod] = unreadablePods.get(nodeName) ?? [];
    if (pod) return `${pod.namespace}/${pod.name} cannot be read: ${pod.problem}`;
  }
  return undefined;
}
