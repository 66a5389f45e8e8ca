import { describe, expect, test } from 'vitest';
import { pdbViolations, planDrain, podsToRetry } from '../../lib/controllers/nodeclaim/drain-plan.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { MINUTE, SECOND, timestamp } from '../../lib/model/values/duration.ts';
import { ANNOTATION, DISRUPTED_TAINT } from '../../lib/model/values/names.ts';
import { type PodOptions, pod } from '../support/builders.ts';
import { claimWith, moveRecord } from './support.ts';

const NOW = Date.UTC(2027, 0, 4, 9);
const STARTED = NOW - 10 * SECOND;
const ago = (ms: number) => timestamp(NOW - ms);
const ownedBy = (kind: string) => ({ ownerReferences: [{ kind, name: 'owner', controller: true }] });
const marked = (value: string) => ({ annotations: { [ANNOTATION.doNotDisrupt]: value } });
const EVERYTHING = [{ operator: 'Exists' as const }];
const READY = { conditions: [{ type: 'Ready', status: 'True' as const }] };

const PODS = {
  ordinary: {},
  daemon: { metadata: ownedBy('DaemonSet') },
  critical: { priorityClassName: 'system-cluster-critical' },
  criticalDaemon: { priorityClassName: 'system-node-critical', metadata: ownedBy('DaemonSet') },
  tolerant: {
    tolerations: [{ key: DISRUPTED_TAINT.key, operator: 'Exists' }],
    metadata: { creationTimestamp: ago(MINUTE) },
  },
  tolerantDaemon: { tolerations: EVERYTHING, metadata: ownedBy('DaemonSet') },
  returned: { tolerations: EVERYTHING, metadata: { creationTimestamp: ago(5 * SECOND) } },
  returnedReady: { tolerations: EVERYTHING, metadata: { creationTimestamp: ago(5 * SECOND) }, status: READY },
  returnedExiting: {
    tolerations: EVERYTHING,
    metadata: { creationTimestamp: ago(5 * SECOND), deletionTimestamp: ago(0) },
    status: READY,
  },
  returnedProtected: { tolerations: EVERYTHING, metadata: { creationTimestamp: ago(5 * SECOND), ...marked('true') } },
  boundLate: { metadata: { creationTimestamp: ago(5 * SECOND) } },
  namedItsNode: { metadata: { creationTimestamp: ago(4 * SECOND) } },
  finished: { status: { phase: 'Succeeded' } },
  static: { metadata: ownedBy('Node') },
  exiting: { metadata: { deletionTimestamp: ago(MINUTE) } },
  stuck: { metadata: { deletionTimestamp: ago(MINUTE + SECOND) } },
  protected: { metadata: marked('true') },
  protectedStill: { metadata: marked('1h'), status: { startTime: ago(59 * MINUTE) } },
  protectedOnce: { metadata: marked('1h'), status: { startTime: ago(60 * MINUTE) } },
  slow: { terminationGracePeriodSeconds: 300 },
} satisfies Record<string, PodOptions>;
type Name = keyof typeof PODS;

const namesOf = (pods: Pod[]) => pods.map(({ metadata }) => metadata.name);
const planFor = (names: Name[], deadline = Infinity) =>
  planDrain(
    names.map((name) => pod({ name, ...PODS[name] })),
    { startedAt: STARTED, deadline },
    NOW,
  );

describe('a drain', () => {
  test.each<[string, Name[], Name[], Name[]?]>([
    ['begins with ordinary pods', ['criticalDaemon', 'critical', 'daemon', 'ordinary', 'tolerant'], ['ordinary']],
    ['goes on to daemons', ['criticalDaemon', 'critical', 'daemon', 'tolerant'], ['daemon']],
    ['then to critical pods', ['criticalDaemon', 'critical', 'tolerant'], ['critical']],
    ['then to critical daemons', ['criticalDaemon', 'tolerant'], ['criticalDaemon']],
    ['ends with pods that tolerate its taint', ['tolerant', 'tolerantDaemon'], ['tolerant']],
    ['waits for a wave to exit', ['exiting', 'daemon'], []],
    ['does not wait for a pod that its kubelet never confirms', ['stuck', 'daemon'], ['daemon']],
    ['evicts a pod that was bound late', ['boundLate', 'daemon'], ['boundLate']],
    [
      'holds a do-not-disrupt pod, and the waves after it',
      ['protected', 'ordinary', 'daemon'],
      ['ordinary'],
      ['protected'],
    ],
    ['holds it for as long as it asks', ['protectedStill', 'protectedOnce'], ['protectedOnce'], ['protectedStill']],
    ['holds one that tolerated its way in', ['returnedProtected'], [], ['returnedProtected']],
  ])('%s', (_, pods, evicted, protectedPods = []) => {
    const plan = planFor(pods);
    expect([namesOf(plan.evict), namesOf(plan.protectedPods), plan.overdue]).toEqual([evicted, protectedPods, []]);
  });

  test.each<Name>(['finished', 'static', 'stuck', 'tolerantDaemon', 'returned', 'namedItsNode'])(
    'is over with only a %s pod left',
    (name) => {
      expect(planFor([name], NOW)).toEqual({ remaining: [], evict: [], protectedPods: [], overdue: [], returned: [] });
    },
  );

  test.each([
    ['deletes a do-not-disrupt pod that came before', 4, 1],
    ['leaves a do-not-disrupt pod that came after', 5, 0],
  ])('%s the deadline', (_, secondsOver, deletions) => {
    expect(planFor(['returnedProtected'], NOW - secondsOver * SECOND).overdue).toHaveLength(deletions);
  });

  test('sets apart the pods that came back and serve, and does not wait for them', () => {
    const { remaining, returned } = planFor(['returned', 'returnedReady', 'returnedExiting', 'tolerant']);
    expect([namesOf(remaining), namesOf(returned)]).toEqual([['tolerant'], ['returnedReady']]);
  });

  test.each([
    [2, 2, []],
    [2, 1, ['default/web']],
    [1, 0, ['default/web']],
    [0, 0, []],
  ])('with %i pods back under a PDB that allows %i disruptions hears from %j', (count, disruptionsAllowed, heard) => {
    const web = Array.from({ length: count }, () => pod({ labels: { app: 'web' } }));
    const budget = {
      metadata: { name: 'web', namespace: 'default' },
      spec: { selector: { matchLabels: { app: 'web' } } },
      status: { disruptionsAllowed },
    };
    expect(pdbViolations([...web, pod()], [budget])).toEqual(
      heard.map((name) => ({ pods: web, message: expect.stringContaining(name) })),
    );
  });

  test.each([
    ['waits for a Job in a move', moveRecord('Draining'), 'Drifted', 0],
    ['evicts it if an interruption overtakes the move', moveRecord('Draining'), 'SpotInterruption', 1],
    ['evicts it from a node that is repaired', undefined, 'Unhealthy', 1],
  ])('%s', (_, move, removalReason, evicted) => {
    const drain = { claim: claimWith({ move, removalReason }), startedAt: STARTED, deadline: Infinity };
    const { evict, protectedPods } = planDrain([pod({ metadata: ownedBy('Job') })], drain, NOW);
    expect([evict.length, protectedPods.length]).toEqual([evicted, 1 - evicted]);
  });

  test.each<[string, number, number[], number[]]>([
    ['not in the first two minutes', 100, [100, 90], []],
    ['the oldest after that', 200, [130, 200], [200]],
    ['not while the last try is recent', 3600, [3600, 1700], []],
    ['again when the drain has gone on for twice as long', 3600, [3600, 1900], [3600]],
  ])('tries again to evict pods that came back: %s', (_, drainingSeconds, ages, retried) => {
    const back = ages.map((age) => pod({ name: `${age}`, metadata: { creationTimestamp: ago(age * SECOND) } }));
    const names = podsToRetry([back], drainingSeconds * SECOND, NOW).map(({ metadata }) => metadata.name);
    expect(names).toEqual(retried.map(String));
  });

  test.each<[number, [Name, number][]]>([
    [301, []],
    [300, [['slow', 300]]],
    [
      30,
      [
        ['slow', 30],
        ['protected', 30],
        ['criticalDaemon', 30],
      ],
    ],
    [
      -5,
      [
        ['slow', 1],
        ['protected', 1],
        ['criticalDaemon', 1],
      ],
    ],
  ])('with %i s left deletes the pods that need them all', (secondsLeft, deleted) => {
    const { overdue } = planFor(['slow', 'protected', 'criticalDaemon', 'exiting'], NOW + secondsLeft * SECOND);
    expect(overdue.map(({ pod, gracePeriodSeconds }) => [pod.metadata.name, gracePeriodSeconds])).toEqual(deleted);
  });
});
