import { populateCluster } from '../../../lib/cli/demo/setup.ts';
import { expand } from '../../../lib/cli/input/expand.ts';
import type { Inventory } from '../../../lib/cli/input/inventory.ts';
import { provisionerSpecSchema } from '../../../lib/model/api/provisioner.ts';
import type { Catalog } from '../../../lib/model/catalog/catalog.ts';
import { isDeleting } from '../../../lib/model/objects/meta.ts';
import { isDaemonPod, isPodReady } from '../../../lib/model/pods.ts';
import { sumBy } from '../../../lib/model/values/collections.ts';
import { HOUR, MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import { seededRandom } from '../../../lib/model/values/random.ts';
import { plan } from '../../../lib/planning/provisioning/plan.ts';
import { startSimulation } from '../../../sandbox/simulation.ts';

const STEP_MS = 15 * MINUTE;
const STEPS = (24 * HOUR) / STEP_MS;
const SAMPLE_MS = 10 * SECOND;
/** How long the workload is held still after the day. */
const STEADY_MS = 2 * HOUR;

export interface Day {
  /** In US dollars. */
  bill: number;
  repackedBill: number;
  evictions: number;
  /** By the workloads' own scaling. */
  podsStarted: number;
  launches: number;
  /** From the workload's last change to the last launch, eviction or termination. */
  stableAfterMs: number;
  /** The hourly cost at rest, over that of a repack. */
  ratioWhenStable: number;
}

/**
 * For each step, the replicas of each workload. Each follows a wave between a third of its size and all of it, with a
 * peak of its own within two hours of the others' and a jitter of up to 5%. The day starts and ends on the way down.
 */
function replicasThroughTheDay(peaks: readonly number[], seed: number): number[][] {
  const random = seededRandom(seed);
  const phases = peaks.map(() => 0.25 + (random() - 0.5) / 6);
  return Array.from({ length: STEPS + 1 }, (_, step) =>
    peaks.map((peak, i) => {
      const wave = 2 / 3 + Math.cos(2 * Math.PI * (step / STEPS + phases[i]!)) / 3;
      return Math.max(1, Math.round(peak * wave * (0.95 + random() / 10)));
    }),
  );
}

/** Runs the shipped functions, with default disruption settings, through a day of the inventory's workloads. */
export async function replayDay(
  inventory: Inventory,
  catalog: Catalog,
  report: (text: string) => void,
  seed = 1,
): Promise<Day> {
  const { workloads: apps } = inventory;
  const provisioners = inventory.provisioners.map(({ metadata, spec }) => ({
    metadata,
    spec: provisionerSpecSchema.parse({ ...spec, disruption: undefined }),
  }));
  const inputAt = (replicas: readonly number[]) =>
    expand({ ...inventory, provisioners, workloads: apps.map((app, i) => ({ ...app, replicas: replicas[i]! })) });
  const repackedCost = (replicas: readonly number[]) => {
    const { snapshot, settings } = inputAt(replicas);
    return plan(snapshot, catalog, settings).costPerHour;
  };
  const steps = replicasThroughTheDay(
    apps.map(({ replicas }) => replicas),
    seed,
  );

  const { clock, cluster, account, workloads, recording, stop } = await startSimulation({ catalog, seed });
  const day = { bill: 0, repackedBill: 0, evictions: 0, podsStarted: 0 };
  const evict = cluster.evict.bind(cluster);
  cluster.evict = async (pod) => {
    const eviction = await evict(pod);
    if (eviction.outcome === 'Evicted' && !isDaemonPod(pod)) day.evictions++;
    return eviction;
  };
  const costNow = () => sumBy(account.instances.live(), ({ pricePerHour }) => pricePerHour);
  const launched = new Set<string>();
  /** Returns what the time cost. */
  const pass = async (ms: number) => {
    let dollars = 0;
    for (let left = ms; left > 0; left -= SAMPLE_MS) {
      await clock.run(SAMPLE_MS);
      dollars += (costNow() * SAMPLE_MS) / HOUR;
      for (const { id } of account.instances.live()) launched.add(id);
    }
    recording.lines.length = recording.measurements.length = 0;
    return dollars;
  };
  const scaleTo = (replicas: readonly number[]) => {
    for (const [i, { metadata, template }] of apps.entries()) {
      workloads.set({ name: metadata.name, namespace: metadata.namespace, template, replicas: replicas[i]! });
    }
  };

  try {
    await clock.finish(populateCluster(cluster, inputAt(steps[0]!), []));
    scaleTo(steps[0]!);
    await pass(STEP_MS);
    const launchedBefore = launched.size;
    day.evictions = 0;
    for (const [before, replicas] of steps.slice(1).entries()) {
      scaleTo(replicas);
      day.podsStarted += sumBy(replicas.entries(), ([i, count]) => Math.max(0, count - steps[before]![i]!));
      day.repackedBill += (repackedCost(replicas) * STEP_MS) / HOUR;
      day.bill += await pass(STEP_MS);
      const ratio = (day.bill / day.repackedBill).toFixed(3);
      report(
        `step ${before + 1} of ${STEPS}: ${account.instances.live().length} nodes, ${ratio}, ${day.evictions} evictions`,
      );
    }
    const result = { ...day, launches: launched.size - launchedBefore };

    const state = () => `${day.evictions} ${account.instances.live().map(({ id }) => id)}`;
    let stableAfterMs = STEP_MS;
    for (let elapsed = STEP_MS + MINUTE; elapsed <= STEADY_MS; elapsed += MINUTE) {
      const before = state();
      await pass(MINUTE);
      if (state() !== before) stableAfterMs = elapsed;
    }
    const running = cluster.store.all('Pod').filter((pod) => !isDaemonPod(pod) && !isDeleting(pod) && isPodReady(pod));
    const wanted = sumBy(steps.at(-1)!, (count) => count);
    if (running.length !== wanted) throw new Error(`At rest ${running.length} pods run, not ${wanted}`);
    return { ...result, stableAfterMs, ratioWhenStable: costNow() / repackedCost(steps.at(-1)!) };
  } finally {
    await stop();
  }
}
