import { describe, expect, it } from 'vitest';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { SURGE_MARK } from '../../../lib/model/surge.ts';
import { HOUR, MINUTE } from '../../../lib/model/values/duration.ts';
import { decideTurn, mayStopTogether, turnIdOf } from '../../../lib/planning/disruption/rules/turns.ts';
import { type PodOptions, pod } from '../../support/builders.ts';
import { NOW, ownedBy } from '../support/world.ts';
import { ago } from './support.ts';

/** The drain began half an hour ago. */
const drain = { startedAt: NOW - 30 * MINUTE, now: NOW, isForSaving: true };

function replica(isReady: boolean, ageMs: number, { metadata, ...options }: PodOptions = {}): Pod {
  return pod({
    nodeName: 'other',
    status: { conditions: [{ type: 'Ready', status: isReady ? 'True' : 'False' }] },
    metadata: { ...ownedBy('ReplicaSet', 'web'), creationTimestamp: ago(ageMs), ...metadata },
    ...options,
  });
}
const terminating = (kind: string) => ({ metadata: { ...ownedBy(kind, 'web'), deletionTimestamp: ago(0) } });

/** A pod is written as a letter. Capitals are on the draining node. */
const PODS: Record<string, () => Pod> = {
  /** Ready. */
  R: () => replica(true, HOUR),
  r: () => replica(true, HOUR),
  /** Detached by a surge. */
  D: () => replica(true, HOUR, { labels: { [SURGE_MARK]: 'move' }, metadata: { ownerReferences: [] } }),
  /** Failing since before the drain. */
  F: () => replica(false, HOUR),
  f: () => replica(false, HOUR),
  /** Successors: one that is starting, one that is late, and one that has long had no node. */
  s: () => replica(false, MINUTE),
  l: () => replica(false, 20 * MINUTE),
  u: () => replica(false, 20 * MINUTE, { nodeName: undefined }),
  /** Another drain has taken its turn: it is still listed as Ready, it is terminating, or it is gone. */
  t: () => replica(true, HOUR),
  x: () => replica(true, HOUR, terminating('ReplicaSet')),
  g: () => replica(true, HOUR),
  /** Its turn was taken by an earlier round of this drain, which crashed. */
  T: () => replica(true, HOUR),
  /** A StatefulSet's pod that has been terminating for longer than turns are kept. */
  z: () => replica(true, HOUR, terminating('StatefulSet')),
};

function stateOf(letters: string, wanted: number | undefined) {
  const all = [...letters].map((letter) => ({ letter, pod: PODS[letter]() }));
  const having = (pattern: RegExp) => all.filter(({ letter }) => pattern.test(letter)).map((each) => each.pod);
  const turns = having(/[txgT]/).map((each) => ({ workload: 'web', pod: turnIdOf(each), at: ago(MINUTE) }));
  const lettersOf = (pods: Pod[]) => pods.map((each) => all.find((it) => it.pod === each)?.letter).join('');
  return { due: having(/[A-Z]/), state: { workload: 'web', pods: having(/[^g]/), wanted, turns }, lettersOf };
}

describe('whose turn it is', () => {
  it.each<[string, string, number | undefined, string, string?]>([
    ['one of three goes', 'RRR', 3, 'R', 'Waiting'],
    ['the next waits for its successor', 'RRs', 3, '', 'Waiting'],
    ['and then goes', 'RRr', 3, 'R', 'Waiting'],
    ['the last goes like any other', 'Rrr', 3, 'R'],
    ['a quarter of a large workload goes at once', 'RRRRRrrrrrrr', 12, 'RRR', 'Waiting'],
    ['less those that are away', 'RRRRRrrrrrss', 12, 'R', 'Waiting'],
    ['a pod that is not Ready needs no turn', 'F', 1, 'F'],
    ['a detached pod goes first, and makes a turn for another', 'RRDr', 3, 'DR', 'Waiting'],
    ['a detached pod waits for its successor', 'Ds', 1, '', 'Waiting'],
    ['even for one that is never created', 'D', 1, '', 'Blocked'],
    ['unless its Deployment wants none', 'D', 0, 'D'],
    ['or is gone', 'D', undefined, 'D'],
    ["another drain's turn counts before the eviction shows", 'Rt', 2, '', 'Waiting'],
    ['and while the pod terminates', 'Rrx', 3, '', 'Waiting'],
    ['under an unknown controller too', 'Rrx', undefined, '', 'Waiting'],
    ['and until a successor is created', 'Rrg', 3, '', 'Waiting'],
    ['but not once that is Ready', 'Rrrx', 3, 'R'],
    ['nor after a scale-down', 'Rrg', 2, 'R'],
    ['a turn that a crash left is used', 'RTr', 3, 'T', 'Waiting'],
    ["a StatefulSet's pod is away until it has stopped", 'Rrz', 3, '', 'Blocked'],
    ['replicas that failed before the drain are not waited for', 'Rrff', 4, 'R'],
    ['nor those that were never created', 'Rr', 10, 'R'],
    ['nor a successor that finds no node', 'Rru', 3, 'R'],
    ['unless the last Ready replica is at stake', 'Ru', 2, '', 'Blocked'],
    ['a successor that is late blocks the drain', 'Rrl', 3, '', 'Blocked'],
    ['a lone replica is the last', 'R', 1, '', 'Last'],
    ['so is one whose siblings have failed', 'Rff', 3, '', 'Last'],
  ])('%s', (_, letters, wanted, evicted, rest) => {
    const { due, state, lettersOf } = stateOf(letters, wanted);
    const decision = decideTurn(due, state, drain);
    expect([lettersOf(decision.evict), decision.rest?.kind]).toEqual([evicted, rest]);
  });
});

it.each<[string, string, Partial<typeof drain>, boolean]>([
  ['beside a Ready replica', 'RRr', {}, true],
  ['beside one whose turn is taken', 'RRt', {}, false],
  ['alone, for a saving', 'R', {}, false],
  ['alone, on a node that has to leave', 'R', { isForSaving: false, startedAt: NOW }, true],
  ['all together, early in such a drain', 'RR', { isForSaving: false, startedAt: NOW }, false],
  ['all together, late in it', 'RR', { isForSaving: false }, true],
])('pods that came back may stop %s (%s, %j): %s', (_, letters, facts, expected) => {
  const { due, state } = stateOf(letters, undefined);
  expect(mayStopTogether(due, state, { ...drain, ...facts })).toBe(expected);
});
