import { describe, expect, it } from 'vitest';
import type { Node } from '../../lib/model/objects/node.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { snapshotOf } from '../../lib/model/snapshot.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { seededRandom } from '../../lib/model/values/random.ts';
import { clusterStateOf } from '../../lib/scheduling/cluster-state.ts';
import {
  balancedAllocation,
  leastRequested,
  mostRequested,
  SPREADING,
  selectorSpread,
} from '../../lib/scheduling/scheduler/priorities.ts';
import {
  describeFitError,
  type FitError,
  Scheduler,
  type SchedulerOptions,
  selectNode,
} from '../../lib/scheduling/scheduler/scheduler.ts';
import { PodShapes } from '../../lib/scheduling/shapes.ts';
import { node, pod } from '../support/builders.ts';

function scheduling(candidate: Pod, nodes: Node[], running: Pod[] = [], options: Partial<SchedulerOptions> = {}) {
  const snapshot = snapshotOf({ nodes, pods: [candidate, ...running] });
  const shapes = new PodShapes(snapshot);
  const cluster = clusterStateOf(snapshot, shapes);
  const scheduler = new Scheduler(cluster, { random: seededRandom(1), ...options });
  const resident = { pod: candidate, shape: shapes.of(candidate) };
  return {
    outcome: () => scheduler.schedule(resident),
    chosen: () => scheduler.bestNode(resident, cluster.nodes.values())?.facts.name,
    scores: () => scheduler.score(resident, [...cluster.nodes.values()]).map(({ score }) => score),
  };
}

const machines = ['one', 'two'].map((name) => node({ name, allocatable: { cpu: '1000m', memory: '2000Mi' } }));
const small = { cpu: '100m', memory: '200Mi' };
const large = { cpu: '300m', memory: '600Mi' };

describe('scores', () => {
  it.each([
    [undefined, 25],
    [small, 25],
    [large, 23],
  ])('take a pod with no requests for a small one: %j scores %i on both nodes', (requests, score) => {
    const running = [
      pod({ nodeName: 'one', requests: large }),
      pod({ nodeName: 'one' }),
      pod({ nodeName: 'two', requests: large }),
      pod({ nodeName: 'two', requests: small }),
    ];
    expect(scheduling(pod({ requests }), machines, running, { priorities: SPREADING }).scores()).toEqual([
      score,
      score,
    ]);
  });

  it.each([
    ['least requested', leastRequested, [4, 9]],
    ['most requested', mostRequested, [5, 1]],
    ['balanced allocation', balancedAllocation, [4, 10]],
  ])('by %s are weighted', (_, priority, expected) => {
    const running = [pod({ nodeName: 'one', requests: { cpu: '750m', memory: '300Mi' } })];
    const { scores } = scheduling(pod({ requests: small }), machines, running, {
      priorities: [{ priority, weight: 3 }],
    });
    expect(scores()).toEqual(expected.map((score) => 3 * score));
  });

  it('by selector spread favour first the zones and then the nodes with fewest siblings', () => {
    const of = (name: string) => ({ metadata: { ownerReferences: [{ kind: 'ReplicaSet', name, controller: true }] } });
    const nodes = ['a1', 'a2', 'b1'].map((name) => node({ name, labels: { [LABEL.zone]: name[0]! } }));
    const running = [pod({ nodeName: 'a1', ...of('web') }), pod({ nodeName: 'b1', ...of('db') })];
    const priorities = [{ priority: selectorSpread, weight: 1 }];
    expect(scheduling(pod(of('web')), nodes, running, { priorities }).scores()).toEqual([0, 3, 10]);
  });

  it('are equal with no priorities', () => {
    expect(scheduling(pod(), machines, [pod({ nodeName: 'one' })], { priorities: [] }).scores()).toEqual([1, 1]);
  });
});

describe('the choice', () => {
  it('packs by default, and spreads when asked to', () => {
    const running = [pod({ nodeName: 'two', requests: large })];
    expect(scheduling(pod(), machines, running).chosen()).toBe('two');
    expect(scheduling(pod(), machines, running, { priorities: SPREADING }).chosen()).toBe('one');
  });

  it('falls on each of the best nodes and no other, the same way for the same seed', () => {
    const run = () => {
      const nodes = [...machines, node({ name: 'vast', allocatable: { cpu: 64, memory: '128Gi' } })];
      return Array.from({ length: 20 }, scheduling(pod({ requests: large }), nodes).chosen);
    };
    expect(new Set(run())).toEqual(new Set(['one', 'two']));
    expect(run()).toEqual(run());
  });

  it('among no nodes is an error', () => {
    expect(() => selectNode([], seededRandom(1))).toThrow('no node');
  });

  it('obeys the predicates that it is given', () => {
    const onlyTwo = {
      name: 'OnlyTwo',
      concerns: () => true,
      objection: (_, { facts }) => (facts.name === 'two' ? undefined : () => 'no'),
    };
    const { outcome } = scheduling(pod({ requests: { cpu: 99 } }), machines, [], { predicates: [onlyTwo] });
    expect(outcome()).toMatchObject({ kind: 'scheduled', node: { facts: { name: 'two' } } });
  });
});

describe('a fit error', () => {
  it('holds the pod and all the reasons of each node', () => {
    const candidate = pod({ requests: { cpu: 2 } });
    const nodes = [machines[0]!, node({ name: 'shut', unschedulable: true, allocatable: { cpu: 1 } })];
    const error = scheduling(candidate, nodes).outcome() as FitError;
    expect(error.pod).toBe(candidate);
    expect(Object.fromEntries(error.refusals)).toMatchObject({
      one: [{ predicate: 'NodeResourcesFit' }],
      shut: [{ predicate: 'NodeResourcesFit' }, { predicate: 'NodeUnschedulable' }],
    });
    expect(describeFitError(error)).toBe(
      '0/2 nodes are available: 2 failed NodeResourcesFit (one: insufficient cpu: the pod requests 2, and 1 is free); ' +
        '1 failed NodeUnschedulable (shut: the node is cordoned)',
    );
  });

  it('says so when there are no nodes', () => {
    expect(describeFitError(scheduling(pod(), []).outcome() as FitError)).toMatch('no nodes');
  });
});
