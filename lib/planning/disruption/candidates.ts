import type { Provisioner } from '../../model/api/provisioner.ts';
import { conditionOf, isDeleting } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { formatLocalTime } from '../../model/schedule.ts';
import { isAsleep } from '../../model/sleep.ts';
import { groupBy } from '../../model/values/collections.ts';
import { durationMs } from '../../model/values/duration.ts';
import type { ClusterNode } from '../cluster/nodes.ts';
import type { ResolvedProvisioner } from '../offerings/node-offering.ts';
import { isMoving, isNotReady } from './budgets.ts';
import { driftDetector } from './drift.ts';
import type { Guards } from './guards.ts';
import type { BlockedNode, Blocker } from './move.ts';
import { lastPodEventTime } from './pod-events.ts';
import type { Setting } from './simulation.ts';

/** An open node of a provisioner that stands. */
export interface Candidate {
  name: string;
  member: ClusterNode;
  provisioner: Provisioner;
  tenants: readonly Pod[];
  /** What it has to leave for, whatever that costs. */
  due: BlockedNode['due'];
  launchedAt: number;
}

export interface Survey {
  candidates: Candidate[];
  /** Why each other node is not even looked at, by its name. */
  others: Map<string, Blocker>;
}

/** With more of the nodes NotReady than this, the fault is unlikely to lie with the nodes. */
const MOST_UNHEALTHY_PERCENT = 20;

export function survey(
  { snapshot, catalog }: Setting,
  fleet: readonly ClusterNode[],
  { pools, guards, preview }: { pools: ReadonlyMap<string, ResolvedProvisioner>; guards: Guards; preview: boolean },
): Survey {
  const result: Survey = { candidates: [], others: new Map() };
  for (const [name, members] of groupBy(fleet, ({ provisioner }) => provisioner)) {
    const pool = pools.get(name ?? '');
    if (!pool) {
      const message = name ? `Its provisioner ${name} does not exist.` : 'It belongs to no provisioner.';
      for (const member of members) result.others.set(member.name, { code: 'NotManaged', message });
      continue;
    }
    const provisioner = pool;
    const template = snapshot.nodeTemplates.find(({ metadata }) => metadata.name === provisioner.spec.nodeTemplate);
    const driftOf = driftDetector(pool, template, catalog);
    const asleep = isAsleep(provisioner, snapshot.now);
    for (const member of members) {
      const exclusion = exclusionOf(member, provisioner, { preview, asleep });
      if (exclusion) {
        result.others.set(member.name, exclusion);
        continue;
      }
      const launchedAt = launchTimeOf(member, snapshot.now);
      const due = asleep
        ? ({ reason: 'Asleep', message: `Provisioner ${name} is asleep.` } as const)
        : dueOf(member, provisioner, { drift: driftOf(member), launchedAt, now: snapshot.now });
      result.candidates.push({
        name: member.name,
        member,
        provisioner,
        tenants: guards.tenantsOf(member),
        due,
        launchedAt,
      });
    }
  }
  return result;
}

/** Why repair has stopped for a provisioner. One NotReady node is no pattern, however few nodes there are. */
export function repairHalt(fleet: readonly ClusterNode[], provisioner: string): Blocker | undefined {
  const all = fleet.filter(({ node, state }) => node && state !== 'InFlight');
  const scopes = [
    { nodes: all.filter((member) => member.provisioner === provisioner), of: `provisioner ${provisioner}` },
    { nodes: all, of: 'the cluster' },
  ];
  for (const { nodes, of } of scopes) {
    const unhealthy = nodes.filter(isNotReady).length;
    if (unhealthy <= 1 || unhealthy * 100 <= nodes.length * MOST_UNHEALTHY_PERCENT) continue;
    const message = `${unhealthy} of the ${nodes.length} nodes of ${of} are NotReady. Above ${MOST_UNHEALTHY_PERCENT}%, none is repaired.`;
    return { code: 'NotReady', message };
  }
  return undefined;
}

/** What keeps a node from any voluntary move for the time being. */
export function restOf({ member, provisioner }: Candidate, now: number): Blocker | undefined {
  if (isNotReady(member)) {
    const { repairAfter } = provisioner.spec.disruption;
    const fate = repairAfter === 'Never' ? 'and repairAfter is Never' : `and is replaced after ${repairAfter} of that`;
    return { code: 'NotReady', message: `It is NotReady, ${fate}.` };
  }
  const { replaces, calledOff } = member.claim?.status ?? {};
  if (replaces) return { code: 'AwaitingPods', message: 'It was bought for a move that is still under way.' };
  const until = Date.parse(calledOff?.until ?? '');
  if (!calledOff || !(until > now)) return undefined;
  const message = `Its last move was called off, so it is left alone until ${formatLocalTime(until)}: ${calledOff.cause}`;
  return { code: 'CalledOff', message, until };
}

/** What the provisioner's own settings say against consolidating a node now. */
export function policyAgainst({ member, provisioner, tenants }: Candidate, now: number): Blocker | undefined {
  const { consolidateAfter, consolidationPolicy } = provisioner.spec.disruption;
  if (consolidateAfter === 'Never') return { code: 'ConsolidationOff', message: 'consolidateAfter is Never.' };
  if (consolidationPolicy === 'WhenEmpty' && tenants.length > 0) {
    return { code: 'ConsolidationOff', message: 'It has pods, and consolidationPolicy is WhenEmpty.' };
  }
  const until = lastPodEventTime(member, tenants, now) + durationMs(consolidateAfter);
  const message = `Its pods have been still for less than consolidateAfter, ${consolidateAfter}.`;
  return until > now ? { code: 'ConsolidateAfter', message, until } : undefined;
}

function exclusionOf(
  member: ClusterNode,
  provisioner: Provisioner,
  { preview, asleep }: { preview: boolean; asleep: boolean },
): Blocker | undefined {
  if (member.state === 'Leaving' || isMoving(member)) {
    const { move, removalReason = move?.reason } = member.claim?.status ?? {};
    return { code: 'Leaving', message: `It is leaving already${removalReason ? ` (${removalReason})` : ''}.` };
  }
  if (isDeleting(provisioner)) return { code: 'Leaving', message: 'Its provisioner is being deleted.' };
  if (!member.claim && !preview) return { code: 'NotManaged', message: 'It has no NodeClaim.' };
  return member.state === 'InFlight' && !asleep ? { code: 'Starting', message: 'It has not opened yet.' } : undefined;
}

function dueOf(
  member: ClusterNode,
  { spec: { disruption } }: Provisioner,
  { drift, launchedAt, now }: { drift: string | undefined; launchedAt: number; now: number },
): BlockedNode['due'] {
  const { repairAfter, expireAfter } = disruption;
  const notReadySince = isNotReady(member) && member.node && conditionOf(member.node, 'Ready')?.lastTransitionTime;
  if (notReadySince && now - Date.parse(notReadySince) >= durationMs(repairAfter)) {
    return { reason: 'Unhealthy', message: `It has been NotReady for over ${repairAfter}.` };
  }
  if (drift) return { reason: 'Drifted', message: drift };
  if (now - launchedAt < durationMs(expireAfter)) return undefined;
  return { reason: 'Expired', message: `It is older than expireAfter, ${expireAfter}.` };
}

function launchTimeOf({ claim, node }: ClusterNode, now: number): number {
  const time = claim?.status.instance?.launchedAt ?? node?.metadata.creationTimestamp;
  return time ? Date.parse(time) : now;
}
