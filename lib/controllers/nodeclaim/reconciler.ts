import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { QueueName } from '../../model/hints.ts';
import { MINUTE, timestamp } from '../../model/values/duration.ts';
import { tellDisrupt } from '../disruption/agenda.ts';
import type { Context } from '../ports/index.ts';
import { isNearDeadline } from '../shared/deadline.ts';
import { isConflict, writeStatus } from '../shared/writes.ts';
import { cordon, drain } from './drain.ts';
import { launch, recordInstance } from './launch.ts';
import { release, remove, terminateInstance } from './leave.ts';
import { link } from './link.ts';
import type { NodeFinder } from './lookup.ts';
import { nextStep } from './next-step.ts';
import { open } from './open.ts';
import { waitForPodsToBind } from './scheduling-outcome.ts';
import { dueHint, type InstanceObservation, ownerOf, type Step, type StepResult } from './step.ts';

/** More than a claim's whole life takes, so only a claim that others keep writing to runs out of them. */
const MAX_STEPS = 20;
/** A wait this long is left to the sweep. That bounds every chain of messages, which Lambda is told not to cut. */
const SWEEP_EVERY_MS = MINUTE;

export interface ReconcileRequest {
  /** The function that is running. */
  as: QueueName;
  nodes: NodeFinder;
  instance?: InstanceObservation;
  /** The `nextStepAt` for which this visit was queued. */
  dueAt?: string;
}

/** Takes a claim's steps until one must wait or belongs to another function. Returns the claim as it was left. */
export async function reconcile(
  context: Context,
  start: NodeClaim,
  visit: ReconcileRequest,
): Promise<NodeClaim | undefined> {
  let claim: NodeClaim | undefined = start;
  for (let steps = 0; claim; steps++) {
    if (steps === MAX_STEPS || isNearDeadline(context)) {
      await context.hints.requeue(dueHint(visit.as, claim, visit.dueAt), 0);
      break;
    }
    try {
      const { claim: after, isOver } = await takeStep(context, claim, visit);
      claim = after;
      if (isOver) break;
    } catch (error) {
      if (!isConflict(error)) throw error;
      claim = await context.cluster.get('NodeClaim', start.metadata);
    }
  }
  await tellDisrupt(context, start, claim);
  return claim;
}

async function takeStep(
  context: Context,
  claim: NodeClaim,
  visit: ReconcileRequest,
): Promise<{ claim?: NodeClaim; isOver: boolean }> {
  const step = nextStep(claim, await visit.nodes.of(claim), visit.instance ?? 'Unknown', context.clock.now());
  if (step.action === 'Rest') return { claim, isOver: true };
  const owner = ownerOf(step) ?? visit.as;
  if (owner !== visit.as && step.action !== 'Wait') {
    await context.hints.requeue(dueHint(owner, claim), 0);
    return { claim, isOver: true };
  }
  const progress = await carryOut(context, claim, step);
  if (!progress.claim || progress.waitMs === undefined) return { claim: progress.claim, isOver: false };
  return { claim: await lookAgain(context, progress.claim, owner, progress.waitMs, visit), isOver: true };
}

function carryOut(context: Context, claim: NodeClaim, step: Exclude<Step, { action: 'Rest' }>): Promise<StepResult> {
  switch (step.action) {
    case 'Wait':
      return Promise.resolve({ claim, waitMs: step.ms });
    case 'Launch':
      return launch(context, claim, step.launch);
    case 'Record':
      return recordInstance(context, claim, step.instance);
    case 'Link':
      return link(context, claim, step.node);
    case 'Open':
      return open(context, claim, step.node);
    case 'Steer':
      return waitForPodsToBind(context, claim, step.node);
    case 'Remove':
      return remove(context, claim, step);
    case 'Cordon':
      return cordon(context, claim, step.node);
    case 'Drain':
      return drain(context, claim, step.node);
    case 'Terminate':
      return terminateInstance(context, claim, step);
    case 'Release':
      return release(context, claim, step.node);
  }
}

/** Only whoever moves `nextStepAt` queues the next look, so repeated events start no second chain. */
async function lookAgain(
  context: Context,
  claim: NodeClaim,
  queue: QueueName,
  waitMs: number,
  visit: ReconcileRequest,
): Promise<NodeClaim> {
  const now = context.clock.now();
  const { nextStepAt = '' } = claim.status;
  const inMs = Date.parse(nextStepAt) - now;
  if (nextStepAt !== visit.dueAt && inMs > 0 && inMs <= waitMs) return claim;
  const dueAt = timestamp(now + waitMs);
  const waiting = await writeStatus(context.cluster, claim, { nextStepAt: dueAt });
  if (waitMs < SWEEP_EVERY_MS) await context.hints.requeue(dueHint(queue, claim, dueAt), waitMs);
  return waiting;
}
