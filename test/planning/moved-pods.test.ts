import { describe, expect, test } from 'vitest';
import type { MoveRecord, NodeClaim } from '../../lib/model/api/node-claim.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { snapshotOf } from '../../lib/model/snapshot.ts';
import { moveDestinations } from '../../lib/planning/cluster/moved-pods.ts';
import type { ClusterNode } from '../../lib/planning/cluster/nodes.ts';
import { sortPods } from '../../lib/planning/cluster/pods.ts';
import { pod } from '../support/builders.ts';

const BEFORE = '2027-01-04T08:00:00Z';
const SINCE = '2027-01-04T09:00:00.500Z';
const AFTER = '2027-01-04T09:00:00Z';

const clusterNode = (name: string, state: ClusterNode['state'], claim?: object) =>
  ({ name, state, claim }) as ClusterNode;

/** `old` moves one pod of `web` to `kept`, and one to the claim `bought`, whose Node is `new`. */
function nodesAt(stage: MoveRecord['stage'], kept: ClusterNode['state'] = 'Open') {
  const destinations = ['kept', 'bought'].map((node) => ({ node, workload: 'default/ReplicaSet/web', pods: 1 }));
  const metadata: NodeClaim['metadata'] = { name: 'sold', deletionTimestamp: stage === 'Draining' ? SINCE : undefined };
  return [
    clusterNode('old', 'Leaving', { metadata, status: { move: { stage, since: SINCE, destinations } } }),
    clusterNode('kept', kept),
    clusterNode('new', 'InFlight', { metadata: { name: 'bought' }, status: {} }),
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

describe('the destinations of a move', () => {
  test.each<[string, Pod[], Record<string, string>]>([
    ['go to the pods on its node', [replica('a', 'old'), replica('b', 'old')], { a: 'kept', b: 'new' }],
    [
      'pass from an evicted pod to its successor',
      [successor('c'), evicted, replica('b', 'old')],
      { b: 'kept', c: 'new' },
    ],
    ['are used up by a successor that is bound', [successor('c', 'kept'), replica('b', 'old')], { b: 'new' }],
    ['are not used up by a replica that was there before', [replica('c', 'kept'), replica('b', 'old')], { b: 'kept' }],
    ['do not go to a pod that was pending before', [replica('c'), evicted], {}],
    ['do not go to another workload', [pod({ nodeName: 'old' })], {}],
    ['run out', [successor('c'), replica('a', 'old'), replica('b', 'old')], { a: 'kept', b: 'new' }],
  ])('%s', (_, pods, expected) => {
    const destinations = [...moveDestinations(pods, nodesAt('Draining'), 0)].map(([{ metadata }, node]) => [
      metadata.name,
      node,
    ]);
    expect(Object.fromEntries(destinations)).toEqual(expected);
  });

  test('are not used up by a new replica while nothing has been evicted', () => {
    const pods = [successor('c', 'kept'), replica('a', 'old'), replica('b', 'old')];
    expect([...moveDestinations(pods, nodesAt('Replacing'), 0).values()]).toEqual(['kept', 'new']);
  });
});

describe('a plan expects the pods of a moving node', () => {
  const replicas = [replica('a', 'old'), replica('b', 'old')];

  test.each<[string, ClusterNode[], string[], number]>([
    ['at their destinations before the drain', nodesAt('Replacing'), ['kept', 'new'], 0],
    ['nowhere if their destination is leaving too', nodesAt('Replacing', 'Leaving'), ['new'], 1],
    ['nowhere while the move is being undone', nodesAt('CalledOff'), [], 2],
    ['at their destinations during the drain', nodesAt('Draining'), ['kept', 'new'], 0],
  ])('%s', (_, nodes, destinations, withoutDestination) => {
    const { assigned, unassigned } = sortPods(snapshotOf({ pods: replicas }), nodes);
    expect([...assigned.keys()]).toEqual(destinations);
    expect(unassigned).toHaveLength(withoutDestination);
  });
});
