import type { Taint } from './objects/node.ts';
import type { Toleration } from './objects/pod.ts';
import { CORDON_TAINT, DISRUPTED_TAINT, MOVE_TAINT } from './values/names.ts';

/** A node of a move has the first until its drain starts. Moves that an earlier release began have the second throughout. */
export const LEAVING_TAINTS: readonly Taint[] = [MOVE_TAINT, DISRUPTED_TAINT];

export function tolerates(tolerations: readonly Toleration[] | undefined, taint: Taint): boolean {
  return (tolerations ?? []).some(
    ({ key, operator, value, effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || ((operator || 'Equal') === 'Equal' && (value ?? '') === (taint.value ?? ''))),
  );
}

/** Kubernetes tells a node's taints apart by key and effect. */
export function hasTaint(taints: readonly Taint[] | undefined, wanted: Taint): boolean {
  return (taints ?? []).some(({ key, effect }) => key === wanted.key && effect === wanted.effect);
}

export function hasLeavingTaint(taints: readonly Taint[] | undefined): boolean {
  return LEAVING_TAINTS.some((taint) => hasTaint(taints, taint));
}

export function withoutLeavingTaints(taints: readonly Taint[] = []): Taint[] {
  return taints.filter((taint) => !hasTaint(LEAVING_TAINTS, taint));
}

/** Whether a pod can be scheduled on a node that is being drained. */
export function toleratesLeaving(tolerations: readonly Toleration[] | undefined): boolean {
  return tolerates(tolerations, CORDON_TAINT) && tolerates(tolerations, DISRUPTED_TAINT);
}

export function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}
