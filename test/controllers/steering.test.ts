import { describe, expect, test } from 'vitest';
import { type Cluster, ClusterError } from '../../lib/controllers/ports/cluster.ts';
import { type SettingsSpec, settingsSpecSchema } from '../../lib/model/api/settings.ts';
import { conditionOf, keyOf } from '../../lib/model/objects/meta.ts';
import { isBound } from '../../lib/model/pods.ts';
import { MINUTE, SECOND } from '../../lib/model/values/duration.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import type { SimulationOptions } from '../../sandbox/simulation.ts';
import { onlyTypes } from '../support/builders.ts';
import { type Scenario, scenario } from '../support/scenario.ts';
import { skewOf, spreadOverZones } from '../support/spread.ts';

type Setting = SettingsSpec['steering'];
const SETTINGS: Setting[] = ['Nominate', 'Bind', 'Off'];

/** One type only, with room for 3.9 CPUs, so that every plan is plain to see. */
async function steered(steering: Setting, options: Partial<SimulationOptions> = {}) {
  const world = await scenario(options);
  const spec = settingsSpecSchema.parse({ steering });
  await world.act(world.cluster.create('Settings', { metadata: { name: 'default' }, spec }));
  await world.addProvisioner({ requirements: [onlyTypes('m5.xlarge')], disruption: { consolidateAfter: 'Never' } });
  return world;
}

/** Three nodes hold these only if each takes one large pod and two small ones. */
function deployTightly({ deploy }: Scenario) {
  deploy('small', 6, { requests: { cpu: '900m' } });
  deploy('large', 3, { requests: { cpu: '2' } });
}

/** The same three nodes, one in each zone. */
function deploySpread({ deploy }: Scenario) {
  deploy('small', 6, { requests: { cpu: '900m' }, ...spreadOverZones('small') });
  deploy('large', 3, { requests: { cpu: '2' } });
}

async function untilAllRun({ untilRunning }: Scenario, withinMs?: number) {
  await untilRunning('small', 6, withinMs);
  await untilRunning('large', 3, withinMs);
}

/** Boot times in seconds, in the order of launch. Later nodes take 30. */
function booting(...seconds: number[]): Pick<SimulationOptions, 'behaviour'> {
  return { behaviour: () => ({ bootMs: (seconds.shift() ?? 30) * SECOND }) };
}

/** Lets a test see, or spoil, each call that `register` makes to the cluster. */
function aroundRegister(around: (call: string, proceed: () => unknown, crash: () => Promise<never>) => unknown) {
  const wire: SimulationOptions['wire'] = (links, { name, crash }) => {
    if (name !== 'register') return links;
    const die = () => {
      crash();
      return new Promise<never>(() => {});
    };
    const get =
      (target: Cluster, method: keyof Cluster) =>
      async (...args: unknown[]) => {
        const call = typeof args[0] === 'string' ? `${method} ${args[0]}` : method;
        return around(call, () => Reflect.apply(target[method], target, args), die);
      };
    return { ...links, cluster: new Proxy(links.cluster, { get }) };
  };
  return { wire };
}

function recorded() {
  const calls: string[] = [];
  const options = aroundRegister((call, proceed) => {
    calls.push(call);
    return proceed();
  });
  return { options, count: (wanted: string) => calls.filter((call) => call === wanted).length };
}

const untilLaunched = (world: Scenario) => world.until('three nodes start', () => world.instances().length === 3);
const openNodes = ({ all }: Scenario) => all('Node').filter(({ metadata }) => metadata.labels?.[LABEL.initialized]);
const skew = ({ podsOf, all }: Scenario) => skewOf(podsOf('small'), all('Node'));

describe('a tight plan', () => {
  test('comes true pod for pod when its nodes join at different times', async () => {
    const world = await steered('Nominate', booting(30, 70, 140));
    deployTightly(world);
    await untilLaunched(world);
    const planned = world.all('NodeClaim').map(({ status }) => status.plannedPods?.toSorted());
    await world.until('the first node opens', () => openNodes(world).length === 1, 35 * SECOND);
    await untilAllRun(world);
    const landed = world
      .all('NodeClaim')
      .map(({ status }) => world.all('Pod').filter(({ spec }) => spec.nodeName === status.nodeName));
    expect(landed.map((pods) => pods.map(keyOf).sort())).toEqual(planned);

    await world.clock.run(10 * SECOND);
    expect(world.all('NodeClaim').flatMap(({ status }) => status.plannedPods ?? status.plannedWorkloads ?? [])).toEqual(
      [],
    );
    expect(world.recording.complaints()).toEqual([]);
  });

  test('needs a second launch with steering off, which writes to no pod', async () => {
    const { options, count } = recorded();
    const world = await steered('Off', { ...booting(30, 70, 140), ...options });
    deployTightly(world);
    await untilAllRun(world);
    expect(world.instances().length).toBeGreaterThan(3);
    expect(count('patchStatus Pod') + count('bind')).toBe(0);
  });

  test.each([true, false])(
    'passes the assignments of deleted pods to their successors (webhook: %s)',
    async (webhook) => {
      const world = await steered('Nominate', { ...booting(20, 30, 40), webhook });
      deployTightly(world);
      await untilLaunched(world);
      for (const { metadata } of world.all('Pod')) await world.act(world.cluster.delete('Pod', metadata));
      await untilAllRun(world);
      expect(world.instances()).toHaveLength(3);
    },
  );

  test('is kept for the successors of pods on interrupted nodes', async () => {
    const world = await steered('Nominate', booting(30, 30, 30, 30, 50, 70));
    deployTightly(world);
    await untilAllRun(world);
    const before = world.all('Node').map(({ metadata }) => metadata);
    for (const metadata of before) await world.act(world.cluster.delete('Node', metadata));
    await world.until('the pods are evicted', () => !world.all('Pod').some(isBound));
    await untilAllRun(world);
    expect(world.recording.logged('Launched instance')).toHaveLength(6);
  });

  test("leaves another's nomination alone", async () => {
    const nominations: unknown[] = [];
    const world = await steered(
      'Nominate',
      aroundRegister(async (call, proceed) => {
        if (call === 'patchStatus Pod') nominations.push(call);
        const reply = await proceed();
        return call === 'get Pod' ? { ...(reply as object), status: { nominatedNodeName: 'elsewhere' } } : reply;
      }),
    );
    world.deploy('web', 1);
    await world.untilRunning('web', 1);
    expect(nominations).toEqual([]);
  });
});

test.each([
  ['many pods of two workloads', 60, 60, 0],
  ['as many of one', 120, 0, 1],
  ['fewer of two', 40, 40, 1],
])('with %s, the first node to be ready waits for the others or does not', async (_, web, api, opened) => {
  const world = await steered('Nominate', booting(20, 40, 40, 40));
  world.deploy('web', web, { requests: { cpu: '90m' } });
  world.deploy('api', api, { requests: { cpu: '80m' } });
  await world.clock.run(35 * SECOND);
  expect(openNodes(world)).toHaveLength(opened);
  await world.untilRunning('web', web, 30 * SECOND);
});

describe('replicas that were planned apart', () => {
  const labelSelector = { matchLabels: { app: 'web' } };
  const avoiding = { weight: 100, podAffinityTerm: { topologyKey: LABEL.hostname, labelSelector } };
  const softSpread = (topologyKey: string) => ({
    topologySpreadConstraints: [{ maxSkew: 1, topologyKey, whenUnsatisfiable: 'ScheduleAnyway', labelSelector }],
  });

  test.each([
    ['an anti-affinity', 12, { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [avoiding] } }],
    ['a spread over hosts', 3, undefined, softSpread(LABEL.hostname)],
    ['a spread over zones', 3, undefined, softSpread(LABEL.zone)],
  ])('for %s that they prefer do not gather on the first node to be ready', async (_, count, affinity, more = {}) => {
    const world = await steered('Nominate', booting(15, 20, 25));
    world.deploy('web', count, { requests: { cpu: '100m' }, affinity, ...more });
    await world.untilRunning('web', count);
    expect(new Set(world.all('Pod').map(({ spec }) => spec.nodeName)).size).toBe(count);
  });

  test('for spreadPremium do not either', async () => {
    const world = await steered('Nominate', booting(15, 25));
    await world.act(world.cluster.patch('Settings', { name: 'default' }, { spec: { spreadPremium: 100 } }));
    world.deploy('web', 2, { requests: { cpu: '100m' } });
    await world.untilRunning('web', 2);
    expect(world.instances()).toHaveLength(2);
    expect(new Set(world.all('Pod').map(({ spec }) => spec.nodeName)).size).toBe(2);
  });
});

describe('nodes for a spread', () => {
  test('wait for each other, and say so', async () => {
    const world = await steered('Nominate', booting(30, 40, 50));
    deploySpread(world);
    await world.clock.run(48 * SECOND);
    expect(openNodes(world)).toEqual([]);
    const reasons = world.all('NodeClaim').flatMap((claim) => conditionOf(claim, 'Ready')?.reason ?? []);
    expect(reasons).toEqual(['AwaitingGroup', 'AwaitingGroup']);
    await untilAllRun(world, 10 * SECOND);
    expect(world.instances()).toHaveLength(3);
  });

  test('open without one that never joins, which is then replaced', async () => {
    const world = await steered('Bind', booting(30, 35, Number.POSITIVE_INFINITY));
    deploySpread(world);
    await world.until('two nodes open', () => openNodes(world).length === 2, 70 * SECOND);
    await untilAllRun(world, 20 * MINUTE);
  });

  test.each(SETTINGS)('%s: open although their pods are gone', async (setting) => {
    const world = await steered(setting, booting(30, 40, 50));
    deploySpread(world);
    await world.clock.run(45 * SECOND);
    for (const name of ['small', 'large']) world.workloads.scale({ name }, 0);
    const isShut = ({ spec, metadata }) => spec.unschedulable && !metadata.labels[LABEL.excludeFromLoadBalancers];
    await world.clock.run(40 * SECOND);
    expect(world.all('Node').filter(isShut)).toEqual([]);
    expect(world.recording.complaints()).toEqual([]);
  });
});

describe('Bind', () => {
  test('binds the spread pods and nominates the others', async () => {
    const { options, count } = recorded();
    const world = await steered('Bind', { ...booting(30, 40, 50), ...options });
    deploySpread(world);
    await untilAllRun(world);
    expect([count('bind'), count('patchStatus Pod'), skew(world)]).toEqual([6, 3, 0]);
  });

  test('opens the nodes together under a CRD that drops status.opening', async () => {
    let dropped = 0;
    const intercept: SimulationOptions['intercept'] = (context) => {
      const get =
        (target, key) =>
        (...args) => {
          if (key !== 'patchStatus' || !args[2].status.opening) return target[key](...args);
          dropped++;
          return target.patchStatus(args[0], args[1], {
            ...args[2],
            status: { ...args[2].status, opening: undefined },
          });
        };
      return { ...context, cluster: new Proxy(context.cluster, { get }) };
    };
    const world = await steered('Bind', { ...booting(30, 40, 50), intercept });
    deploySpread(world);
    await untilAllRun(world);
    const openedAt = world.all('NodeClaim').map(({ status }) => Date.parse(status.openedAt!));
    expect([dropped, openedAt.length, skew(world)]).toEqual([6, 3, 0]);
    expect(Math.max(...openedAt) - Math.min(...openedAt)).toBeLessThan(5 * SECOND);
  });

  test('keeps the skew when a binding fails that later ones counted on', async () => {
    let bindings = 0;
    const skews: number[] = [];
    const world: Scenario = await steered(
      'Bind',
      aroundRegister(async (call, proceed) => {
        if (call !== 'bind') return proceed();
        if (++bindings === 2) throw new ClusterError('Unavailable', 'The API server is restarting');
        await proceed();
        return skews.push(skew(world));
      }),
    );
    deploySpread(world);
    await untilAllRun(world);
    expect(bindings).toBeGreaterThan(1);
    expect(Math.max(...skews)).toBe(1);
  });
});

describe('a node is never left shut', () => {
  const failing = (wanted: string) =>
    aroundRegister((call, proceed) => {
      if (call === wanted) throw new ClusterError('Forbidden', 'Not allowed');
      return proceed();
    });

  test.each(['get Settings', 'get Pod', 'patchStatus Pod', 'list Pod', 'bind', 'get Lease', 'get ConfigMap'])(
    'when every %s is refused',
    async (call) => {
      const world = await steered('Bind', failing(call));
      deploySpread(world);
      await world.until('three nodes open', () => openNodes(world).length === 3, 40 * SECOND);
    },
  );

  test.each(['bind', 'patchStatus Pod', 'get Pod'])('when every %s kills the function', async (fatal) => {
    const world = await steered(
      'Bind',
      aroundRegister((call, proceed, crash) => (call === fatal ? crash() : proceed())),
    );
    deploySpread(world);
    await world.until('three nodes open', () => openNodes(world).length === 3, 6 * MINUTE);
  });

  test('nor a skew broken, whichever write the function dies after', async () => {
    for (let fatal = 1, hasCrashed = true; hasCrashed; fatal++) {
      let writes = 0;
      hasCrashed = false;
      const world: Scenario = await steered('Bind', {
        ...booting(1, 1, 1),
        ...aroundRegister(async (call, proceed, crash) => {
          const reply = await proceed();
          const isSteering = world.all('NodeClaim').filter((claim) => conditionOf(claim, 'Ready')).length === 3;
          if (!isSteering || !/^(patch|bind)/.test(call) || ++writes !== fatal) return reply;
          hasCrashed = true;
          return crash();
        }),
      });
      deploySpread(world);
      const isOver = () =>
        world.all('Pod').every(isBound) && world.all('NodeClaim').every(({ status }) => status.openedAt);
      await untilLaunched(world);
      await world.until(`all is open after a crash at write ${fatal}`, () => skew(world) > 1 || isOver(), 5 * MINUTE);
      expect(skew(world)).toBeLessThanOrEqual(1);
      expect(world.all('Node').filter(({ spec }) => spec.unschedulable)).toEqual([]);
      await world.stop();
    }
  });
});
