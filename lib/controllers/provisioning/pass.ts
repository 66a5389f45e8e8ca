import type { Provisioner } from '../../model/api/provisioner.ts';
import { DEFAULT_SETTINGS } from '../../model/api/settings.ts';
import { keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { withClusterPause } from '../../model/pause.ts';
import type { Plan } from '../../model/plan.ts';
import { isBound } from '../../model/pods.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { indexBy } from '../../model/values/collections.ts';
import { isSameJson } from '../../model/values/json.ts';
import { assignmentsFor } from '../../planning/cluster/assignments.ts';
import { planningInput } from '../../planning/input.ts';
import { wantsHeadroom } from '../../planning/provisioning/headroom.ts';
import { planProvisioning } from '../../planning/provisioning/plan.ts';
import type { Context } from '../ports/index.ts';
import { loadCatalog } from '../shared/catalog.ts';
import { doEach } from '../shared/concurrency.ts';
import type { PlanningLease } from '../shared/lease.ts';
import { needsPass, pendingPodsOf } from '../shared/pending-pods.ts';
import { loadPriorities, type PriorityConfiguration } from '../shared/priorities.ts';
import { getSettings, loadSettings } from '../shared/settings.ts';
import { listAll, readable, UNBOUND_PODS, UNFINISHED_PODS } from '../shared/snapshot.ts';
import { ignoreConflict, writeStatus } from '../shared/writes.ts';
import { awaitBatch } from './batch.ts';
import { type Basis, type CommitResult, commitClaims, reportUncommitted } from './commit.ts';
import { describeOwnCluster, readForPlanning } from './prepare.ts';

/** What one pass decided and wrote down. Its claims are committed, and not yet launched. */
export interface Pass extends CommitResult {
  plan: Plan;
  /** The pods that wanted a node, by `NAMESPACE/NAME`. */
  provisionable: ReadonlyMap<string, Pod>;
  provisioners: readonly Provisioner[];
  priorities: PriorityConfiguration;
}

export interface PassOptions {
  /** The pods that hints named. */
  expected: ReadonlySet<string>;
  /** False when planning again after a refusal, for pods that have been batched once already. */
  batch: boolean;
}

/** Batches, plans and commits, under the planning Lease. Returns nothing if there is nothing to plan for. */
export async function runPass(context: Context, lease: PlanningLease, options: PassOptions): Promise<Pass | undefined> {
  const { cluster, clock, log } = context;
  const openedAt = clock.now();
  const hasPods = await hasWork(context, options.expected);
  if (!hasPods && !(await keepsHeadroom(context))) {
    lease.completePass(openedAt);
    return undefined;
  }

  const isBatch = options.batch && hasPods;
  const pods = await cluster.follow('Pod', UNFINISHED_PODS);
  try {
    const window = { openedAt, settings: (await loadSettings(cluster)).batch, expected: options.expected };
    const [catalog, eks] = await Promise.all([
      loadCatalog(context),
      describeOwnCluster(context),
      isBatch && awaitBatch(clock, () => pods.current().items, window),
    ]);
    const beganAt = clock.now();
    const [surroundings, priorities, stored] = await Promise.all([
      readForPlanning(context, eks),
      loadPriorities(context),
      getSettings(cluster),
    ]);
    const all = readable(log, 'Pod', pods.current());
    const { provisionable } = pendingPodsOf(all);
    if (isBatch) log.info('Batched pods', { count: provisionable.length, waitMs: beganAt - openedAt });

    const provisioners = withClusterPause(surroundings.provisioners, stored);
    const snapshot = {
      ...surroundings,
      provisioners,
      now: clock.now(),
      pods: [...all.filter(isBound), ...provisionable],
      priorities: priorities.text,
    };
    const decided = await decide(context, lease, {
      snapshot,
      catalog,
      settings: stored?.spec ?? DEFAULT_SETTINGS,
      eks,
    });
    if (decided.failures.length === 0) lease.completePass(beganAt);
    return { ...decided, provisionable: indexBy(provisionable, keyOf), provisioners, priorities };
  } finally {
    pods.close();
  }
}

/** A cheap look that spares most hints the reading of a whole cluster. A pod that it misses is the sweep's. */
async function hasWork(context: Context, expected: ReadonlySet<string>): Promise<boolean> {
  const [unbound, claims] = await Promise.all([
    listAll(context, 'Pod', { ...UNBOUND_PODS, cached: true }),
    listAll(context, 'NodeClaim'),
  ]);
  const { provisionable, untried } = pendingPodsOf(unbound);
  return needsPass(provisionable, claims) || untried.some((pod) => expected.has(keyOf(pod)));
}

/** Whether the room is still there shows only once the running pods are read. */
async function keepsHeadroom(context: Context): Promise<boolean> {
  const provisioners = await listAll(context, 'Provisioner');
  return provisioners.some((provisioner) => wantsHeadroom(provisioner, context.clock.now()));
}

async function decide(context: Context, lease: PlanningLease, basis: Basis): Promise<CommitResult & { plan: Plan }> {
  const { snapshot, catalog, settings } = basis;
  const result = planProvisioning(planningInput(snapshot, catalog, settings));
  logPlan(context, result);
  const recorded = await commitClaims(context, lease, basis, result.nodes);
  await reportUncommitted(context, basis, recorded.failures);
  await assignToUnopenedClaims(context, result, snapshot);
  return { ...recorded, plan: result };
}

function logPlan({ log }: Context, { nodes, existing, unschedulable, relaxations, warnings, costPerHour }: Plan): void {
  const pods = nodes.flatMap((node) => node.pods).length;
  const count = pods + existing.flatMap((placement) => placement.pods).length + unschedulable.length;
  if (count > 0) log.info('Found provisionable pods', { count });
  for (const { preference, pods: held } of relaxations) {
    log.debug('Relaxed a preference', { preference, pod: held[0], pods: held.length });
  }
  if (warnings.length > 0) log.debug('Planned with caveats', { warnings });
  if (nodes.length > 0) log.info('Computed new nodes', { nodes: nodes.length, pods, costPerHour });
}

/** Pods that the plan put on a node in flight are steered with those for which it was bought. */
async function assignToUnopenedClaims({ cluster }: Context, { existing }: Plan, snapshot: Snapshot): Promise<void> {
  const byName = indexBy(snapshot.claims, ({ metadata }) => metadata.name);
  const byKey = indexBy(snapshot.pods, keyOf);
  await doEach(existing, async ({ claim: name = '', pods }) => {
    const claim = byName.get(name);
    if (!claim || claim.status.phase === 'Open' || isSameJson(claim.status.plannedPods?.toSorted(), pods.toSorted()))
      return;
    await ignoreConflict(writeStatus(cluster, claim, assignmentsFor(pods, byKey)));
  });
}
