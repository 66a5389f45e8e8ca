import type { ClaimedInstance, NodeClaim, StoredLaunch } from '../../model/api/node-claim.ts';
import { conditionOf, isDeleting } from '../../model/objects/meta.ts';
import { isNodeReady, type Node } from '../../model/objects/node.ts';
import { formatTaint, hasTaint } from '../../model/taints.ts';
import { durationMs, formatDuration, MINUTE, SECOND } from '../../model/values/duration.ts';
import { ANNOTATION, DISRUPTED_TAINT } from '../../model/values/names.ts';
import { parseResources } from '../../model/values/resources.ts';
import type { InstanceObservation, Step } from './step.ts';

const LAUNCH_TIMEOUT_MS = 5 * MINUTE;
const REGISTRATION_TIMEOUT_MS = 15 * MINUTE;
const READY_TIMEOUT_MS = 15 * MINUTE;
/** A Ready node opens after this long, even if a startup taint stays or a device never shows. */
const STARTUP_DEADLINE_MS = 10 * MINUTE;
const DETACH_TIMEOUT_MS = 5 * MINUTE;
/** EC2 may deny that a new instance exists for five minutes. Twice that also covers a call that was slow to arrive. */
export const VISIBLE_WITHIN_MS = 10 * MINUTE;

const REST: Step = { action: 'Rest' };

/**
 * Every transition of a NodeClaim, from recorded to gone. `node` is the Node with the claim's `providerID`, and is
 * undefined only if the API server has none.
 */
export function nextStep(claim: NodeClaim, node: Node | undefined, instance: InstanceObservation, now: number): Step {
  const { instance: claimed, launch, phase } = claim.status;
  if (claimed) {
    if (isDeleting(claim)) return whileLeaving(claim, claimed, node, instance, now);
    return causeOfLoss(claim, claimed, node, instance, now) ?? whileJoining(claim, claimed, node, now);
  }
  if (launch) return whileLaunching(claim, launch, instance, now);
  if (isDeleting(claim)) return { action: 'Release' };
  // An uncommitted claim belongs to the holder of the planning Lease.
  return phase ? { action: 'Remove', reason: 'LaunchFailed', message: 'EC2 launched nothing.' } : REST;
}

/** Looks often at what has just begun, and less often as it drags on. */
export function pollDelayMs(ageMs: number, longestMs = 10 * SECOND): number {
  return Math.min(Math.max(SECOND, ageMs / 4), longestMs);
}

export function ageMs(time: string | undefined, now: number): number {
  return time ? now - Date.parse(time) : 0;
}

/** When a drain's `terminationGracePeriod` runs out. Without one, never. */
export function drainDeadline({ spec, metadata }: NodeClaim): number {
  if (!spec.terminationGracePeriod || !metadata.deletionTimestamp) return Number.POSITIVE_INFINITY;
  return Date.parse(metadata.deletionTimestamp) + durationMs(spec.terminationGracePeriod);
}

/** What a node still lacks before its pods can use it, or undefined if nothing. */
export function awaitedBy({ spec }: NodeClaim, node: Node): string | undefined {
  if (!isNodeReady(node)) return `it is not Ready (${conditionOf(node, 'Ready')?.message ?? 'no cause is given'})`;
  const taint = node.spec.taints?.find(
    (each) =>
      hasTaint(spec.startupTaints, each) ||
      /^node\.(cloudprovider\.kubernetes\.io\/uninitialized|kubernetes\.io\/not-ready)$/.test(each.key),
  );
  if (taint) return `it still has the taint ${formatTaint(taint)}`;
  const allocatable = parseResources(node.status?.allocatable);
  const device = Object.entries(parseResources(spec.requests)).find(
    ([resource, amount]) => resource.includes('/') && amount > 0 && !allocatable[resource],
  );
  return device && `it offers no ${device[0]} yet`;
}

function whileLaunching(claim: NodeClaim, launch: StoredLaunch, instance: InstanceObservation, now: number): Step {
  if (typeof instance === 'object') return { action: 'Record', instance };
  const sinceAttemptMs = ageMs(launch.attemptedAt, now);
  if (isDeleting(claim)) {
    const boughtNothing = !launch.attemptedAt || (instance === 'Missing' && sinceAttemptMs > VISIBLE_WITHIN_MS);
    return boughtNothing
      ? { action: 'Release' }
      : { action: 'Wait', on: 'terminate', ms: pollDelayMs(sinceAttemptMs, MINUTE) };
  }
  if (ageMs(claim.metadata.creationTimestamp, now) > LAUNCH_TIMEOUT_MS) {
    const cause = conditionOf(claim, 'Launched')?.message ?? 'The launch never had its turn.';
    const message = `No instance after ${formatDuration(LAUNCH_TIMEOUT_MS)}. ${cause}`;
    return { action: 'Remove', reason: 'LaunchTimeout', message };
  }
  const backoffMs = launch.attemptedAt ? Math.min(2 ** (launch.attempts ?? 1), 30) * SECOND - sinceAttemptMs : 0;
  return backoffMs > 0 ? { action: 'Wait', on: 'provision', ms: backoffMs } : { action: 'Launch', launch };
}

function causeOfLoss(
  claim: NodeClaim,
  claimed: ClaimedInstance,
  node: Node | undefined,
  instance: InstanceObservation,
  now: number,
): Step | undefined {
  const { phase } = claim.status;
  const isDown = typeof instance === 'object' && instance.state !== 'pending' && instance.state !== 'running';
  if (isDown || isGone(claim, claimed, node, instance, now)) {
    const countsAsFailure = phase === 'Launched';
    const state = typeof instance === 'object' ? instance.state : 'gone';
    const advice = countsAsFailure ? " It never joined: check the template's disks and their KMS key." : '';
    return {
      action: 'Remove',
      reason: 'InstanceLost',
      message: `Instance ${claimed.id} is ${state}.${advice}`,
      countsAsFailure,
    };
  }
  if (node ? isDeleting(node) : phase !== 'Launched') {
    return { action: 'Remove', reason: 'NodeDeleted', message: 'Its Node was deleted.' };
  }
  return undefined;
}

function whileJoining(claim: NodeClaim, claimed: ClaimedInstance, node: Node | undefined, now: number): Step {
  const { phase, registeredAt, plannedPods } = claim.status;
  if (!node) {
    const waitedMs = ageMs(claimed.launchedAt, now);
    if (waitedMs <= REGISTRATION_TIMEOUT_MS) return { action: 'Wait', on: 'register', ms: pollDelayMs(waitedMs) };
    const message =
      `Instance ${claimed.id} did not join within ${formatDuration(REGISTRATION_TIMEOUT_MS)}. Likely causes: the ` +
      "node role has no EC2_LINUX access entry, the subnet or security groups cannot reach the cluster's endpoint, " +
      'or the user data failed.';
    return { action: 'Remove', reason: 'RegistrationTimeout', message, countsAsFailure: true };
  }
  if (phase === 'Open') return plannedPods?.length ? { action: 'Steer', node } : REST;
  if (phase === 'Launched' || node.metadata.annotations?.[ANNOTATION.claim] !== claim.metadata.name) {
    return { action: 'Link', node };
  }
  const awaited = awaitedBy(claim, node);
  const waitedMs = ageMs(registeredAt, now);
  if (!awaited || (isNodeReady(node) && waitedMs > STARTUP_DEADLINE_MS)) return { action: 'Open', node };
  if (waitedMs <= READY_TIMEOUT_MS) return { action: 'Wait', on: 'register', ms: pollDelayMs(waitedMs) };
  const message = `Node ${node.metadata.name} joined ${formatDuration(waitedMs)} ago, but ${awaited}.`;
  return { action: 'Remove', reason: 'NeverReady', message, countsAsFailure: true };
}

function whileLeaving(
  claim: NodeClaim,
  claimed: ClaimedInstance,
  node: Node | undefined,
  instance: InstanceObservation,
  now: number,
): Step {
  const { drainStartedAt, drainedAt, terminatedAt } = claim.status;
  if (isGone(claim, claimed, node, instance, now)) return { action: 'Release', node };
  if (terminatedAt) return { action: 'Wait', on: 'terminate', ms: pollDelayMs(ageMs(terminatedAt, now)) };
  // A stopped instance runs no pod. A PDB would count those that it had as unhealthy, and refuse to let them go.
  const isStoppedInstance = typeof instance === 'object' && instance.state === 'stopped';
  if (!node || isStoppedInstance) return { action: 'Terminate', instance: claimed };
  const isCordoned = node.spec.unschedulable && hasTaint(node.spec.taints, DISRUPTED_TAINT);
  if (!drainStartedAt || !isCordoned) return { action: 'Cordon', node };
  if (!drainedAt) return { action: 'Drain', node };
  const awaitsVolumes = ageMs(drainedAt, now) < DETACH_TIMEOUT_MS && now < drainDeadline(claim);
  return { action: 'Terminate', instance: claimed, node, awaitsVolumes };
}

/** Absence from a listing proves little: not for a young instance, and not against a kubelet that still reports. */
function isGone(
  { status }: NodeClaim,
  claimed: ClaimedInstance,
  node: Node | undefined,
  instance: InstanceObservation,
  now: number,
): boolean {
  if (instance !== 'Missing') return instance !== 'Unknown' && instance.state === 'terminated';
  if (status.terminatedAt) return true;
  return ageMs(claimed.launchedAt, now) > VISIBLE_WITHIN_MS && !(node && isNodeReady(node));
}
