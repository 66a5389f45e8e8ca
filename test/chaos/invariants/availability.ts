import type { NodeClaim } from '../../../lib/model/api/node-claim.ts';
import type { Node } from '../../../lib/model/objects/node.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { describeCall, type ExternalCall, type RunContext, type Sender } from '../run-context.ts';
import type { App } from '../scenario/generate.ts';
import {
  appOf,
  appPodsOn,
  claimOf,
  instanceIdOf,
  isOverdue,
  isReady,
  isRunning,
  isServing,
  mayBeAsleep,
  nodeOf,
  podTargetedBy,
  provisionerConfigOf,
  wantedReplicasOf,
} from './facts.ts';
import type { PodListings } from './pod-listings.ts';

const FOR_SAVING = ['Empty', 'Underutilized'];

/** A call of a move's drain that stops pods, as it reaches its service. */
interface Stop {
  call: ExternalCall;
  claim: NodeClaim;
  reason: string;
  /** When the drain last listed the node's pods. */
  listedAt: number;
}

/**
 * The drain of a move never stops a workload's last Ready pod. It is excused only if a fault or a user took another
 * replica after the drain had looked. A replica that was lost earlier is no excuse, and nor is one that a move took.
 */
export function watchAvailability(run: RunContext, listings: PodListings): void {
  const { cluster, clock } = run.simulation;
  /** When each app last lost a Ready pod to anything but a move. */
  const lostAt = new Map<App, number>();
  /** By pod UID. An eviction counts only once the API server has granted it. */
  const requested = new Map<string | undefined, Stop & { at: number }>();
  /** The UIDs of pods whose instance a move has terminated, and which the cluster still shows as Ready. */
  const terminated = new Set<string | undefined>();

  function stopOf(call: ExternalCall, sender: Sender, node: Node | undefined): Stop | undefined {
    const claim = node && claimOf(run, instanceIdOf(node));
    const reason = claim?.status.move?.reason;
    if (!node || !claim || !reason || mustGo(run, claim, node)) return undefined;
    return { call, claim, reason, listedAt: listings.lastBefore(sender, node) };
  }

  function checkStop({ call, claim, reason, listedAt }: Stop, app: App): void {
    const isForSaving = FOR_SAVING.includes(reason);
    run.recordEvent(`Ready pod stopped ${isForSaving ? 'for a saving' : 'by another move'}`, describeCall(call));
    const isUp = cluster.store
      .all('Pod')
      .some((pod) => appOf(run, pod) === app && isServing(pod) && !terminated.has(pod.metadata.uid));
    if (isUp || wantedReplicasOf(run, app) === 0 || !(isForSaving || canSurge(run, claim, app))) return;
    const detail = `${describeCall(call)} left ${app.name} with no Ready pod, as ${claim.metadata.name} left as ${reason}`;
    if ((lostAt.get(app) ?? -Infinity) >= listedAt) run.recordEvent('outage excused', detail);
    else run.recordViolation('no outage by a move', detail);
  }

  function checkTermination(call: ExternalCall, sender: Sender, node: Node | undefined): void {
    const stop = stopOf(call, sender, node);
    if (!node || !stop) return;
    const pods = appPodsOn(run, node).filter((pod) => isReady(pod) && !isPastGracePeriod(run, stop.claim, pod));
    for (const { metadata } of pods) terminated.add(metadata.uid);
    for (const app of new Set(pods.flatMap((pod) => appOf(run, pod) ?? []))) checkStop(stop, app);
  }

  function noteRequest(call: ExternalCall, sender: Sender, pod: Pod | undefined): void {
    const stop = stopOf(call, sender, cluster.store.find('Node', { name: pod?.spec.nodeName ?? '' }));
    if (pod && stop && !isPastGracePeriod(run, stop.claim, pod))
      requested.set(pod.metadata.uid, { ...stop, at: clock.now() });
  }

  run.on('call', (call, sender) => {
    if (call.service !== 'kubernetes') {
      if (call.action === 'TerminateInstances')
        for (const id of call.input.InstanceIds as string[]) checkTermination(call, sender, nodeOf(run, id));
    } else if (call.kind === 'Pod' && call.ref && (call.action === 'evict' || call.action === 'delete')) {
      noteRequest(call, sender, podTargetedBy(run, call.ref));
    }
  });

  cluster.store.subscribe(({ kind, before, after }) => {
    if (kind !== 'Pod' || !before || !isServing(before) || (after && isServing(after))) return;
    const app = appOf(run, before);
    if (!app || terminated.has(before.metadata.uid)) return;
    const stop = requested.get(before.metadata.uid);
    if (stop?.at === clock.now()) checkStop(stop, app);
    else lostAt.set(app, clock.now());
  });
}

/** Whether a node of a move has since been lost, or been told to go by its user or by AWS. */
function mustGo(run: RunContext, { metadata, spec }: NodeClaim, node: Node): boolean {
  const id = instanceIdOf(node);
  const isAsked = [id, metadata.name, spec.provisioner].some((name) => run.removable.has(name));
  return isAsked || !isRunning(run, id) || !isReady(node) || mayBeAsleep(run, spec.provisioner);
}

function isPastGracePeriod(run: RunContext, { metadata, spec }: NodeClaim, pod: Pod): boolean {
  return isOverdue(run, spec.provisioner, Date.parse(metadata.deletionTimestamp ?? ''), pod);
}

/** A node that is due has to leave, so there the promise holds only for pods whose successors can start first elsewhere. */
export function canSurge(run: RunContext, { spec }: NodeClaim, app: App): boolean {
  return (
    Boolean(provisionerConfigOf(run, spec.provisioner)?.surge) &&
    app.controller === 'Deployment' &&
    app.tolerates !== 'cordon'
  );
}
