import type { Provisioner } from '../../../model/api/provisioner.ts';
import { conditionOf } from '../../../model/objects/meta.ts';
import { getOrCreate, indexBy } from '../../../model/values/collections.ts';
import { durationMs, HOUR } from '../../../model/values/duration.ts';
import type { ClusterNode } from '../../cluster/nodes.ts';
import { leavingForMs, notReadyForMs } from './budgets.ts';
import { type WideFailure, wideFailureOf } from './node-health.ts';

/** A node of Dovetail's that will not be put right soon without a person. */
export interface StuckNode {
  node: string;
  code: 'ProvisionerMissing' | 'Leaving' | 'RepairSlowed' | 'NotReady' | 'Overdue';
  message: string;
}

const LEAVING_HOURS = 1;
/** Beyond `repairAfter`. */
const NOT_READY_HOURS = 1;
/** For how many hours a node may be due to leave, by the condition that says so. A weekly window is not an alarm. */
const DUE_HOURS = { Drifted: 8 * 24, Expired: 8 * 24, ProvisionerReplaced: 24, Asleep: 24 };

export function stuckNodes(
  nodes: readonly ClusterNode[],
  provisioners: readonly Provisioner[],
  now: number,
): StuckNode[] {
  const byName = indexBy(provisioners, ({ metadata }) => metadata.name);
  const failures = new Map<string, WideFailure | undefined>();

  const causeOf = (node: ClusterNode, name: string): Omit<StuckNode, 'node'> | undefined => {
    if (node.state === 'Leaving') {
      const message = `It has been leaving for over ${LEAVING_HOURS}h.`;
      return leavingForMs(node, now) > LEAVING_HOURS * HOUR ? { code: 'Leaving', message } : undefined;
    }
    const provisioner = byName.get(name);
    if (!provisioner) {
      const message = `Its provisioner ${name} does not exist. Create it again, or delete the node.`;
      return { code: 'ProvisionerMissing', message };
    }
    const { repairAfter } = provisioner.spec.disruption;
    const overdueMs = notReadyForMs(node, now) - (repairAfter === 'Never' ? 0 : durationMs(repairAfter));
    const failure = overdueMs > 0 && getOrCreate(failures, name, () => wideFailureOf(nodes, name));
    if (failure) return { code: 'RepairSlowed', message: failure.message };
    if (overdueMs > NOT_READY_HOURS * HOUR)
      return { code: 'NotReady', message: 'It is NotReady, and has not been repaired.' };
    return overdueCauseOf(node, now);
  };

  return nodes.flatMap((node) => {
    const cause = node.claim && causeOf(node, node.claim.spec.provisioner);
    return cause ? { node: node.name, ...cause } : [];
  });
}

function overdueCauseOf({ claim }: ClusterNode, now: number): Omit<StuckNode, 'node'> | undefined {
  for (const [reason, hours] of Object.entries(DUE_HOURS)) {
    const since = claim && conditionOf(claim, reason)?.lastTransitionTime;
    if (!since || now - Date.parse(since) <= hours * HOUR) continue;
    const blocker = conditionOf(claim, 'Disruptable')?.message;
    return {
      code: 'Overdue',
      message: [`It has been due to leave (${reason}) for over ${hours}h.`, blocker].join(' ').trim(),
    };
  }
  return undefined;
}
