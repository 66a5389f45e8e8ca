import { keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { Cause } from '../../model/plan.ts';
import { workloadOf } from '../../model/pods.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { backingOff, backoffsInForce } from '../offerings/launch-blockers.ts';

/** Why no node is bought for a pod, though it may use one that exists. */
export type Holds = (pod: Pod) => Cause | undefined;

/** Holds the pods of workloads that are backing off, and those in `byKey`. Undefined if there are none. */
export function holdsOf(snapshot: Snapshot, byKey: ReadonlyMap<string, Cause> = new Map()): Holds | undefined {
  const backoffs = backoffsInForce(snapshot, 'Workload');
  if (backoffs.length + byKey.size === 0) return undefined;
  const byWorkload = new Map(backoffs.map((backoff) => [backoff.name, backingOff(backoff, snapshot.now)]));
  return (pod) => byKey.get(keyOf(pod)) ?? byWorkload.get(workloadOf(pod));
}
