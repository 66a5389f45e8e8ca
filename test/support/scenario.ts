import { onTestFinished } from 'vitest';
import { builtinCatalog } from '../../lib/model/catalog/builtin/index.ts';
import type { Catalog } from '../../lib/model/catalog/catalog.ts';
import type { Kind } from '../../lib/model/kinds.ts';
import { isDeleting } from '../../lib/model/objects/meta.ts';
import { isPodReady } from '../../lib/model/pods.ts';
import { MINUTE } from '../../lib/model/values/duration.ts';
import { type SimulationOptions, startSimulation } from '../../sandbox/simulation.ts';
import { nodeTemplate, type PodOptions, pod, provisioner } from './builders.ts';

/** A few types of each shape, so that a test can name the one that it expects. */
export function smallCatalog(pattern = /^[cmr](5|6a)\.(large|xlarge|2xlarge|4xlarge)$|^g4dn\.xlarge$/): Catalog {
  const catalog = builtinCatalog();
  return { ...catalog, instanceTypes: catalog.instanceTypes.filter(({ name }) => pattern.test(name)) };
}

/** Dovetail on a virtual clock, with the template `default` and no provisioner yet. It stops with the test. */
export async function scenario(options: Partial<SimulationOptions> = {}) {
  const simulation = await startSimulation({ catalog: smallCatalog(), ...options });
  onTestFinished(() => simulation.stop());
  const { clock, cluster, account, workloads, recording } = simulation;
  const all = <K extends Kind>(kind: K) => cluster.store.all(kind);
  const podsOf = (app: string) => all('Pod').filter((each) => each.metadata.labels?.app === app && !isDeleting(each));

  /** A write may wait for the webhook, and so for the clock. */
  const act = <T>(write: Promise<T>) => clock.finish(write);

  async function until(what: string, done: () => boolean, withinMs = 15 * MINUTE) {
    if (await clock.run(withinMs, done)) return;
    const story = recording.lines.slice(-30).map((line) => `${line.message} ${JSON.stringify(line.fields)}`);
    throw new Error(`Still waiting until ${what}. The log ends:\n${story.join('\n')}`);
  }

  await act(cluster.create('NodeTemplate', nodeTemplate()));
  return {
    ...simulation,
    act,
    until,
    all,
    podsOf,
    instances: () => account.instances.live(),
    events: (reason: string) => all('Event').filter((event) => event.reason === reason),
    addProvisioner: (spec?: Parameters<typeof provisioner>[0]) => act(cluster.create('Provisioner', provisioner(spec))),
    /** A Deployment whose pods are labelled `app: name`, and ask for one CPU unless told otherwise. */
    deploy(name: string, replicas: number, options: PodOptions = {}) {
      const { metadata, spec } = pod({ requests: { cpu: '1' }, ...options });
      const template = {
        metadata: { labels: { app: name, ...options.labels }, annotations: metadata.annotations },
        spec,
      };
      workloads.set({ name, namespace: options.namespace, replicas, template });
    },
    untilRunning: (app: string, count: number, withinMs?: number) =>
      until(`${count} of ${app} run`, () => podsOf(app).filter(isPodReady).length === count, withinMs),
    untilNothingIsLeft: (withinMs?: number) =>
      until(
        'no Node, claim or instance is left',
        () => all('Node').length + all('NodeClaim').length + account.instances.live().length === 0,
        withinMs,
      ),
  };
}
export type Scenario = Awaited<ReturnType<typeof scenario>>;
