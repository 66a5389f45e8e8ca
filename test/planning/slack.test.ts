import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../lib/model/api/settings.ts';
import { builtinCatalog } from '../../lib/model/catalog/builtin/index.ts';
import { snapshotOf } from '../../lib/model/snapshot.ts';
import { sumBy } from '../../lib/model/values/collections.ts';
import { HOUR } from '../../lib/model/values/duration.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { planDisruption } from '../../lib/planning/disruption/plan-disruption.ts';
import { planningInput } from '../../lib/planning/input.ts';
import { plan } from '../../lib/planning/provisioning/plan.ts';
import { nodeTemplate, onlyTypes, pod, provisioner } from '../support/builders.ts';
import { afterPlan } from './disruption/play.ts';

const catalog = builtinCatalog();
const NOW = Date.parse('2027-01-04T09:00:00Z');

function spreadReplicas(app, count, requests, topologyKey: string = LABEL.zone) {
  const topologySpreadConstraints = [
    {
      maxSkew: 1,
      topologyKey,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app } },
    },
  ];
  const ownerReferences = [{ kind: 'ReplicaSet', name: app, controller: true }];
  return Array.from({ length: count }, (_, i) =>
    pod({ name: `${app}-${i}`, requests, metadata: { labels: { app }, ownerReferences }, topologySpreadConstraints }),
  );
}

const pendingCluster = (pods, spec = {}) =>
  snapshotOf({ now: NOW, provisioners: [provisioner(spec)], nodeTemplates: [nodeTemplate()], pods });

describe('a plan keeps slack', () => {
  test.each([
    ['beside the pods of several spreads', 'Nominate', ['web', 'api'], 12, 100, 6],
    ['not when they are bound', 'Bind', ['web', 'api'], 12, 100, 0],
    ['not for a few pods', 'Nominate', ['web', 'api'], 6, 100, 0],
    ['not for a single spread', 'Nominate', ['web'], 24, 100, 0],
    ['not if that takes many more nodes', 'Nominate', ['web', 'api'], 12, 1900, 0],
    ['only as much as 8% more buys', 'Nominate', ['web', 'api'], 12, 3900, 2],
  ] as const)('%s', (_, steering, apps, replicas, cpuMillis, slackPercent) => {
    const pods = apps.flatMap((app) => spreadReplicas(app, replicas, { cpu: `${cpuMillis}m` }));
    const snapshot = pendingCluster(pods, { requirements: [onlyTypes('m5.xlarge')] });
    const { nodes } = plan(snapshot, catalog, { ...DEFAULT_SETTINGS, steering });
    const withoutSlack = plan(snapshot, catalog, { ...DEFAULT_SETTINGS, steering: 'Off' });
    expect(sumBy(nodes, ({ requests }) => requests.cpu ?? 0)).toBe(pods.length * cpuMillis);
    expect(sumBy(nodes, ({ slack }) => slack?.cpu ?? 0)).toBe((pods.length * cpuMillis * slackPercent) / 100);
    expect(nodes.length).toBeLessThanOrEqual(Math.floor(1.08 * withoutSlack.nodes.length));
  });

  test('on no empty node that is too small for each of the spread pods', () => {
    const pods = [
      ...spreadReplicas('web', 12, { cpu: '7', memory: '8Gi' }),
      ...spreadReplicas('api', 12, { cpu: '6', memory: '12Gi' }),
    ];
    const snapshot = pendingCluster(pods, { requirements: [onlyTypes('c6a.xlarge', 'c6a.2xlarge', 'c6a.12xlarge')] });
    const { nodes, unschedulable } = plan(snapshot, catalog, DEFAULT_SETTINGS);
    expect(unschedulable).toEqual([]);
    expect(nodes.map(({ instanceType }) => instanceType)).not.toContain('c6a.xlarge');
  });
});

test.each([
  ['over hosts', LABEL.hostname],
  ['over zones, with one replica in each', LABEL.zone],
])('a plan keeps no slack for spreads %s, whose pods are never refused', (_, topologyKey) => {
  const apps = Array.from({ length: 10 }, (_, i) => `app${i}`);
  const pods = apps.flatMap((app) => spreadReplicas(app, 3, { cpu: '100m' }, topologyKey));
  const { nodes } = plan(pendingCluster(pods), catalog, DEFAULT_SETTINGS);
  expect(nodes.flatMap(({ pods }) => pods)).toHaveLength(30);
  expect(nodes.filter(({ slack }) => slack)).toEqual([]);
});

describe('consolidation', () => {
  const pods = [
    ...spreadReplicas('web', 120, { cpu: '500m', memory: '1Gi' }),
    ...spreadReplicas('api', 120, { cpu: '750m', memory: '2Gi' }),
  ];
  const pending = pendingCluster(pods, { disruption: { minSaving: { percent: 0, perPod: '0' } } });
  const running = { ...afterPlan(pending, catalog, plan(pending, catalog, DEFAULT_SETTINGS)), now: NOW + HOUR };
  const movesWith = (steering) =>
    planDisruption(planningInput(running, catalog, { ...DEFAULT_SETTINGS, steering })).moves;

  test('leaves the slack that a plan bought', () => {
    expect(movesWith('Nominate')).toEqual([]);
  });

  test('keeps none for pods that came a few at a time, since no plan bought any', () => {
    const claims = running.claims.map((claim, i) => ({
      ...claim,
      metadata: { ...claim.metadata, labels: { [LABEL.batch]: `batch-${i}` } },
    }));
    expect(planDisruption(planningInput({ ...running, claims }, catalog, DEFAULT_SETTINGS)).moves).not.toEqual([]);
  });

  test('takes it back once steering no longer needs it', () => {
    expect(movesWith('Off')).not.toEqual([]);
  });
});
