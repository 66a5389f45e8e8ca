import { getOrCreate } from '../../model/values/collections.ts';
import { type Resources, sumResources } from '../../model/values/resources.ts';
import { untoleratedTaint } from '../../scheduling/node-rules.ts';
import type { PodInfo } from '../../scheduling/shapes.ts';
import { HostCounts } from './host-counts.ts';
import type { DaemonOverhead, Placement, ResolvedProvisioner, SizedInstanceType } from './node-offering.ts';
import { meetsSelections } from './selection.ts';

/** Tells which DaemonSets run on each of a provisioner's offerings. Those with the same ones share the answer. */
export function daemonOverheads(
  daemons: readonly PodInfo[],
  provisioner: ResolvedProvisioner,
): (sized: SizedInstanceType, placement: Placement) => DaemonOverhead {
  const tolerant = daemons.filter(
    ({ pod, shape }) => !pod.spec.nodeName && !untoleratedTaint(shape.nodeRules, provisioner.spec.taints),
  );
  if (tolerant.every(({ shape }) => shape.nodeRules.selections.length === 0)) {
    const overhead = overheadOf(tolerant);
    return () => overhead;
  }
  const tests = tolerant.map(({ shape }) => meetsSelections(shape.nodeRules.selections));
  const overheads = new Map<string, DaemonOverhead>();
  return (sized, placement) => {
    const offering = { sized, placement };
    const runs = tests.map((test) => (test(offering) ? 1 : 0));
    return getOrCreate(overheads, runs.join(''), () => overheadOf(tolerant.filter((_, index) => runs[index])));
  };
}

function overheadOf(pods: readonly PodInfo[]): DaemonOverhead {
  const counts = new HostCounts();
  for (const { shape } of pods) counts.add(shape, 1);
  const requests: Resources = sumResources(pods.map(({ shape }) => shape.requests));
  return { pods, requests, counts, counted: pods.filter(({ shape }) => shape.countedBy.length > 0) };
}
