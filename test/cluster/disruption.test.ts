import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { ObjectOf } from '../../lib/model/kinds.ts';
import { isDeleting } from '../../lib/model/objects/meta.ts';
import { isServing, isSurged } from '../../lib/model/surge.ts';
import { ANNOTATION, LABEL } from '../../lib/model/values/names.ts';
import type { SandboxOptions } from '../../sandbox/sandbox.ts';
import { onlyTypes } from '../support/builders.ts';
import { smallCatalog } from '../support/scenario.ts';
import { type ControlPlane, lacksControlPlane, startControlPlane } from './support/control-plane.ts';
import { eventually } from './support/eventually.ts';
import { install, JOBS } from './support/installation.ts';

const DEFAULT = { name: 'default' };
const TICK_EVERY_MS = 5000;
const ONE_TO_A_NODE = { requests: { cpu: '1500m' } };

describe.skipIf(lacksControlPlane())('disruption on a real control plane', () => {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await startControlPlane();
  });
  afterAll(() => plane.stop());

  async function installed(options?: Partial<SandboxOptions>) {
    const dovetail = await install(plane, { catalog: smallCatalog(), ...options });
    onTestFinished(() => dovetail.stop());
    return {
      ...dovetail,
      /** Brings the schedule's next tick forward, and the one after it if the first came too early. */
      async disruptUntil(check: () => Promise<void>, timeoutMs = 120_000) {
        let tickedAt = 0;
        await eventually(
          async () => {
            if (Date.now() > tickedAt + TICK_EVERY_MS) {
              await dovetail.runner.invoke('disrupt');
              tickedAt = Date.now();
            }
            await check();
          },
          { timeoutMs },
        );
      },
      types: () => dovetail.instances().map(({ type }) => type.name),
      count: (message: string) => dovetail.recording.logged(message).length,
    };
  }

  /** The values that `measure` takes after each change to the objects of a kind, from now until the test ends. */
  async function record<K extends 'Pod' | 'NodeClaim'>(kind: K, measure: (objects: ObjectOf<K>[]) => number) {
    const values: number[] = [];
    const listing = await plane.cluster.follow(kind, {}, () => values.push(measure(listing.current().items)));
    onTestFinished(() => listing.close());
    return values;
  }

  test('a scale-down ends on the cheapest node that fits', async () => {
    const dovetail = await installed();
    await dovetail.addProvisioner({ disruption: { consolidateAfter: '0s' } });
    await dovetail.deploy('web', 2, { requests: { cpu: '500m' } });
    await dovetail.deploy('job', 1, { requests: { cpu: '12' } });
    await Promise.all([dovetail.untilRunning('web', 2), dovetail.untilRunning('job', 1)]);
    await dovetail.scale('job', 0);
    await eventually(async () => expect(await dovetail.all('Pod')).toHaveLength(2));

    await dovetail.disruptUntil(async () => {
      expect(dovetail.types()).toEqual(['c6a.large']);
    });
    await dovetail.untilRunning('web', 2);
    expect(dovetail.recording.complaints()).toEqual([]);
  });

  test("by default, a lone replica and three that share a large node move with a Ready pod at every moment, and a Job's node is spared", async () => {
    const dovetail = await installed({ behaviour: () => ({ bootMs: 500, podStartMs: 3000 }) });
    await dovetail.addProvisioner();
    const nodesOf = async (app: string) => [...new Set((await dovetail.podsOf(app)).map(({ spec }) => spec.nodeName))];
    await dovetail.deploy('large', 1, { requests: { cpu: '12' } });
    await dovetail.untilRunning('large', 1);
    await dovetail.deploy('lone', 1, { requests: { cpu: '250m' } });
    await dovetail.deploy('web', 3, { requests: { cpu: '250m' } });
    await Promise.all([dovetail.untilRunning('lone', 1), dovetail.untilRunning('web', 3)]);
    const large = await nodesOf('large');
    expect([await nodesOf('lone'), await nodesOf('web')]).toEqual([large, large]);

    // The Job ends up alone on a second node that is far too large. No other pod fits beside it.
    await dovetail.deploy('larger', 1, { requests: { cpu: '12' } });
    await dovetail.untilRunning('larger', 1);
    const [nodeName] = await nodesOf('larger');
    const apart = {
      topologyKey: LABEL.hostname,
      labelSelector: { matchExpressions: [{ key: 'app', operator: 'In', values: ['lone', 'web'] }] },
    };
    const spec = {
      nodeName,
      restartPolicy: 'Never',
      containers: [{ name: 'main', image: 'pause' }],
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } },
    };
    await plane.admin.post(JOBS, {
      metadata: { name: 'report' },
      spec: { backoffLimit: 0, template: { metadata: { labels: { app: 'report' } }, spec } },
    });
    const [job] = await dovetail.untilRunning('report', 1);

    const servingOf = (app: string) =>
      record('Pod', (pods) => pods.filter((pod) => pod.metadata.labels?.app === app && isServing(pod)).length);
    const [lone, web] = [await servingOf('lone'), await servingOf('web')];
    await Promise.all([dovetail.scale('large', 0), dovetail.scale('larger', 0)]);
    await dovetail.disruptUntil(async () => {
      expect(dovetail.types().sort()).toEqual(['c6a.4xlarge', 'c6a.large']);
    }, 480_000);

    await Promise.all([dovetail.untilRunning('lone', 1), dovetail.untilRunning('web', 3)]);
    expect([Math.min(...lone), Math.min(...web)]).toEqual([1, 2]);
    expect(await dovetail.podsOf('report')).toMatchObject([{ metadata: { uid: job.metadata.uid } }]);
    expect((await dovetail.all('NodeClaim')).filter(({ status }) => status.move)).toEqual([]);
    const evicted = new Set(dovetail.recording.logged('Evicted pod').map(({ fields }) => fields.pod));
    expect([evicted.size, dovetail.recording.complaints()]).toEqual([4, []]);
  }, 600_000);

  test('a lone replica with surge always has a Ready pod, even under a PDB and through a roll-back', async () => {
    let podStartMs = 0;
    const dovetail = await installed({ behaviour: () => ({ bootMs: 500, podStartMs }) });
    await dovetail.addProvisioner({ disruption: { surge: true } });
    await dovetail.deploy('web', 1);
    await plane.cluster.create('PodDisruptionBudget', {
      metadata: { name: 'web', namespace: 'default' },
      spec: { selector: { matchLabels: { app: 'web' } }, minAvailable: 1 },
    });
    const [first] = await dovetail.untilRunning('web', 1);
    const serving = await record('Pod', (pods) => pods.filter(isServing).length);
    const pause = (paused: string | null) =>
      plane.cluster.patch('Provisioner', DEFAULT, { metadata: { annotations: { [ANNOTATION.paused]: paused } } });

    podStartMs = 600_000;
    await plane.cluster.patch('NodeTemplate', DEFAULT, { spec: { tags: { edition: 'second' } } });
    await dovetail.disruptUntil(async () => {
      expect((await dovetail.podsOf('web')).map(isSurged).sort()).toEqual([false, true]);
    });
    await pause('disruption');
    await eventually(async () => {
      const { uid, labels, ownerReferences } = first.metadata;
      expect(await dovetail.podsOf('web')).toMatchObject([{ metadata: { uid, labels, ownerReferences } }]);
      expect((await dovetail.all('NodeClaim')).filter(({ status }) => status.move)).toEqual([]);
    });

    podStartMs = 1500;
    await pause(null);
    const [claim] = (await dovetail.all('NodeClaim')).filter(({ status }) => status.calledOff);
    await plane.cluster.patchStatus('NodeClaim', claim.metadata, { status: { calledOff: null } });
    await dovetail.disruptUntil(async () => {
      expect((await dovetail.all('Pod')).map(({ metadata }) => metadata.uid)).not.toContain(first.metadata.uid);
    });
    await dovetail.untilRunning('web', 1);
    expect([Math.min(...serving), Math.max(...serving)]).toEqual([1, 2]);
  });

  test('an image change rolls within its budget', async () => {
    const dovetail = await installed();
    const { images } = dovetail.account;
    const [before, after] = ['before', 'after'].map((name) => images.add({ name, architecture: 'x86_64' }).id);
    const select = (id: string) =>
      plane.cluster.patch('NodeTemplate', DEFAULT, { spec: { amiFamily: 'AL2023', amiSelectorTerms: [{ id }] } });
    await select(before);
    await dovetail.addProvisioner({
      requirements: [onlyTypes('c6a.large')],
      disruption: { budgets: [{ nodes: '2' }] },
    });
    await dovetail.deploy('web', 3, ONE_TO_A_NODE);
    await dovetail.untilRunning('web', 3);
    const leaving = await record(
      'NodeClaim',
      (claims) => claims.filter((it) => (it.status.move || isDeleting(it)) && !it.status.terminatedAt).length,
    );

    await select(after);
    await dovetail.disruptUntil(async () => {
      expect(dovetail.instances().map(({ image }) => image.id)).toEqual([after, after, after]);
    });
    await dovetail.untilRunning('web', 3);
    expect([Math.max(...leaving), dovetail.count('Launched instance')]).toEqual([2, 6]);
    expect(dovetail.recording.complaints()).toEqual([]);
  });

  test('a sleeping cluster goes to zero nodes and comes back', async () => {
    const dovetail = await installed();
    await dovetail.addProvisioner();
    await dovetail.deploy('web', 2);
    await dovetail.untilRunning('web', 2);

    const sleep = [{ schedule: '* * * * *', duration: '1h' }];
    await plane.cluster.patch('Provisioner', DEFAULT, { spec: { sleep } });
    await dovetail.runner.invoke('disrupt');
    await dovetail.untilNothingIsLeft();
    await eventually(async () => {
      const told = (await dovetail.all('Event')).filter(({ reason }) => reason === 'FailedProvisioning');
      expect(told.map(({ message }) => message)).toContainEqual(expect.stringMatching(/sleep/));
    });
    expect(dovetail.count('Launched instance')).toBe(1);

    await plane.cluster.patch('Provisioner', DEFAULT, { spec: { sleep: [] } });
    await dovetail.runner.invoke('sweep');
    await dovetail.untilRunning('web', 2);
    expect(dovetail.recording.complaints()).toEqual([]);
  });
});
