import { isOpen, storedBackoffs } from '../../controllers/shared/breaker.ts';
import type { Store } from '../../controllers/shared/documents.ts';
import { storedShortages } from '../../controllers/shared/shortages.ts';
import { readSweepSnapshot } from '../../controllers/sweep/snapshot.ts';
import type { Provisioner } from '../../model/api/provisioner.ts';
import { DEFAULT_SETTINGS } from '../../model/api/settings.ts';
import type { Backoff, Shortage } from '../../model/launch-failures.ts';
import { byCreationTime, conditionOf, isDeleting, keyOf } from '../../model/objects/meta.ts';
import { type ClusterNode, clusterNodesOf, usageOf } from '../../planning/cluster/nodes.ts';
import { type StuckNode, stuckNodes } from '../../planning/disruption/rules/stuck-nodes.ts';
import { formatLimitSetting, type Limit, limitsOf } from '../../planning/offerings/limits.ts';
import { type Health, readHealth } from './health.ts';
import { type NodeSummary, summaryOf } from './nodes.ts';
import { type Pause, pausesOf } from './pause.ts';
import { catalogInUse } from './prices.ts';

export interface LimitUsage {
  /** Absent for a limit on the whole cluster. */
  provisioner?: string;
  resource: string;
  /** Quantities, as a manifest has them. */
  used: string;
  limit: string;
  /** The share that is used. It passes 1 if the limit was lowered. */
  fraction: number;
}

export interface ProvisionerSummary {
  name: string;
  /** `Ready`, `Deleting`, `Unchecked` until a sweep has seen its spec, or else why it is not ready. */
  state: string;
  message?: string;
  nodes: number;
  costPerHour: number;
}

/** `dovetail status -o json`. */
export interface StatusReport {
  functions: Health;
  paused: Pause[];
  costPerHour: number;
  provisioners: ProvisionerSummary[];
  limits: LimitUsage[];
  nodes: NodeSummary[];
  /** The longest wait first. `claim` is the NodeClaim that the pod is planned for. */
  pendingPods: { pod: string; since?: string; claim?: string }[];
  stuckNodes: StuckNode[];
  backoffs: Backoff[];
  shortages: Shortage[];
}

/**
 * It reads no running pod, so it is quick on a large cluster. Totals are computed here, since those in a provisioner's
 * status date from the last sweep.
 */
export async function readStatus(store: Store, now: number): Promise<StatusReport> {
  const [snapshot, catalog, backoffs = [], shortages = []] = await Promise.all([
    readSweepSnapshot(store, undefined),
    catalogInUse(store),
    storedBackoffs.read(store),
    storedShortages.read(store),
  ]);
  const { provisioners, settings, claims, provisionable } = snapshot;
  const spec = settings?.spec ?? DEFAULT_SETTINGS;
  const clusterNodes = clusterNodesOf(snapshot, catalog, spec);
  const managedNodes = clusterNodes.filter(({ provisioner }) => provisioner !== undefined);
  const claimByPod = new Map(
    claims
      .filter((claim) => !isDeleting(claim))
      .flatMap(({ metadata, status }) => (status.plannedPods ?? []).map((pod) => [pod, metadata.name] as const)),
  );
  return {
    functions: await readHealth(store, snapshot, now),
    paused: pausesOf(settings, provisioners),
    costPerHour: usageOf(managedNodes).costPerHour ?? 0,
    provisioners: provisioners.map((provisioner) => provisionerSummary(provisioner, managedNodes)),
    limits: limitsOf(provisioners, spec.limits, managedNodes).map(limitUsageOf),
    nodes: managedNodes.map(summaryOf),
    pendingPods: provisionable
      .toSorted(byCreationTime)
      .map((pod) => ({ pod: keyOf(pod), since: pod.metadata.creationTimestamp, claim: claimByPod.get(keyOf(pod)) })),
    stuckNodes: stuckNodes(clusterNodes, provisioners, now),
    backoffs: backoffs.filter((backoff) => isOpen(backoff, now)),
    shortages: shortages.filter(({ until }) => Date.parse(until) > now),
  };
}

function provisionerSummary(provisioner: Provisioner, managedNodes: readonly ClusterNode[]): ProvisionerSummary {
  const { name, generation } = provisioner.metadata;
  const { nodes = 0, costPerHour = 0 } = usageOf(managedNodes, name);
  const ready = conditionOf(provisioner, 'Ready');
  if (isDeleting(provisioner)) return { name, state: 'Deleting', nodes, costPerHour };
  if (!ready || ready.observedGeneration !== generation) return { name, state: 'Unchecked', nodes, costPerHour };
  return { name, state: ready.reason ?? ready.status, message: ready.message, nodes, costPerHour };
}

function limitUsageOf(limit: Limit): LimitUsage {
  const { provisioner, resource, used, ceiling } = limit;
  return {
    provisioner,
    resource,
    used: formatLimitSetting(limit, used),
    limit: formatLimitSetting(limit, ceiling),
    fraction: ceiling > 0 ? used / ceiling : 1,
  };
}
