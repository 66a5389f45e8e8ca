import type { Provisioner } from '../../model/api/provisioner.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import type { Cause } from '../../model/plan.ts';
import { isWorkloadPod } from '../../model/pods.ts';
import { isAsleep } from '../../model/sleep.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { groupBy, sumBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { parseResources } from '../../model/values/resources.ts';
import { labelSelection } from '../../scheduling/node-rules.ts';
import type { PodShapes } from '../../scheduling/shapes.ts';
import type { ClusterNode } from '../cluster/nodes.ts';
import type { SortedPods } from '../cluster/pods.ts';
import type { SpareRoom } from './spare-room.ts';

/** A provisioner stops buying headroom once it has this many more empty nodes than its headroom could ever need. */
const MOST_USELESS_NODES = 3;

export function wantsHeadroom(provisioner: Provisioner, now: number): boolean {
  return unitsOf(provisioner) > 0 && !isDeleting(provisioner) && !isAsleep(provisioner, now);
}

/** The room that the provisioners' `spec.headroom` asks to keep free at present. */
export function headroomOf(
  { provisioners, now }: Snapshot,
  nodes: readonly ClusterNode[],
  { settled }: SortedPods,
  shapes: PodShapes,
): SpareRoom[] {
  const isEmpty = ({ name, state }: ClusterNode): boolean =>
    state === 'Open' && !settled.get(name)?.some(isWorkloadPod);

  return provisioners
    .filter((provisioner) => wantsHeadroom(provisioner, now))
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))
    .flatMap((provisioner) => {
      const {
        metadata: { name },
        spec,
      } = provisioner;
      const hold = holdOf(
        provisioner,
        nodes.filter((node) => node.provisioner === name && isEmpty(node)),
      );
      const rules = {
        selections: [labelSelection({ [LABEL.provisioner]: name })],
        tolerations: spec.taints.map(({ key, effect }) => ({ key, effect, operator: 'Exists' })),
      };
      const entries = spec.headroom.map(({ count, requests }) => ({ count, requests: parseResources(requests) }));
      const bySize = groupBy(
        entries.filter(({ count }) => count > 0),
        ({ requests }) => JSON.stringify(requests),
      );
      return [...bySize.values()].map(
        (same): SpareRoom => ({
          kind: 'Headroom',
          provisioner: name,
          shape: shapes.ofRoom(same[0].requests, rules),
          count: sumBy(same, ({ count }) => count),
          hold,
        }),
      );
    });
}

/** If something taints or cordons each new node, the nodes stay empty and the room stays missing. That must end. */
function holdOf(provisioner: Provisioner, emptyNodes: readonly ClusterNode[]): Cause | undefined {
  if (emptyNodes.length < unitsOf(provisioner) + MOST_USELESS_NODES) return undefined;
  const message = `${emptyNodes.length} of its nodes are empty and still do not hold the room, so it buys no more. Look for a taint or a cordon on ${emptyNodes[0]?.name}.`;
  return { code: 'BackingOff', message };
}

function unitsOf({ spec }: Provisioner): number {
  return sumBy(spec.headroom, ({ count }) => count);
}
