import { durationMs } from '../../../model/values/duration.ts';
import type { Blocker } from '../rules/move.ts';
import { lastPodEventTime } from '../rules/pod-events.ts';
import type { Candidate } from './method.ts';

/** What a provisioner's `consolidationPolicy` and `consolidateAfter` say against removing a node to save money now. */
export function blockerOfPolicy(candidate: Candidate, now: number): Blocker | undefined {
  const { owner, workloadPods } = candidate;
  const { consolidateAfter, consolidationPolicy } = owner.spec.disruption;
  if (consolidateAfter === 'Never') return { code: 'ConsolidationOff', message: 'consolidateAfter is Never.' };
  if (consolidationPolicy === 'WhenEmpty' && workloadPods.length > 0) {
    return { code: 'ConsolidationOff', message: 'It has pods, and consolidationPolicy is WhenEmpty.' };
  }
  const until = lastPodEventTime(candidate, workloadPods, now) + durationMs(consolidateAfter);
  const message = `Its pods have been still for less than consolidateAfter, ${consolidateAfter}.`;
  return until > now ? { code: 'ConsolidateAfter', message, until } : undefined;
}
