import { inventoryOf } from '../../../lib/cli/input/inventory.ts';
import { Diagnostics } from '../../../lib/cli/input/manifests/diagnostics.ts';
import { manifestsOf } from '../../../lib/cli/input/manifests/manifests.ts';
import { scenarioOf } from '../../../lib/cli/simulate/scenario.ts';
import { type SimulateOptions, simulate } from '../../../lib/cli/simulate/simulate.ts';
import { parseTraceFile } from '../../../lib/cli/simulate/trace.ts';
import { smallCatalog } from '../../support/scenario.ts';

export const HEADER = 'seconds,workload,replicas,runSeconds';

export const podSpec = (cpu: unknown = '1') => ({
  containers: [{ name: 'main', image: 'app', resources: { requests: { cpu } } }],
});

export function workload(
  kind: string,
  name: string,
  { cpu = '1', namespace = 'default', ...spec } = {} as Record<string, unknown>,
) {
  const labels = { app: name };
  return {
    apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1',
    kind,
    metadata: { name, namespace },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec(cpu) }, ...spec },
  };
}

export function resource(kind: string, spec: object) {
  return { apiVersion: 'dovetail.sh/v1', kind, metadata: { name: 'default' }, spec };
}

export const listOf = (items: object[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

export function inventoryWith(items: object[]) {
  const diagnostics = new Diagnostics();
  return inventoryOf(manifestsOf([{ name: 'input', text: listOf(items) }], diagnostics), diagnostics);
}

export const traceWith = (...rows: string[]) => parseTraceFile({ name: 'day.csv', text: [HEADER, ...rows].join('\n') });

export function simulated(
  items: object[],
  rows: string[],
  options: Partial<SimulateOptions> & { hours?: number } = {},
) {
  const inventory = inventoryWith(items);
  const scenario = scenarioOf(inventory, traceWith(...rows), options.hours ?? 0.25);
  return simulate({ inventory, scenario, catalog: smallCatalog(), seed: 1, ...options });
}
