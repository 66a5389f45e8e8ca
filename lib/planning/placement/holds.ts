import { keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { workloadOf } from '../../model/pods.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { backingOff, backoffsInForce, type Cause } from '../offerings/obstacles.ts';

/** Why no node is bought for a pod, though it may use one that exists. */
export type Holds = (pod: Pod) => Cause | undefined;

/** Nothing, if no pod is held back. `byKey` holds single pods. */
export function holdsOf(snapshot: Snapshot, byKey: ReadonlyMap<string, Cause>): Holds | undefined {
  const backoffs = backoffsInForce(snapshot, 'Workload');
  if (backoffs.length + byKey.size === 0) return undefined;
  const byWorkload = new Map(backoffs.map((backoff) => [backoff.name, backingOff(backoff, snapshot.now)]));
  return (pod) => byKey.get(keyOf(pod)) ?? byWorkload.get(workloadOf(pod));
}
