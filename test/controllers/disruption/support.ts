import { expect } from 'vitest';
import { conditionOf, isDeleting } from '../../../lib/model/objects/meta.ts';
import type { PodDisruptionBudget } from '../../../lib/model/objects/workloads.ts';
import { isServing, isSurged } from '../../../lib/model/surge.ts';
import { hasLeavingTaint } from '../../../lib/model/taints.ts';
import { MINUTE } from '../../../lib/model/values/duration.ts';
import type { SimulationOptions } from '../../../sandbox/simulation.ts';
import { onlyTypes, type PodOptions, pod, type provisioner } from '../../support/builders.ts';
import { scenario } from '../../support/scenario.ts';

export type Spec = Parameters<typeof provisioner>[0];

/** A scenario with a provisioner, and with words for moves. */
export async function withProvisioner(spec: Spec = {}, options: Partial<SimulationOptions> = {}) {
  const world = await scenario(options);
  await world.addProvisioner(spec);
  const { all, cluster, act, until, recording } = world;
  const claims = () => all('NodeClaim');
  const serving = (app: string) => world.podsOf(app).filter(isServing);
  const isAtRest = () =>
    claims().every((claim) => claim.status.phase === 'Open' && !isDeleting(claim) && !claim.status.move);
  return {
    ...world,
    claims,
    types: () =>
      world
        .instances()
        .map(({ type }) => type.name)
        .sort(),
    launches: () => recording.logged('Launched instance').length,
    evictions: () => recording.logged('Evicted pod').length,
    causes: () => recording.logged('Called off a move').map(({ fields }) => fields.cause),
    keptBy: () => claims().map((claim) => conditionOf(claim, 'Disruptable')?.reason),
    untilStage: (stage: string) =>
      until(`a move is ${stage}`, () => claims().some(({ status }) => status.move?.stage === stage)),
    untilAtRest: (withinMs = 30 * MINUTE) => until('no move is under way', isAtRest, withinMs),
    /** Drifts every node. */
    editTemplate: (edition = 'second') =>
      act(cluster.patch('NodeTemplate', { name: 'default' }, { spec: { tags: { edition } } })),
    protect: (app: string, spec: PodDisruptionBudget['spec']) =>
      act(
        cluster.create('PodDisruptionBudget', {
          metadata: { name: app, namespace: 'default' },
          spec: { selector: { matchLabels: { app } }, ...spec },
        }),
      ),
    serving,
    /** Runs the clock, and gives the fewest Ready pods that an app had at any moment. */
    async fewestServing(app: string, ms: number) {
      let fewest = serving(app).length;
      const unsubscribe = cluster.store.subscribe(({ kind }) => {
        if (kind === 'Pod') fewest = Math.min(fewest, serving(app).length);
      });
      await world.clock.run(ms);
      unsubscribe();
      return fewest;
    },
    expectNoTraceOfMoves() {
      const shut = all('Node').filter(({ spec }) => spec.unschedulable || hasLeavingTaint(spec.taints));
      expect([...shut, ...all('Pod').filter(isSurged), ...claims().filter(({ status }) => status.move)]).toEqual([]);
    },
  };
}
export type World = Awaited<ReturnType<typeof withProvisioner>>;

/** The template of pods that are labelled `app`, and ask for 100m unless told otherwise. */
export function templateOf(app: string, options: PodOptions = {}) {
  return { metadata: { labels: { app } }, spec: pod({ requests: { cpu: '100m' }, ...options }).spec };
}

/** One large node, whose large pod has just left a small one behind. */
export async function scaledDown(spec: Spec = {}, options: Partial<SimulationOptions> = {}) {
  const world = await withProvisioner(spec, options);
  world.deploy('web', 1, { requests: { cpu: '1' } });
  world.deploy('job', 1, { requests: { cpu: '12' } });
  await world.untilRunning('job', 1);
  await world.untilRunning('web', 1);
  expect(world.types()).toEqual(['c6a.4xlarge']);
  world.workloads.scale({ name: 'job', namespace: 'default' }, 0);
  return world;
}

/** `count` small nodes, each filled by one pod. Nothing is to be saved on them. */
export async function fleet(count: number, spec: Spec = {}, options: Partial<SimulationOptions> = {}) {
  const world = await withProvisioner({ requirements: [onlyTypes('c6a.large')], ...spec }, options);
  world.deploy('web', count, { requests: { cpu: '1500m' } });
  await world.untilRunning('web', count);
  const first = world.instances().map(({ id }) => id);
  return { ...world, survivors: () => world.instances().filter(({ id }) => first.includes(id)).length };
}

/** Three nodes with a lone replica each, which one node of twice the size would hold. Their merge has just begun. */
export async function merging(options: Partial<SimulationOptions> = {}) {
  const requirements = [onlyTypes('m6a.2xlarge', 'm6a.4xlarge')];
  const world = await withProvisioner({ requirements, disruption: { consolidateAfter: 'Never' } }, options);
  const setDisruption = (disruption: object) =>
    world.act(world.cluster.patch('Provisioner', { name: 'default' }, { spec: { disruption } }));
  for (const app of ['a', 'b', 'c']) {
    world.deploy(app, 1, { requests: { cpu: '5', memory: '17Gi' } });
    await world.untilRunning(app, 1);
  }
  await setDisruption({ consolidateAfter: '1m', evictionCost: '0s' });
  await world.untilStage('Replacing');
  return { ...world, setDisruption };
}
