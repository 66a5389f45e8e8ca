import { DEFAULT_SETTINGS } from '../../model/api/settings.ts';
import type { Catalog } from '../../model/catalog/catalog.ts';
import { keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isAsleep } from '../../model/sleep.ts';
import { type Snapshot, snapshotOf } from '../../model/snapshot.ts';
import { MINUTE } from '../../model/values/duration.ts';
import { plan } from './plan.ts';

/** Time enough for the nodes of a provisioner that has just woken. */
const WAKING_MS = 10 * MINUTE;

type SleepContext = Pick<Snapshot, 'now' | 'provisioners' | 'nodeTemplates'>;

/** Leaves out the pods that wait by design: those that suit a provisioner which sleeps, or has only just woken. */
export function withoutSleepingPods(pods: readonly Pod[], context: SleepContext, catalog: Catalog): readonly Pod[] {
  const { now, nodeTemplates } = context;
  const provisioners = context.provisioners
    .filter((provisioner) => isAsleep(provisioner, now) || isAsleep(provisioner, now - WAKING_MS))
    .map(({ metadata, spec }) => ({ metadata, spec: { ...spec, sleep: [], limits: {}, headroom: [] } }));
  if (provisioners.length === 0 || pods.length === 0) return pods;
  const awake = plan(
    snapshotOf({ now, provisioners, nodeTemplates, pods: pods.map(withOnlyNodeRules) }),
    catalog,
    DEFAULT_SETTINGS,
  );
  const unsuited = new Set(awake.unschedulable.map(({ pod }) => pod));
  return pods.filter((pod) => unsuited.has(keyOf(pod)));
}

/** Volumes and other pods are not in view here, so the rules about them are left out. */
function withOnlyNodeRules({ metadata, spec }: Pod): Pod {
  const affinity = { nodeAffinity: spec.affinity?.nodeAffinity };
  return { metadata, spec: { ...spec, affinity, volumes: undefined, topologySpreadConstraints: undefined } };
}
