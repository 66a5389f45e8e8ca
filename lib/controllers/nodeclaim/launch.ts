import type { NodeClaim, StoredLaunch } from '../../model/api/node-claim.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import { isAsleep } from '../../model/sleep.ts';
import { SECOND } from '../../model/values/duration.ts';
import { LABEL } from '../../model/values/names.ts';
import type { LaunchOutcome } from '../ports/cloud.ts';
import type { Context } from '../ports/index.ts';
import { countFailure } from '../shared/breaker.ts';
import { loadCatalog } from '../shared/catalog.ts';
import { recordEvents } from '../shared/events.ts';
import { readPauseState } from '../shared/settings.ts';
import { rememberShortages } from '../shared/shortages.ts';
import { preconditionsOf } from '../shared/writes.ts';
import { claimedInstance, type Launched } from './claimed-instance.ts';
import { retryWithLatest, updateStatus } from './reconciler.ts';
import { remove } from './removal.ts';
import type { StepResult } from './step.ts';

const PAUSED_RETRY_MS = 15 * SECOND;

type FailedLaunch = Extract<LaunchOutcome, { outcome: 'Empty' | 'Rejected' }>;

/** Sends a claim's stored request, with its stored token, after recording the attempt. */
export async function launch(context: Context, committed: NodeClaim, stored: StoredLaunch): Promise<StepResult> {
  const { cluster, cloud, clock, log } = context;
  const { paused, provisioner } = await readPauseState(cluster, committed.spec.provisioner, 'launch');
  if (!provisioner || isDeleting(provisioner)) {
    return remove(context, committed, { reason: 'ProvisionerDeleted', message: 'Its provisioner was deleted.' });
  }
  if (isAsleep(provisioner, clock.now())) {
    return remove(context, committed, { reason: 'Asleep', message: 'Its provisioner fell asleep.' });
  }
  if (paused) return { claim: committed, waitMs: PAUSED_RETRY_MS };

  const claim = await updateStatus(context, committed, { type: 'LaunchAttempted' });
  const result = await cloud.launch(stored.request);
  if (result.outcome === 'Unknown') {
    const attempts = claim.status.launch?.attempts;
    log.warn('Launch has no known outcome yet', { claim: claim.metadata.name, attempts, cause: result.message });
    return { claim: await updateStatus(context, claim, { type: 'LaunchUnanswered', message: result.message }) };
  }
  if (result.outcome !== 'Launched') return recordRefusal(context, claim, result);
  const recorded = await recordInstance(context, claim, result.instance);
  await rememberShortages(context, result.refusals);
  return recorded;
}

export async function recordInstance(context: Context, launching: NodeClaim, launched: Launched): Promise<StepResult> {
  const { cluster, clock, log, metrics } = context;
  const catalog = await loadCatalog(context);
  const claim = await recordOutcome(context, launching, async (latest) => {
    const instance = claimedInstance(launched, latest, catalog, clock.now());
    const labels = { [LABEL.instanceId]: instance.id };
    const labelled = await cluster.patch('NodeClaim', latest.metadata, {
      metadata: { ...preconditionsOf(latest), labels },
    });
    const recorded = await updateStatus(context, labelled, { type: 'Launched', instance });
    const { id, instanceType, zone, pricePerHour } = instance;
    const { provisioner, capacityType } = latest.spec;
    log.info('Launched instance', {
      claim: latest.metadata.name,
      provisioner,
      id,
      instanceType,
      zone,
      capacityType,
      pricePerHour,
    });
    metrics.record('Launches', 1, capacityType);
    return recorded;
  });
  return { claim };
}

async function recordRefusal(context: Context, launching: NodeClaim, result: FailedLaunch): Promise<StepResult> {
  const { refusals, fault } = result;
  const codes = [...new Set(refusals.map(({ code }) => code))].join(', ');
  const message = fault ? `${fault.code}: ${fault.message}` : `EC2 refused every option (${codes || 'with no code'}).`;
  await rememberShortages(context, refusals);
  // With no shortage to avoid, the next plan would be the same, and only the breaker ends that loop.
  if (refusals.length === 0) {
    // A transient EC2 fault fails all the launches of a plan, so they count as one failure of the template.
    const batch = fault?.kind === 'Transient' ? launching.metadata.labels?.[LABEL.batch] : undefined;
    await countFailure(context, { scope: 'NodeTemplate', name: launching.spec.nodeTemplate }, message, batch);
  }
  context.log.warn('Launch failed', {
    claim: launching.metadata.name,
    provisioner: launching.spec.provisioner,
    cause: message,
  });
  await recordEvents(context, [
    { kind: 'NodeClaim', object: launching, type: 'Warning', reason: 'LaunchFailed', message },
  ]);

  const claim = await recordOutcome(context, launching, async (latest) => {
    // An earlier call may have launched an instance. The claim keeps its launch, so that the instance is looked for.
    if (result.outcome === 'Rejected' && latest.status.launch?.attempts !== 1) {
      return (await remove(context, latest, { reason: 'LaunchFailed', message })).claim;
    }
    return updateStatus(context, latest, { type: 'LaunchFailed', message });
  });
  return { claim };
}

/** Writes EC2's answer even if the claim has changed meanwhile, unless another invocation has written it already. */
function recordOutcome(
  context: Context,
  claim: NodeClaim,
  write: (latest: NodeClaim) => Promise<NodeClaim | undefined>,
): Promise<NodeClaim | undefined> {
  return retryWithLatest(context, claim, async (latest) => (latest?.status.launch ? write(latest) : latest));
}
