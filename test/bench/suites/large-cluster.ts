import { parseInput } from '../../../lib/cli/input/read.ts';
import { doEach } from '../../../lib/controllers/shared/concurrency.ts';
import { LABEL } from '../../../lib/model/values/names.ts';
import { lacksControlPlane } from '../../cluster/support/control-plane.ts';
import { fillCluster } from '../../cluster/support/large-cluster.ts';
import { nodeTemplate, provisioner } from '../../support/builders.ts';
import { figure, median, table } from '../figures.ts';
import { type PassCost, provisionOnce } from '../sandbox/cold-start.ts';
import { type BenchSetup, NOT_RUN, withSandbox } from '../sandbox/setup.ts';
import type { Suite, Target } from '../suite.ts';
import { generateWorkload } from '../workloads.ts';

const SIZE = { nodes: 1000, pods: 30_000 };
const PENDING = 500;
const MAX = { seconds: 15, memoryMiB: 1024 };
const PODS = '/api/v1/namespaces/default/pods';

const WORKLOAD = parseInput(JSON.stringify(generateWorkload('services', PENDING))).snapshot;
/** With every type allowed the cheapest plan is many tiny nodes, and EC2's request rate sets the pace of their launch. */
const REQUIREMENTS = { 'c, m and r': WORKLOAD.provisioners[0]!.spec.requirements, any: [] };

type Pass = PassCost & { launched: number };

const largeCluster: Suite = async ({ runs, progress }) => {
  if (lacksControlPlane()) return NOT_RUN;
  const options = {
    plane: { scheduler: false, controllerManager: false },
    webhook: false,
  } as const;
  const rows: string[][] = [];
  const targets: Target[] = [];
  await withSandbox(options, async (setup) => {
    const { cluster } = setup.plane;
    await cluster.create('NodeTemplate', nodeTemplate());
    const { metadata } = await cluster.create('Provisioner', provisioner());
    await setup.sandbox.runner.invoke('sweep');
    progress(`storing ${figure(SIZE.nodes)} nodes and ${figure(SIZE.pods)} pods`);
    setup.sandbox.kubelets.stop();
    await addPendingPods(setup);
    await fillCluster(setup.plane, SIZE);
    for (const [types, requirements] of Object.entries(REQUIREMENTS)) {
      await cluster.patch('Provisioner', metadata, { spec: { requirements } });
      const passes: Pass[] = [];
      for (let run = 1; run <= runs; run++) {
        progress(`types ${types}: pass ${run} of ${runs}`);
        const cost = await provisionOnce(setup);
        passes.push({ ...cost, launched: await checkAndDeleteClaims(setup, cost) });
      }
      const summary = summarise(types, passes);
      rows.push(summary.row);
      targets.push(...summary.targets);
    }
  });
  return { markdown: table(['Types allowed', 'Nodes launched', 'Time', 'CPU time', 'Peak memory'], rows), targets };
};
export default largeCluster;

function summarise(types: string, passes: Pass[]): { row: string[]; targets: Target[] } {
  const medianOf = (field: 'seconds' | 'cpuSeconds' | 'launched'): number => median(passes.map((pass) => pass[field]));
  const seconds = medianOf('seconds');
  const memoryMiB = Math.max(...passes.map((pass) => pass.memoryMiB));
  const [time, memory] = [`${figure(seconds, 1)} s`, `${figure(memoryMiB)} MiB`];
  return {
    row: [types, figure(medianOf('launched')), time, `${figure(medianOf('cpuSeconds'), 1)} s`, memory],
    targets: [
      { measure: `Time, ${types}`, target: `at most ${MAX.seconds} s`, measured: time, met: seconds <= MAX.seconds },
      { measure: `Memory, ${types}`, target: 'at most 1 GiB', measured: memory, met: memoryMiB <= MAX.memoryMiB },
    ],
  };
}

/** No scheduler runs, so they are marked here as it would mark them. */
async function addPendingPods({ plane }: BenchSetup): Promise<void> {
  const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }];
  await doEach(WORKLOAD.pods, async ({ metadata: { name, labels }, spec }) => {
    const containers = spec.containers.map((container) => ({ ...container, image: 'pause' }));
    await plane.admin.post(PODS, { metadata: { name, labels }, spec: { ...spec, containers } });
    await plane.admin.patch(`${PODS}/${name}/status`, { status: { conditions } });
  });
}

/** Throws unless the pass launched a node for every pod. Removes and counts its claims, so the next has the same work. */
async function checkAndDeleteClaims(
  { plane: { cluster } }: BenchSetup,
  { seconds, stderr }: PassCost,
): Promise<number> {
  const { items } = await cluster.list('NodeClaim', { labelSelector: LABEL.batch });
  const served = new Set(items.flatMap(({ status }) => (status.instance && status.plannedPods) || []));
  if (served.size !== PENDING) {
    throw new Error(`in ${figure(seconds)} s the pass served ${served.size} of ${PENDING} pods\n${stderr}`);
  }
  await doEach(items, async ({ metadata }) => {
    await cluster.patch('NodeClaim', metadata, { metadata: { finalizers: null } });
    await cluster.delete('NodeClaim', metadata);
  });
  return items.length;
}
