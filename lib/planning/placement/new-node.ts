import type { Labels } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import type { Place } from '../../scheduling/place.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import { HostCounts } from '../offerings/host-counts.ts';
import { type NodeGroup, typeLabels } from '../offerings/node-offering.ts';
import type { GroupSet } from '../offerings/offering-set.ts';
import type { Vector } from '../offerings/vectors.ts';

const groupLabels = new WeakMap<NodeGroup, Labels>();

/** Made once for each group that is bought. Its nodes inherit from it, which spares thousands of copies. */
function labelsOf(group: NodeGroup): Labels {
  return getOrCreate(groupLabels, group, () => ({ ...typeLabels(group.machine.type), ...group.site.labels }));
}

/** Pods of one cohort on one node. */
export interface Load {
  /** The variant as which they were placed. */
  shape: PodShape;
  /** Their shape without preferences. */
  hard: PodShape;
  pods: readonly Pod[];
}

/** A node that a plan means to buy. Only `Draft` changes it. */
export class NewNode {
  /** Stands for its hostname. No real one has a space. */
  readonly hostname: string;
  group: NodeGroup;
  /** The groups that would do as well as far as the rules of its pods go. */
  allowed: GroupSet;
  used: Vector;
  readonly contents: Load[] = [];
  counts = new HostCounts();
  #place: { group: NodeGroup; place: Place } | undefined;

  constructor(serial: number, group: NodeGroup, allowed: GroupSet) {
    this.hostname = `new node ${serial}`;
    this.group = group;
    this.allowed = allowed;
    this.used = group.room.map(() => 0);
    for (const { shape } of group.daemons.counted) this.counts.add(shape, 1);
  }

  /** From now on only its pods' hard rules keep others off it. */
  waivePreferences(): void {
    this.counts = new HostCounts();
    for (const { shape } of this.group.daemons.counted) this.counts.add(shape, 1);
    for (const { hard, pods } of this.contents) this.counts.add(hard, pods.length);
  }

  get place(): Place {
    const { group, hostname } = this;
    if (this.#place?.group !== group) {
      const labels: Record<string, string> = Object.create(labelsOf(group));
      labels[LABEL.hostname] = hostname;
      this.#place = { group, place: { name: hostname, labels, taints: group.pool.provisioner.spec.taints } };
    }
    return this.#place.place;
  }
}
