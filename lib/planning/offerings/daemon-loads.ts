import { getOrCreate } from '../../model/values/collections.ts';
import { type Resources, sumResources } from '../../model/values/resources.ts';
import { untoleratedTaint } from '../../scheduling/node-rules.ts';
import type { Resident } from '../../scheduling/shapes.ts';
import { HostCounts } from './host-counts.ts';
import type { DaemonLoad, Machine, Pool, Site } from './node-offering.ts';
import { selecting } from './selection.ts';

/** Tells which DaemonSets run on each of a pool's offerings. Those with the same ones share the answer. */
export function daemonLoads(
  daemons: readonly Resident[],
  { provisioner }: Pool,
): (machine: Machine, site: Site) => DaemonLoad {
  const tolerant = daemons.filter(
    ({ pod, shape }) => !pod.spec.nodeName && !untoleratedTaint(shape.nodeRules, provisioner.spec.taints),
  );
  if (tolerant.every(({ shape }) => shape.nodeRules.selections.length === 0)) {
    const load = loadOf(tolerant);
    return () => load;
  }
  const tests = tolerant.map(({ shape }) => selecting(shape.nodeRules.selections));
  const loads = new Map<string, DaemonLoad>();
  return (machine, site) => {
    const offering = { machine, site };
    const runs = tests.map((test) => (test(offering) ? 1 : 0));
    return getOrCreate(loads, runs.join(''), () => loadOf(tolerant.filter((_, index) => runs[index])));
  };
}

function loadOf(residents: readonly Resident[]): DaemonLoad {
  const counts = new HostCounts();
  for (const { shape } of residents) counts.add(shape, 1);
  const requests: Resources = sumResources(residents.map(({ shape }) => shape.requests));
  return { residents, requests, counts, counted: residents.filter(({ shape }) => shape.tallies.length > 0) };
}
