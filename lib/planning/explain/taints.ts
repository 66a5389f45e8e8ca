import type { Taint } from '../../model/objects/node.ts';
import type { Toleration } from '../../model/objects/pod.ts';
import type { Cause } from '../../model/plan.ts';
import { formatTaint } from '../../model/taints.ts';
import type { PodShape } from '../../scheduling/shapes.ts';

/** Names a provisioner's taint, and the pod's toleration if it has one that only nearly matches. */
export function taintCause(taint: Taint, { nodeRules }: PodShape): Cause {
  const near = nodeRules.tolerations.find(({ key }) => key === taint.key);
  const rest = near
    ? `but the pod's toleration of that key has ${mismatchOf(near, taint)}. Make the two agree.`
    : 'which the pod does not tolerate. Add a toleration if the pod belongs there.';
  return { code: 'TaintNotTolerated', message: `its nodes have the taint ${formatTaint(taint)}, ${rest}` };
}

function mismatchOf({ operator, value, effect }: Toleration, taint: Taint): string {
  if (effect && effect !== taint.effect) return `the effect ${effect}`;
  if (operator && operator !== 'Equal') return `the operator ${operator}`;
  return value ? `the value ${value}` : 'neither a value nor the operator Exists';
}
