import { describe, expect, it } from 'vitest';
import { snapshotOf } from '../../lib/model/snapshot.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { node, type PodOptions, pod } from '../support/builders.ts';
import { Placements } from '../support/placements.ts';
import { awayFrom, inZones, listening, near, onNodes, spread, term } from './rules.ts';

const nodes = [
  node({ name: 'a1', labels: { [LABEL.zone]: 'a', size: '10' } }),
  node({ name: 'a2', labels: { [LABEL.zone]: 'a', size: '2' } }),
  node({ name: 'b1', labels: { [LABEL.zone]: 'b' }, taints: [{ key: 'soft', effect: 'PreferNoSchedule' }] }),
  node({ name: 'bare' }),
  node({ name: 'gpu', labels: { [LABEL.zone]: 'b' }, taints: [{ key: 'gpu', effect: 'NoSchedule' }] }),
  node({ name: 'cordoned', unschedulable: true }),
];
const namespaces = [{ metadata: { name: 'shop', labels: { team: 'sales' } } }];

function judge(options: PodOptions, running: PodOptions[]) {
  const candidate = pod(options);
  const pods = [candidate, ...running.map((it, i) => pod({ name: `running-${i}`, ...it }))];
  const placements = new Placements(snapshotOf({ nodes, namespaces, pods }));
  return (name: string) => placements.refusals(candidate, name);
}

const web = { labels: { app: 'web' } };
const webOn = (nodeName: string, more: PodOptions = {}) => ({ ...web, nodeName, ...more });
const terminating = { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } };
const versioned = (version: string) => ({ labels: { app: 'web', version } });
const perHost = { topologyKey: LABEL.hostname };

describe('a pod may go to', () => {
  // biome-ignore format: a table
  it.each<[string, PodOptions, PodOptions[], string]>([
    ['any open node', {}, [], 'a1 a2 b1 bare'],
    ['a node with exactly enough room', { requests: { cpu: 3 } }, [webOn('a1', { requests: { cpu: 1 } }), webOn('a2', { requests: { cpu: '1001m' } })], 'a1 b1 bare'],
    ['an overcommitted node, if it asks for nothing', { requests: { cpu: 0 } }, [webOn('a1', { requests: { cpu: 9 } })], 'a1 a2 b1 bare'],
    ['the room of a finished pod', { requests: { cpu: 4 } }, [webOn('a1', { requests: { cpu: 4 }, status: { phase: 'Failed' } })], 'a1 a2 b1 bare'],
    ['no node, for a device that none has', { requests: { 'nvidia.com/gpu': 1 } }, [], ''],
    ['a tainted node that it tolerates', { tolerations: [{ key: 'gpu', operator: 'Exists' }] }, [], 'a1 a2 b1 bare gpu'],
    ['a cordoned node, if it tolerates everything', { tolerations: [{ operator: 'Exists' }] }, [], 'a1 a2 b1 bare gpu cordoned'],
    ['nodes that meet its selector and any one term', { nodeSelector: { size: '2' }, ...onNodes(inZones('c'), inZones('a')) }, [], 'a2'],
    ['nodes whose label compares as a number', onNodes({ matchExpressions: [{ key: 'size', operator: 'Gt', values: ['9'] }] }), [], 'a1'],
    ['the node that matchFields names', onNodes({ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['b1'] }] }), [], 'b1'],
    ['no node, with an empty term', onNodes({}), [], ''],
    ['nodes where its port is free', listening(80), [webOn('a1', listening(80, { hostIP: '10.0.0.1' })), webOn('a2', listening(80, { protocol: 'UDP' }))], 'a2 b1 bare'],
    ['nodes where its address is free', listening(80, { hostIP: '10.0.0.1' }), [webOn('a1', listening(80)), webOn('a2', listening(80, { hostIP: '10.0.0.2' }))], 'a2 b1 bare'],
    ['nodes where no sidecar holds its port', { hostNetwork: true, containers: [{ ports: [{ containerPort: 80 }] }] }, [webOn('a1', { initContainers: [{ restartPolicy: 'Always', ports: [{ hostPort: 80 }] }] }), webOn('a2', { initContainers: [{ ports: [{ hostPort: 80 }] }] })], 'a2 b1 bare'],
    ['the zone of the pods that it needs', near(term('web')), [webOn('a1')], 'a1 a2'],
    ['no node, while those pods are missing', near(term('web')), [], ''],
    ['any zone, as the first of its own group', { ...web, ...near(term('web')) }, [], 'a1 a2 b1'],
    ['no node, unless one pod meets all its affinity terms', near(term('web'), term('db')), [webOn('a1'), { labels: { app: 'db' }, nodeName: 'a1' }], ''],
    ['nodes away from the pods that it avoids, even terminating ones', awayFrom(term('web')), [webOn('a1', terminating)], 'b1 bare'],
    ['nodes away from the pods that avoid it', web, [{ nodeName: 'a1', ...awayFrom(term('web', perHost)) }], 'a2 b1 bare'],
    ['nodes beside such pods in another namespace', awayFrom(term('web')), [webOn('a1', { namespace: 'shop' })], 'a1 a2 b1 bare'],
    ['nodes away from a namespace that it lists', awayFrom(term('web', { namespaces: ['shop'] })), [webOn('a1', { namespace: 'shop' }), webOn('b1')], 'b1 bare'],
    ['nodes away from a namespace that it selects', awayFrom(term('web', { namespaceSelector: { matchLabels: { team: 'sales' } } })), [webOn('a1', { namespace: 'shop' }), webOn('b1')], 'b1 bare'],
    ['nodes away from every namespace', awayFrom(term('web', { namespaceSelector: {} })), [webOn('a1', { namespace: 'other' }), webOn('b1')], 'bare'],
    ['nodes away from other versions', { ...versioned('2'), ...awayFrom(term('web', { mismatchLabelKeys: ['version'] })) }, [webOn('a1', versioned('1')), webOn('b1', versioned('2'))], 'b1 bare'],
    ['the emptier zone', { ...web, ...spread('web') }, [webOn('a1')], 'b1'],
    ['either zone, within maxSkew', { ...web, ...spread('web', { maxSkew: 2 }) }, [webOn('a1')], 'a1 a2 b1'],
    ['either zone, if it does not count itself', spread('web'), [webOn('a1')], 'a1 a2 b1'],
    ['either zone, past terminating pods and other namespaces', { ...web, ...spread('web') }, [webOn('a1', terminating), webOn('a1', { namespace: 'shop' })], 'a1 a2 b1'],
    ['either zone, past other versions', { ...versioned('2'), ...spread('web', { matchLabelKeys: ['version'] }) }, [webOn('a1', versioned('1'))], 'a1 a2 b1'],
    ['no zone, short of minDomains', { ...web, ...spread('web', { minDomains: 3 }) }, [webOn('a1'), webOn('b1')], ''],
    ['the only zone that its affinity allows', { ...web, ...spread('web'), ...onNodes(inZones('a')) }, [webOn('a1')], 'a1 a2'],
    ['no zone, if the spread ignores that affinity', { ...web, ...spread('web', { nodeAffinityPolicy: 'Ignore' }), ...onNodes(inZones('a')) }, [webOn('a1')], ''],
    ['either zone, counting a pod on a tainted node', { ...web, ...spread('web') }, [webOn('a1'), webOn('gpu')], 'a1 a2 b1'],
    ['the emptier zone, if the spread honours taints', { ...web, ...spread('web', { nodeTaintsPolicy: 'Honor' }) }, [webOn('a1'), webOn('gpu')], 'b1'],
    ['any open node, with ScheduleAnyway', { ...web, ...spread('web', { whenUnsatisfiable: 'ScheduleAnyway' }) }, [webOn('a1')], 'a1 a2 b1 bare'],
  ])('%s', (_, options, running, expected) => {
    const refusals = judge(options, running);
    const names = nodes.map(({ metadata }) => metadata.name);
    expect(names.filter((name) => refusals(name).length === 0).join(' ')).toBe(expected);
  });
});

describe('a refusal names its cause', () => {
  // biome-ignore format: a table
  it.each<[PodOptions, PodOptions[], string, string]>([
    [{ requests: { memory: '10Gi' } }, [webOn('a1', { requests: { memory: '8Gi' } })], 'a1', 'insufficient memory: the pod requests 10Gi, and 8Gi is free'],
    [{}, [], 'gpu', 'the pod does not tolerate the taint gpu:NoSchedule'],
    [{}, [], 'cordoned', 'the node is cordoned'],
    [{}, [], 'gone', 'there is no node gone'],
    [{ nodeSelector: { size: '2' } }, [], 'a1', 'the node selector needs size=2, but the node has size=10'],
    [listening(80), [webOn('a1', listening(80))], 'a1', 'host port 80/TCP is taken by default/running-0'],
    [near(term('db')), [], 'a1', `the affinity to pods with app=db on ${LABEL.zone} finds none in a`],
    [{ ...web, ...spread('web') }, [webOn('a1')], 'a2', `the spread of pods with app=web over ${LABEL.zone} allows a skew of 1, and a already holds 1 against 0 in b`],
  ])('%#', (options, running, name, message) => {
    expect(judge(options, running)(name)).toMatchObject([{ message }]);
  });
});
