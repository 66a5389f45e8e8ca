import type { NodeClaim } from '../../model/api/node-claim.ts';
import { DEFAULT_SETTINGS } from '../../model/api/settings.ts';
import type { Backoff } from '../../model/launch-failures.ts';
import { isWorkloadPod, workloadOf } from '../../model/pods.ts';
import { formatDuration, MINUTE } from '../../model/values/duration.ts';
import { clusterNodesOf } from '../../planning/cluster/nodes.ts';
import { isNotReady, notReadyForMs } from '../../planning/disruption/rules/budgets.ts';
import { diedYoung, YOUNG_MS } from '../../planning/disruption/rules/node-health.ts';
import type { Context } from '../ports/index.ts';
import { ageMs } from '../shared/age.ts';
import { type BreakerKey, clearFailures, countFailure, hasKey, storedBackoffs } from '../shared/breaker.ts';
import { loadCatalog } from '../shared/catalog.ts';
import { listPodsOn } from '../shared/listing.ts';
import type { SweepSnapshot } from './snapshot.ts';

/** Longer than a restart of the kubelet, and shorter than the five minutes after which the node's pods are evicted. */
const DEAD_AFTER_MS = 2 * MINUTE;
/** A node's pods are read only by the sweeps in this time after it has died, or has outlived its youth. */
const OBSERVED_FOR_MS = 10 * MINUTE;

/**
 * Counts the nodes that die young towards a breaker, and ends that run of failures once a node has lived longer. Only a
 * node that opened after the last failure counts either way. So each counts once, and so do nodes that die together.
 */
export async function countEarlyDeaths(context: Context, snapshot: SweepSnapshot): Promise<void> {
  const now = context.clock.now();
  const isRecent = (ms: number): boolean => ms >= 0 && ms < OBSERVED_FOR_MS;
  const open = clusterNodesOf(snapshot, await loadCatalog(context), DEFAULT_SETTINGS).filter(
    ({ state }) => state === 'Open',
  );
  const dead = open.filter((node) => diedYoung(node) && isRecent(notReadyForMs(node, now) - DEAD_AFTER_MS));
  const survivors = open.filter(
    (node) => !isNotReady(node) && isRecent(ageMs(node.claim?.status.openedAt, now) - YOUNG_MS),
  );
  if (dead.length + survivors.length === 0) return;
  const runs = ((await storedBackoffs.read(context)) ?? []).filter((backoff) => backoff.diedYoung);

  for (const { name, claim } of survivors) {
    const earlier = runs.filter((run) => claim && openedAfter(claim, run));
    if (!claim || earlier.length === 0) continue;
    const keys = [templateKeyOf(claim), ...(await workloadKeysOn(context, name))];
    await clearFailures(
      context,
      earlier.filter((run) => keys.some((key) => hasKey(run, key))),
    );
  }

  const counted = new Set<string>();
  for (const { name, claim } of dead) {
    if (!claim) continue;
    // With no pod to blame, it is the template. Otherwise one bad pod would stop the launches of all others.
    const workloads = await workloadKeysOn(context, name);
    const cause = `Node ${name} became NotReady within ${formatDuration(YOUNG_MS)} of opening.`;
    for (const key of workloads.length > 0 ? workloads : [templateKeyOf(claim)]) {
      if (counted.has(key.name) || runs.some((run) => hasKey(run, key) && !openedAfter(claim, run))) continue;
      counted.add(key.name);
      await countFailure(context, key, cause);
    }
  }
}

function openedAfter({ status: { openedAt } }: NodeClaim, { at }: Backoff): boolean {
  return openedAt !== undefined && Date.parse(openedAt) > Date.parse(at);
}

function templateKeyOf({ spec }: NodeClaim): BreakerKey {
  return { scope: 'NodeTemplate', name: spec.nodeTemplate, diedYoung: true };
}

async function workloadKeysOn(context: Context, nodeName: string): Promise<BreakerKey[]> {
  const { items } = await listPodsOn(context, nodeName);
  const workloads = new Set(items.filter(isWorkloadPod).map(workloadOf));
  return [...workloads].map((name) => ({ scope: 'Workload', name, diedYoung: true }));
}
