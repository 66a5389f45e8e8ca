import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Node } from '../../lib/model/objects/node.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { snapshotOf } from '../../lib/model/snapshot.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { seededRandom } from '../../lib/model/values/random.ts';
import { clusterStateOf } from '../../lib/scheduling/cluster-state.ts';
import { nodeCaps } from '../../lib/scheduling/node-caps.ts';
import { SelectorIndex, selectsPod } from '../../lib/scheduling/pod-selectors.ts';
import { Scheduler } from '../../lib/scheduling/scheduler/scheduler.ts';
import { PodShapes } from '../../lib/scheduling/shapes.ts';
import type { TopologyOptions } from '../../lib/scheduling/topology.ts';
import { node, type PodOptions, pod } from '../support/builders.ts';
import { awayFrom, listening, near, spread, term } from './rules.ts';

function world(nodes: Node[], pods: Pod[], options?: TopologyOptions) {
  const snapshot = snapshotOf({ nodes, pods });
  const shapes = new PodShapes(snapshot);
  const cluster = clusterStateOf(snapshot, shapes, options);
  const scheduler = new Scheduler(cluster, { random: seededRandom(1) });
  const refusals = (it: Pod) =>
    Object.fromEntries(
      [...cluster.nodes].map(([name, state]) => [
        name,
        scheduler.refusals(shapes.of(it), state).map(({ predicate }) => predicate),
      ]),
    );
  return { shapes, cluster, scheduler, refusals };
}

const web = { labels: { app: 'web' } };
const zoned = (name: string) => node({ name, labels: { [LABEL.zone]: name[0]! } });

describe('for planning', () => {
  it('counts launchable domains as empty, and pods before their nodes are chosen', () => {
    const candidate = pod({ ...web, ...spread('web', { maxSkew: 2 }) });
    const pods = [candidate, pod({ ...web, nodeName: 'a1' })];
    const { shapes, cluster } = world([zoned('a1')], pods, { launchableDomains: () => ['b'] });
    const shape = shapes.of(candidate);
    const room = () => ['a', 'b'].map((zone) => cluster.topology.room(shape.topologyRules[0]!, zone));
    expect(room()).toEqual([1, 2]);
    cluster.topology.addInDomains(shape, { [LABEL.zone]: 'b' }, 2);
    expect(room()).toEqual([2, 1]);
    cluster.topology.addInDomains(shape, { [LABEL.zone]: 'b' }, -2);
    expect(room()).toEqual([1, 2]);
  });

  it('takes the emptiest host as 0 only when told to', () => {
    const candidate = pod({ ...web, ...spread('web', { topologyKey: LABEL.hostname }) });
    const pods = [candidate, pod({ ...web, nodeName: 'a1' })];
    expect(world([zoned('a1')], pods).refusals(candidate)).toEqual({ a1: [] });
    expect(world([zoned('a1')], pods, { emptiestHostIsZero: true }).refusals(candidate)).toEqual({
      a1: ['PodTopologySpread'],
    });
  });
});

const name = fc.constantFrom('web', 'db');
const podWith = (...rules: fc.Arbitrary<PodOptions>[]) =>
  fc.tuple(name, fc.oneof(fc.constant({}), ...rules)).map(([app, rule]) => ({ labels: { app }, ...rule }));
const port = fc.constantFrom(undefined, '10.0.0.1', '10.0.0.2').map((hostIP) => listening(80, { hostIP }));

it('answers after changes as a state built afresh does, and as before once they are undone', () => {
  const key = fc.constantFrom(LABEL.zone, LABEL.hostname);
  const rule = fc
    .tuple(name, key)
    .chain(([app, topologyKey]) =>
      fc.constantFrom(
        spread(app, { topologyKey }),
        near(term(app, { topologyKey })),
        awayFrom(term(app, { topologyKey })),
      ),
    );
  const nodes = ['a1', 'a2', 'b1', 'c1'].map(zoned);
  const nodeName = fc.constantFrom('a1', 'a2', 'b1', 'c1');
  const running = fc.array(fc.tuple(podWith(rule, port), nodeName), { minLength: 1, maxLength: 8 });
  const property = fc.property(podWith(rule, port), running, nodeName, (options, placed, leaving) => {
    const candidate = pod(options);
    const [first, ...rest] = placed.map(([it, on]) => pod({ ...it, nodeName: on, requests: { cpu: 1 } }));
    const { shapes, cluster, refusals } = world(nodes, [candidate, first!, ...rest]);
    const before = refusals(candidate);
    const [resident, home] = [{ pod: first!, shape: shapes.of(first!) }, cluster.nodes.get(first!.spec.nodeName!)!];
    const removed = cluster.nodes.get(leaving)!;

    cluster.unplace(resident, home);
    cluster.removeNode(removed);
    const remaining = nodes.filter(({ metadata }) => metadata.name !== leaving);
    expect(refusals(candidate)).toEqual(world(remaining, [candidate, ...rest]).refusals(candidate));

    cluster.restoreNode(removed);
    cluster.place(resident, home);
    expect(refusals(candidate)).toEqual(before);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

it('lets pods share a node under their caps exactly when the predicates accept each beside the others', () => {
  const topologyKey = LABEL.hostname;
  const apart = name.map((app) => awayFrom(term(app, { topologyKey })));
  const spreadOut = fc
    .tuple(name, fc.constantFrom(1, 2))
    .map(([app, maxSkew]) => spread(app, { topologyKey, maxSkew }));
  const property = fc.property(fc.array(podWith(apart, spreadOut, port), { maxLength: 4 }), (options) => {
    const pods = options.map((it) => pod({ ...it, nodeName: 'a1' }));
    const { shapes, cluster, scheduler } = world([zoned('a1')], pods, { emptiestHostIsZero: true });
    const home = cluster.nodes.get('a1')!;
    const accepted = [...home.pods].every((resident) => {
      cluster.unplace(resident, home);
      const fits = scheduler.fits(resident.shape, home);
      cluster.place(resident, home);
      return fits;
    });
    const all = pods.map((it) => nodeCaps(shapes.of(it)));
    const tally = (counter: number) => all.filter(({ countedBy: tallies }) => tallies.includes(counter)).length;
    expect(all.flatMap(({ caps }) => caps).every(({ counter, most }) => tally(counter) <= most)).toBe(accepted);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it('finds through the index exactly the selectors that select a pod, each once', () => {
  const word = fc.constantFrom('x', 'y');
  const operator = fc.constantFrom('In', 'In', 'NotIn', 'Exists', 'DoesNotExist');
  const requirements = fc.array(fc.record({ key: word, operator, values: fc.array(word) }), { maxLength: 2 });
  const selector = fc.record({ requirements, namespaces: fc.option(fc.array(word), { nil: undefined }) });
  const property = fc.property(fc.array(selector), fc.dictionary(word, word), word, (selectors, labels, namespace) => {
    const index = new SelectorIndex<{ id: number; selector: (typeof selectors)[number] }>();
    const entries = selectors.map((it, id) => ({ id, selector: it }));
    for (const entry of entries) index.add(entry);
    const candidate = pod({ labels, namespace });
    const expected = entries.filter((entry) => selectsPod(entry.selector, candidate));
    expect(index.selecting(candidate).sort((a, b) => a.id - b.id)).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
