import type { SettingsSpec } from '../../model/api/settings.ts';
import { keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { durationMs, SECOND } from '../../model/values/duration.ts';
import type { Clock } from '../ports/clock.ts';
import { pendingPodsOf } from '../shared/pending-pods.ts';

const POLL_EVERY_MS = 100;
/** Leaves the rest of an invocation time to plan and launch, whatever the settings say. */
const LONGEST_WINDOW_MS = 60 * SECOND;

export interface BatchWindow {
  openedAt: number;
  settings: SettingsSpec['batch'];
  /** Pods that hints named. A hint can arrive before its pod's condition is stored. */
  expected: ReadonlySet<string>;
}

/** Waits until the set of pods that want a node has stopped growing. */
export async function awaitBatch(clock: Clock, currentPods: () => readonly Pod[], window: BatchWindow): Promise<void> {
  const idleMs = durationMs(window.settings.idle);
  const closesAt = window.openedAt + Math.min(durationMs(window.settings.max), LONGEST_WINDOW_MS);
  const seen = new Set<string>();
  let markedBefore: number | undefined;
  let quietSince = window.openedAt;
  for (;;) {
    const { provisionable, untried, marked } = pendingPodsOf(currentPods());
    const seenBefore = seen.size;
    for (const pod of provisionable) seen.add(keyOf(pod));
    // While the scheduler is still working through a backlog, the next pod that it marks may be of a new shape.
    const isGrowing = seen.size > seenBefore || (untried.length > 0 && marked > (markedBefore ?? 0));
    if (isGrowing && markedBefore !== undefined) quietSince = clock.now();
    markedBefore = marked;

    const isExpecting = untried.some((pod) => window.expected.has(keyOf(pod)));
    const leftMs = (isExpecting ? closesAt : Math.min(quietSince + idleMs, closesAt)) - clock.now();
    if (leftMs <= 0) return;
    await clock.sleep(Math.min(leftMs, POLL_EVERY_MS));
  }
}
