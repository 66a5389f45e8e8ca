import { startSimulation } from '../../../sandbox/simulation.ts';
import { hasTaint } from '../../model/taints.ts';
import { UserError } from '../../model/values/errors.ts';
import { readCatalog } from '../input/catalog.ts';
import type { Input } from '../input/expand.ts';
import { parseInput, readInput } from '../input/read.ts';
import type { ReplicaCounts } from '../input/replicas.ts';
import { EventPrinter } from './event-printer.ts';
import { SAMPLE } from './sample.ts';
import { pendingPods, populateCluster } from './setup.ts';
import { runSteps } from './steps.ts';

export interface DemoFlags {
  filename?: string[];
  catalog?: string;
  replicas?: ReplicaCounts;
}

export async function runDemo({ filename, replicas, ...flags }: DemoFlags): Promise<void> {
  const catalog = await readCatalog(flags.catalog);
  const input: Input = filename ? await readInput(filename, { replicas }) : parseInput(SAMPLE, { replicas });
  const pods = pendingPods(input);
  if (pods.length === 0)
    throw new UserError('the input has no pods to run. Add a workload, or give one replicas with --replicas NAME=N');

  const startupTaints = input.snapshot.provisioners.flatMap(({ spec }) => spec.startupTaints);
  const simulation = await startSimulation({
    catalog,
    overHttp: true,
    behaviour: () => ({ removesTaint: (taint) => hasTaint(startupTaints, taint) }),
  });
  try {
    const printer = new EventPrinter(simulation.clock);
    printer.title(
      'Dovetail demo',
      'The real functions, against a stand-in AWS and an in-memory cluster, on a simulated clock.',
    );
    await simulation.clock.finish(populateCluster(simulation.cluster, input, pods));
    const isComplete = await runSteps(simulation, printer, pods);
    printer.notes([
      ...input.warnings,
      ...(catalog.notice ? [catalog.notice] : []),
      'Spot prices in the sandbox are simulated.',
    ]);
    if (!isComplete) process.exitCode = 1;
  } finally {
    await simulation.stop();
  }
}
