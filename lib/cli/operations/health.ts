import { readNextSearchAt } from '../../controllers/disruption/schedule.ts';
import { nextStep } from '../../controllers/nodeclaim/state.ts';
import { ownerOf } from '../../controllers/nodeclaim/step.ts';
import { ageMs } from '../../controllers/shared/age.ts';
import type { Store } from '../../controllers/shared/documents.ts';
import { type Heartbeat, storedHeartbeat } from '../../controllers/shared/heartbeat.ts';
import { readLastPass } from '../../controllers/shared/lease.ts';
import type { NodeClaim } from '../../model/api/node-claim.ts';
import { conditionOf, isDeleting, keyOf } from '../../model/objects/meta.ts';
import { type Node, providerIdOf } from '../../model/objects/node.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { indexBy } from '../../model/values/collections.ts';
import { formatDuration, MINUTE } from '../../model/values/duration.ts';

/** The sweep comes each minute and queues all that is due, so nothing that works is ever this late. */
const OVERDUE_AFTER_MS = 3 * MINUTE;
/** While there are nodes, `disrupt` searches every two minutes. */
const SEARCH_OVERDUE_AFTER_MS = 5 * MINUTE;

/** The work that waits for the functions. */
interface PendingWork {
  claims: readonly NodeClaim[];
  nodes: readonly Node[];
  provisionable: readonly Pod[];
}

interface HealthInput extends PendingWork {
  searchedAt?: string;
  heartbeat?: Heartbeat;
  lastPassAt?: string;
}

/** Whether the functions run, as far as the cluster can tell. */
export interface Health {
  /** `Failing`: the sweep runs, but one of its tasks fails or other work is overdue. `Silent`: no recent sweep, or none ever. */
  state: 'Alive' | 'Failing' | 'Silent';
  lastSweepAt?: string;
  lastPassAt?: string;
  /** A sentence for each problem. */
  problems: string[];
}

export async function readHealth(store: Store, work: PendingWork, now: number): Promise<Health> {
  const [heartbeat, lastPassAt, searchedAt] = await Promise.all([
    storedHeartbeat.read(store),
    readLastPass(store.cluster),
    readNextSearchAt(store),
  ]);
  return healthOf({ ...work, heartbeat, lastPassAt, searchedAt }, now);
}

export function isRecent(heartbeat: Heartbeat | undefined, now: number): boolean {
  return heartbeat !== undefined && ageMs(heartbeat.sweptAt, now) <= OVERDUE_AFTER_MS;
}

/** A heartbeat shows only that the sweep runs. The other functions run on demand, so they are judged by overdue work. */
function healthOf(input: HealthInput, now: number): Health {
  const { heartbeat, lastPassAt } = input;
  const times = { lastSweepAt: heartbeat?.sweptAt, lastPassAt };
  if (!heartbeat) return { state: 'Silent', ...times, problems: ['The cluster has no record of a sweep.'] };
  if (!isRecent(heartbeat, now)) {
    const age = formatDuration(ageMs(heartbeat.sweptAt, now));
    return { state: 'Silent', ...times, problems: [`The last sweep was ${age} ago, and one is due every minute.`] };
  }
  const problems = [
    ...heartbeat.failures.map(({ chore, cause }) => `The sweep could not ${chore}: ${cause}`),
    ...overduePods(input, now),
    ...overdueClaims(input, now),
    ...overdueDisruption(input, now),
  ];
  return { state: problems.length > 0 ? 'Failing' : 'Alive', ...times, problems };
}

function overduePods({ provisionable, claims, lastPassAt }: HealthInput, now: number): string[] {
  if (lastPassAt && ageMs(lastPassAt, now) <= OVERDUE_AFTER_MS) return [];
  const active = claims.filter((claim) => !isDeleting(claim));
  const assigned = new Set(active.flatMap(({ status }) => status.plannedPods ?? []));
  const waitOf = (pod: Pod): number =>
    ageMs(conditionOf(pod, 'PodScheduled')?.lastTransitionTime ?? pod.metadata.creationTimestamp, now);
  const pod = provisionable.find((each) => waitOf(each) > OVERDUE_AFTER_MS && !assigned.has(keyOf(each)));
  if (!pod) return [];
  const since = lastPassAt ? `for ${formatDuration(ageMs(lastPassAt, now))}` : 'yet';
  return [`The provision function has completed no plan ${since}, though ${keyOf(pod)} waits.`];
}

/** One sentence for each function, however many of its claims are overdue. */
function overdueClaims({ claims, nodes }: HealthInput, now: number): string[] {
  const nodesById = indexBy(nodes, ({ spec }) => spec.providerID);
  const late = new Map<string, string>();
  for (const claim of claims) {
    const { metadata, status } = claim;
    const owner = ownerOf(
      nextStep(claim, status.instance && nodesById.get(providerIdOf(status.instance)), 'Unknown', now),
    );
    const times = [status.nextStepAt, metadata.deletionTimestamp, metadata.creationTimestamp];
    const lateMs = Math.min(...times.flatMap((time) => (time ? ageMs(time, now) : [])));
    if (!owner || lateMs <= OVERDUE_AFTER_MS) continue;
    late.set(owner, `The ${owner} function is ${formatDuration(lateMs)} late with NodeClaim ${metadata.name}.`);
  }
  return [...late.values()];
}

function overdueDisruption({ claims, searchedAt }: HealthInput, now: number): string[] {
  const isDue = claims.some(({ metadata }) => ageMs(metadata.creationTimestamp, now) > SEARCH_OVERDUE_AFTER_MS);
  if (!isDue || (searchedAt && ageMs(searchedAt, now) <= SEARCH_OVERDUE_AFTER_MS)) return [];
  const since = searchedAt ? `for ${formatDuration(ageMs(searchedAt, now))}` : 'yet';
  return [`The disrupt function has not looked for nodes to remove ${since}.`];
}
