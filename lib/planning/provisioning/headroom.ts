import type { Provisioner } from '../../model/api/provisioner.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import type { Pod, PodSpec } from '../../model/objects/pod.ts';
import type { MissingHeadroom, Reason } from '../../model/plan.ts';
import { isDaemonPod, isStaticPod } from '../../model/pods.ts';
import { isAsleep } from '../../model/sleep.ts';
import { sumBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import type { ClusterNode } from '../cluster/nodes.ts';
import type { Cause } from '../offerings/obstacles.ts';
import type { Holds } from '../placement/holds.ts';
import type { PendingGroup } from '../placement/pod-groups.ts';

/* Headroom is planned as pods that exist only inside a plan. They come after every real pod. */

/** No real namespace has a space in its name. */
const STAND_INS = 'head room';

/** How many more empty nodes than its headroom could ever need a provisioner may have before it stops buying. */
const MOST_USELESS_NODES = 3;

export function isHeadroom(pod: Pod): boolean {
  return pod.metadata.namespace === STAND_INS;
}

export function wantsHeadroom(provisioner: Provisioner, now: number): boolean {
  return countOf(provisioner) > 0 && !isDeleting(provisioner) && !isAsleep(provisioner, now);
}

/** A stand-in pod for each unit of room that the provisioners keep at present. */
export function headroomPods(provisioners: readonly Provisioner[], now: number): Pod[] {
  return provisioners.filter((provisioner) => wantsHeadroom(provisioner, now)).flatMap(standInsOf);
}

/** Nodes that stay empty and yet do not hold the room, say for a taint that something adds, must not be bought for ever. */
export function headroomHolds(
  provisioners: readonly Provisioner[],
  fleet: readonly ClusterNode[],
  podsByNode: ReadonlyMap<string, readonly Pod[]>,
): Holds {
  const isEmpty = ({ name, state }: ClusterNode): boolean =>
    state === 'Open' && (podsByNode.get(name) ?? []).every((pod) => isDaemonPod(pod) || isStaticPod(pod));
  const holds = new Map<string, Cause>();
  for (const keeper of provisioners.filter((provisioner) => countOf(provisioner) > 0)) {
    const empty = fleet.filter((member) => member.provisioner === keeper.metadata.name && isEmpty(member));
    if (empty.length < countOf(keeper) + MOST_USELESS_NODES) continue;
    const message = `${empty.length} of its nodes are empty and still do not hold the room, so it buys no more. Look for a taint or a cordon on ${empty[0]?.name}.`;
    holds.set(keeper.metadata.name, { code: 'BackingOff', message });
  }
  return (pod) => holds.get(keeperOf(pod));
}

/** What a plan reports of stand-ins that found no room. Only their own provisioner's reason is of interest. */
export function missingHeadroomOf(
  { group: cohort, unplaced: left }: PendingGroup,
  reasons: readonly Reason[],
): MissingHeadroom[] {
  const provisioner = left[0] ? keeperOf(left[0]) : '';
  return reasons
    .filter((reason) => reason.provisioner === provisioner || reason.provisioner === '')
    .map((reason) => ({ provisioner, requests: cohort.shape.requests, count: left.length, reason }));
}

function keeperOf({ spec }: Pod): string {
  return spec.nodeSelector?.[LABEL.provisioner] ?? '';
}

function countOf({ spec }: Provisioner): number {
  return sumBy(spec.headroom, ({ count }) => count);
}

function standInsOf({ metadata: { name }, spec: { headroom, taints } }: Provisioner): Pod[] {
  return headroom.flatMap(({ count, requests }, entry) => {
    const spec: PodSpec = {
      containers: [{ resources: { requests } }],
      nodeSelector: { [LABEL.provisioner]: name },
      tolerations: taints.map(({ key, effect }) => ({ key, effect, operator: 'Exists' })),
    };
    return Array.from({ length: count }, (_, i) => ({
      metadata: { name: `${name}-${entry}-${i}`, namespace: STAND_INS },
      spec,
    }));
  });
}
