import { describe, expect, test } from 'vitest';
import type { MoveRecord, NodeClaim } from '../../lib/model/api/node-claim.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { movedSeats, withRoomHeld } from '../../lib/planning/cluster/moved-pods.ts';
import type { ClusterNode } from '../../lib/planning/cluster/nodes.ts';
import { pod } from '../support/builders.ts';

const BEFORE = '2027-01-04T08:00:00Z';
const SINCE = '2027-01-04T09:00:00.500Z';
const AFTER = '2027-01-04T09:00:00Z';

const member = (name: string, state: ClusterNode['state'], claim?: object) => ({ name, state, claim }) as ClusterNode;

/** `old` moves one pod of `web` to `kept`, and one to the claim `bought`, whose Node is `new`. */
function fleetAt(stage: MoveRecord['stage'], kept: ClusterNode['state'] = 'Open') {
  const destinations = ['kept', 'bought'].map((node) => ({ node, workload: 'default/ReplicaSet/web', pods: 1 }));
  const metadata: NodeClaim['metadata'] = { name: 'sold', deletionTimestamp: stage === 'Draining' ? SINCE : undefined };
  return [
    member('old', 'Leaving', { metadata, status: { move: { stage, since: SINCE, destinations } } }),
    member('kept', kept),
    member('new', 'InFlight', { metadata: { name: 'bought' }, status: {} }),
  ];
}

const replica = (name: string, nodeName?: string, metadata = {}) =>
  pod({
    name,
    nodeName,
    metadata: {
      creationTimestamp: BEFORE,
      ownerReferences: [{ kind: 'ReplicaSet', name: 'web', controller: true }],
      ...metadata,
    },
  });
const successor = (name: string, nodeName?: string) => replica(name, nodeName, { creationTimestamp: AFTER });
const evicted = replica('evicted', 'old', { deletionTimestamp: AFTER });

describe('the seats of a move', () => {
  test.each<[string, Pod[], Record<string, string>]>([
    ['go to the pods on its node', [replica('a', 'old'), replica('b', 'old')], { a: 'kept', b: 'new' }],
    [
      'pass from an evicted pod to its successor',
      [successor('c'), evicted, replica('b', 'old')],
      { b: 'kept', c: 'new' },
    ],
    ['are used up by a successor that has landed', [successor('c', 'kept'), replica('b', 'old')], { b: 'new' }],
    ['are not used up by a replica that was there before', [replica('c', 'kept'), replica('b', 'old')], { b: 'kept' }],
    ['do not go to a pod that was pending before', [replica('c'), evicted], {}],
    ['do not go to another workload', [pod({ nodeName: 'old' })], {}],
    ['run out', [successor('c'), replica('a', 'old'), replica('b', 'old')], { a: 'kept', b: 'new' }],
  ])('%s', (_, pods, expected) => {
    const seats = [...movedSeats(pods, fleetAt('Draining'))].map(([{ metadata }, node]) => [metadata.name, node]);
    expect(Object.fromEntries(seats)).toEqual(expected);
  });

  test('are not used up by a new replica while nothing has been evicted', () => {
    const pods = [successor('c', 'kept'), replica('a', 'old'), replica('b', 'old')];
    expect([...movedSeats(pods, fleetAt('Replacing')).values()]).toEqual(['kept', 'new']);
  });
});

describe('provisioning sees the pods of a moving node', () => {
  test.each<[string, ClusterNode[], string[]]>([
    ['at their destinations before the drain', fleetAt('Replacing'), ['kept', 'new']],
    ['nowhere if their destination is leaving too', fleetAt('Replacing', 'Leaving'), ['new']],
    ['nowhere while the move is being undone', fleetAt('CalledOff'), []],
    ['on the draining node, and so as pending, afterwards', fleetAt('Draining'), ['old', 'old']],
  ])('%s', (_, fleet, nodes) => {
    const seen = withRoomHeld([replica('a', 'old'), replica('b', 'old')], fleet);
    expect(seen.map(({ spec }) => spec.nodeName)).toEqual(nodes);
  });
});
