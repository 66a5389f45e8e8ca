import { parseInput } from '../../../lib/cli/input/read.ts';
import type { Provisioner } from '../../../lib/model/api/provisioner.ts';
import type { Catalog } from '../../../lib/model/catalog/catalog.ts';
import { isBound, isDaemonPod } from '../../../lib/model/pods.ts';
import type { Snapshot } from '../../../lib/model/snapshot.ts';
import { HOUR } from '../../../lib/model/values/duration.ts';
import { seededRandom } from '../../../lib/model/values/random.ts';
import { plan } from '../../../lib/planning/provisioning/plan.ts';
import { afterPlan, withoutNodes } from '../../planning/disruption/play.ts';
import { generateWorkload } from '../workloads.ts';

export const NODES = 1000;
const PODS = 30_000;

function sample<T>(items: readonly T[], count: number): Set<T> {
  if (items.length < count) throw new Error(`There are only ${items.length} to choose ${count} from`);
  const random = seededRandom(1);
  const shuffled = items.map((item) => ({ item, key: random() })).sort((a, b) => a.key - b.key);
  return new Set(shuffled.slice(0, count).map(({ item }) => item));
}

/**
 * Services on nodes that were bought in the given sizes for more pods than are left. Its provisioner allows every size
 * and has a limit, and every tenth workload has a PDB.
 */
export function largeCluster(catalog: Catalog, cpus: string[], podsAtPeak: number): Snapshot {
  const { snapshot, settings } = parseInput(JSON.stringify(generateWorkload('services', podsAtPeak)), { now: 0 });
  const { metadata, spec } = snapshot.provisioners[0]!;
  const sizes = { key: 'karpenter.k8s.aws/instance-cpu', operator: 'In' as const, values: cpus };
  const sized: Provisioner = { metadata, spec: { ...spec, requirements: [...spec.requirements, sizes] } };
  const peak = afterPlan(snapshot, catalog, plan({ ...snapshot, provisioners: [sized] }, catalog, settings));
  const kept = sample(peak.nodes, NODES);
  const cut = withoutNodes(peak, new Set(peak.nodes.filter((it) => !kept.has(it)).map((it) => it.metadata.name)));
  const running = sample(
    cut.pods.filter((pod) => isBound(pod) && !isDaemonPod(pod)),
    PODS - cut.pods.filter(isDaemonPod).length,
  );
  const apps = [...new Set([...running].map((pod) => pod.metadata.labels!.app!))].filter((_, i) => i % 10 === 0);
  return {
    ...cut,
    now: HOUR,
    provisioners: [{ metadata, spec: { ...spec, limits: { cpu: '100000' } } }],
    pods: cut.pods.filter((pod) => running.has(pod) || isDaemonPod(pod)),
    podDisruptionBudgets: apps.map((app) => ({
      metadata: { name: app, namespace: 'default' },
      spec: { selector: { matchLabels: { app } }, maxUnavailable: '25%' },
    })),
  };
}
