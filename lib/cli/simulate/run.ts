import type { Catalog } from '../../model/catalog/catalog.ts';
import { UserError } from '../../model/values/errors.ts';
import { readCatalog } from '../input/catalog.ts';
import type { Inventory } from '../input/inventory.ts';
import { readObjects } from '../input/read.ts';
import { renderJson } from '../render/json.ts';
import { renderSimulationPage } from '../render/page/simulation-page.ts';
import { withProgress } from '../render/progress.ts';
import { renderSimulation } from '../render/simulation-table.ts';
import { terminalOf } from '../render/terminal.ts';
import { checkPattern } from '../sandbox/no-capacity.ts';
import { scenarioOf } from './scenario.ts';
import { readTraceFile } from './trace.ts';

export interface SimulateFlags {
  filename?: string[];
  fromCluster?: boolean;
  kubeconfig?: string;
  context?: string;
  trace: string;
  hours?: number;
  catalog?: string;
  seed: number;
  noCapacity?: string;
  spotInterruptions?: number;
  output: 'table' | 'json' | 'html';
}

export async function runSimulate(flags: SimulateFlags): Promise<void> {
  checkFlags(flags);
  // Before the manifests, so that a missing trace is reported before a long read of the cluster.
  const trace = await readTraceFile(flags.trace);
  const input = await readInput(flags);
  const scenario = scenarioOf(input.inventory, trace, flags.hours);
  // Loading the AWS SDK takes a second or two, which a refusal of bad input need not wait for.
  const { simulate } = await import('./simulate.ts');
  let progress = 'Starting the simulation';
  const onProgress = (text: string): void => {
    progress = text;
  };
  const result = await withProgress(
    process.stderr,
    () => progress,
    simulate({ ...flags, ...input, scenario, onProgress }),
  );
  const render = {
    table: () => renderSimulation(result, terminalOf(process.stdout)),
    json: () => renderJson(result),
    html: () => renderSimulationPage(result),
  };
  process.stdout.write(render[flags.output]());
}

function checkFlags({ filename, fromCluster, kubeconfig, context, trace, noCapacity }: SimulateFlags): void {
  if (!fromCluster && (kubeconfig ?? context)) {
    throw new UserError('--kubeconfig and --context have no effect without --from-cluster');
  }
  if (!fromCluster && !filename) {
    throw new UserError(
      'nothing to simulate: name files or folders with -f, use -f - for standard input, or use --from-cluster',
    );
  }
  if (trace === '-' && filename?.includes('-'))
    throw new UserError('only one of -f and --trace can read standard input');
  if (noCapacity !== undefined) checkPattern(noCapacity);
}

async function readInput(flags: SimulateFlags): Promise<{ inventory: Inventory; catalog: Catalog }> {
  if (flags.fromCluster) return (await import('../input/cluster/from-kubeconfig.ts')).readClusterWorkloads(flags);
  return { catalog: await readCatalog(flags.catalog), inventory: await readObjects(flags.filename ?? []) };
}
