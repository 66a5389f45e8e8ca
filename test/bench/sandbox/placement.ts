import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { readInput } from '../../../lib/cli/input/read.ts';
import type { NodeClaim } from '../../../lib/model/api/node-claim.ts';
import type { SettingsSpec } from '../../../lib/model/api/settings.ts';
import { keyOf, namespaceOf } from '../../../lib/model/objects/meta.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { isBound, isDaemonPod, isMarkedUnschedulable, isPodReady } from '../../../lib/model/pods.ts';
import { getOrCreate, sumBy } from '../../../lib/model/values/collections.ts';
import { MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import { seededRandom } from '../../../lib/model/values/random.ts';
import { type BenchSetup, withSandbox } from './setup.ts';

const BOOT_SECONDS = { least: 15, most: 25 };
const GIVE_UP_MS = 12 * MINUTE;

const listSchema = z.object({
  items: z.array(z.looseObject({ kind: z.string(), metadata: z.looseObject({ name: z.string() }) })),
});

export interface PlacementResult {
  pods: number;
  nodes: number;
  costPerHour: number;
  /** Pods that still waited, though the node bought for them was open, when more nodes were bought for any such pod. */
  relaunched: number;
  seconds: number;
}

/** Applies a scenario to an empty cluster, then starts Dovetail, and waits until every pod runs. */
export async function runScenario(file: string, steering: SettingsSpec['steering']): Promise<PlacementResult> {
  const random = seededRandom(1);
  const { least, most } = BOOT_SECONDS;
  const behaviour = () => ({ bootMs: (least + random() * (most - least)) * SECOND });
  return withSandbox({ behaviour }, async (setup) => {
    const { cluster } = setup.plane;
    const expected = await configure(setup, file, steering);
    const pods = await cluster.follow('Pod');
    const workload = () => pods.current().items.filter((pod) => !isDaemonPod(pod));
    const relaunches = new Relaunches(workload);
    const claims = await cluster.follow('NodeClaim', {}, (change) => {
      if (change.type === 'Stored') relaunches.observe(change.object);
    });
    try {
      await applyAll(setup, file, 'Deployment');
      await until('were tried', expected, () => workload().filter(isMarkedUnschedulable).length);
      const startedAt = Date.now();
      setup.sandbox.start();
      await until('ran', expected, () => workload().filter(isPodReady).length);
      const bought = claims.current().items.flatMap(({ status }) => status.instance ?? []);
      return {
        pods: expected,
        nodes: bought.length,
        costPerHour: sumBy(bought, ({ pricePerHour }) => pricePerHour),
        relaunched: relaunches.pods.size,
        seconds: (Date.now() - startedAt) / SECOND,
      };
    } finally {
      pods.close();
      claims.close();
    }
  });
}

async function until(what: string, expected: number, count: () => number): Promise<void> {
  const giveUpAt = Date.now() + GIVE_UP_MS;
  while (count() < expected) {
    if (Date.now() > giveUpAt) throw new Error(`only ${count()} of ${expected} pods ever ${what}`);
    await delay(250);
  }
}

/** Stores all but the Deployments, and returns how many pods those will have. Consolidation is off. */
async function configure(setup: BenchSetup, file: string, steering: SettingsSpec['steering']): Promise<number> {
  const { cluster } = setup.plane;
  const { snapshot, settings } = await readInput([file]);
  await cluster.create('Settings', { metadata: { name: 'default' }, spec: { ...settings, steering } });
  for (const template of snapshot.nodeTemplates) await cluster.create('NodeTemplate', template);
  for (const { metadata, spec } of snapshot.provisioners) {
    const disruption = { ...spec.disruption, consolidateAfter: 'Never' };
    await cluster.create('Provisioner', { metadata, spec: { ...spec, disruption }, status: {} });
  }
  await applyAll(setup, file, 'DaemonSet');
  return snapshot.pods.length;
}

async function applyAll({ plane }: BenchSetup, file: string, kind: 'Deployment' | 'DaemonSet'): Promise<void> {
  for (const item of listSchema.parse(JSON.parse(readFileSync(file, 'utf8'))).items) {
    if (item.kind !== kind) continue;
    await plane.admin.post(`/apis/apps/v1/namespaces/${namespaceOf(item)}/${kind.toLowerCase()}s`, item);
  }
}

/** Tells a second launch by its claim, which is made for a pod that has had a seat before. */
class Relaunches {
  readonly pods = new Set<string>();
  readonly #workload: () => Pod[];
  readonly #claims = new Map<string, NodeClaim>();
  /** By pod, the claim on which it first had a seat. */
  readonly #firstClaims = new Map<string, string>();

  constructor(workload: () => Pod[]) {
    this.#workload = workload;
  }

  observe(claim: NodeClaim): void {
    const { name } = claim.metadata;
    const { plannedPods = [], phase } = claim.status;
    const isNew = phase !== undefined && !this.#claims.get(name)?.status.phase;
    this.#claims.set(name, claim);
    const again = plannedPods.filter((pod) => getOrCreate(this.#firstClaims, pod, () => name) !== name);
    if (!isNew || again.length === 0) return;
    const waiting = this.#workload().flatMap((pod) => (isBound(pod) ? [] : keyOf(pod)));
    const stranded = waiting.filter((pod) => this.#claims.get(this.#firstClaims.get(pod) ?? '')?.status.openedAt);
    for (const pod of [...again, ...stranded]) this.pods.add(pod);
  }
}
