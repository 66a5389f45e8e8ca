import { type Condition, conditionOf } from '../../../lib/model/objects/meta.ts';
import { isFinished } from '../../../lib/model/pods.ts';
import { getOrCreate } from '../../../lib/model/values/collections.ts';
import { MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import { byControllerUid } from '../indexes.ts';
import { timestampOf } from '../revisions.ts';
import type { Job } from '../workload-kinds.ts';
import { generatedName, isActive, ownerOf, podOf, putStatus, workloadQueue } from './owners.ts';
import type { Controller, ControllerContext } from './work-queue.ts';

const FIRST_BACKOFF_MS = 10 * SECOND;
const LONGEST_BACKOFF_MS = 10 * MINUTE;

/** Counted as pods end, since they may be gone by the next round. */
interface PodCounts {
  created: number;
  succeeded: number;
  failed: number;
  failedSinceSuccess: number;
  /** No pod is made before this time. */
  backoffEndsAt: number;
}

/** Runs each Job's pods until enough have succeeded, or too many have failed. A pod that is deleted has failed. */
export function jobs(context: ControllerContext): Controller {
  const { cluster, clock } = context;
  const { store } = cluster;
  const countsByJob = new Map<string | undefined, PodCounts>();
  const countsOf = ({ metadata }: Job): PodCounts =>
    getOrCreate(countsByJob, metadata.uid, () => ({
      created: 0,
      succeeded: 0,
      failed: 0,
      failedSinceSuccess: 0,
      backoffEndsAt: 0,
    }));

  const enqueue = workloadQueue(context, 'Job', (job) => {
    const counts = countsOf(job);
    const { succeeded, failed } = counts;
    const pods = store.where('Pod', byControllerUid, job.metadata.uid);
    const active = pods.filter(isActive);
    const ending = endingOf(job, counts, active.length);
    const conditions = (ending?.types ?? [])
      // The last condition waits until no pod is terminating.
      .slice(0, pods.every(isFinished) ? 2 : 1)
      .map(
        (type): Condition =>
          conditionOf(job, type) ?? {
            type,
            status: 'True',
            reason: ending?.reason,
            lastTransitionTime: timestampOf(clock.now()),
          },
      );
    putStatus(store, 'Job', job, { active: active.length, succeeded, failed, conditions });

    const finishedAt = conditions[1]?.lastTransitionTime;
    if (finishedAt) {
      const expiresAt =
        Date.parse(finishedAt) + (job.spec.ttlSecondsAfterFinished ?? Number.POSITIVE_INFINITY) * SECOND;
      if (clock.now() >= expiresAt) {
        store.remove('Job', job.metadata);
        countsByJob.delete(job.metadata.uid);
        return pods.map(({ metadata }) => cluster.delete('Pod', metadata));
      }
      enqueue(job, expiresAt);
    }
    if (ending) return active.map(({ metadata }) => cluster.delete('Pod', metadata));
    if (clock.now() < counts.backoffEndsAt) {
      enqueue(job, counts.backoffEndsAt);
      return [];
    }
    return Array.from({ length: wantedPodsOf(job, succeeded) - active.length }, () =>
      cluster.create('Pod', podOf('Job', job, generatedName(job, ++counts.created))).finally(() => enqueue(job)),
    );
  });

  return ({ kind, before, after }) => {
    if (kind === 'Job' && !before) enqueue(after);
    const job = kind === 'Pod' && ownerOf(store, 'Job', before);
    if (!job || !before || (after && isActive(after))) return;
    if (isActive(before)) countEnd(countsOf(job), after?.status?.phase === 'Succeeded', clock.now());
    enqueue(job);
  };
}

function countEnd(counts: PodCounts, hasSucceeded: boolean, now: number): void {
  if (hasSucceeded) {
    counts.succeeded++;
    counts.failedSinceSuccess = counts.backoffEndsAt = 0;
  } else {
    counts.failed++;
    counts.backoffEndsAt = now + Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** counts.failedSinceSuccess++);
  }
}

/** The two conditions by which a Job ends, if it does. */
function endingOf(
  { spec }: Job,
  { succeeded, failed }: PodCounts,
  active: number,
): { types: string[]; reason: string } | undefined {
  if (failed > spec.backoffLimit) return { types: ['FailureTarget', 'Failed'], reason: 'BackoffLimitExceeded' };
  const isComplete = active === 0 && succeeded >= (spec.completions ?? 1);
  return isComplete ? { types: ['SuccessCriteriaMet', 'Complete'], reason: 'CompletionsReached' } : undefined;
}

function wantedPodsOf({ spec: { parallelism, completions } }: Job, succeeded: number): number {
  if (completions === undefined) return succeeded > 0 ? 0 : parallelism;
  return Math.min(parallelism, completions - succeeded);
}
