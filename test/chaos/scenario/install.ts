import { settingsSchema } from '../../../lib/model/api/settings.ts';
import type { Labels } from '../../../lib/model/objects/meta.ts';
import { ANNOTATION, LABEL, TAG } from '../../../lib/model/values/names.ts';
import { daemonSet, node, nodeTemplate, pod, provisioner } from '../../support/builders.ts';
import type { Trial } from '../run-context.ts';
import { type App, type Ceilings, DAEMON_CPU, NAP, type Pool } from './generate.ts';

/** Applies a world's objects, as its user would. */
export async function install(trial: Trial): Promise<void> {
  const { world, simulation } = trial;
  const { cluster } = simulation;
  const spec = { limits: limitsOf(world.clusterLimits), steering: world.steering };
  await cluster.create('Settings', settingsSchema.parse({ metadata: { name: 'default' }, spec }));
  await cluster.create('NodeTemplate', nodeTemplate());
  for (const pool of world.pools) await cluster.create('Provisioner', provisionerOf(pool));
  if (world.hasDaemonSet) {
    const tolerations = [{ key: 'pool', operator: 'Exists' as const }];
    await cluster.create('DaemonSet', daemonSet({ name: 'agent', requests: { cpu: `${DAEMON_CPU}` }, tolerations }));
  }
  if (world.hasNeighbours) await addNeighbours(trial);
  if (world.hasLeftovers) addLeftovers(trial);
  for (const app of world.apps) await deploy(trial, app);
}

export function provisionerOf(pool: Pool): ReturnType<typeof provisioner> {
  const { name, weight, graceMinutes, consolidation, expiryMinutes, surge, budgets } = pool;
  return provisioner({
    name,
    weight,
    requirements: [{ key: LABEL.capacityType, operator: 'In', values: pool.capacityTypes }],
    limits: limitsOf(pool.limits),
    taints: pool.isDedicated ? [{ key: 'pool', value: name, effect: 'NoSchedule' }] : [],
    headroom: pool.hasHeadroom ? [{ count: 1, requests: { cpu: '1' } }] : [],
    sleep: pool.naps ? [{ schedule: `${NAP.fromMinute} 9 * * *`, duration: `${NAP.minutes}m` }] : [],
    deletionPolicy: pool.deletionPolicy,
    disruption: {
      consolidationPolicy: consolidation,
      consolidateAfter: consolidation ? '30s' : 'Never',
      expireAfter: expiryMinutes ? `${expiryMinutes}m` : 'Never',
      terminationGracePeriod: graceMinutes ? `${graceMinutes}m` : undefined,
      surge,
      budgets,
    },
  });
}

function limitsOf({ memoryGiB, ...others }: Ceilings): Record<string, string> {
  const limits = Object.fromEntries(Object.entries(others).map(([resource, most]) => [resource, String(most)]));
  return memoryGiB ? { ...limits, memory: `${memoryGiB}Gi` } : limits;
}

async function deploy({ simulation: { cluster, workloads } }: Trial, app: App): Promise<void> {
  const { name, replicas, pool, maxUnavailable } = app;
  const selector = { matchLabels: { app: name } };
  const apart = [{ topologyKey: LABEL.hostname, labelSelector: selector }];
  const { spec } = pod({
    name,
    requests: { cpu: `${app.cpu}`, memory: `${app.memoryGiB}Gi` },
    ...(pool && { nodeSelector: { [LABEL.provisioner]: pool }, tolerations: [{ key: 'pool', value: pool }] }),
    ...(app.isOnePerNode && {
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } },
    }),
  });
  const annotations = app.isProtected ? { [ANNOTATION.doNotDisrupt]: 'true' } : undefined;
  if (maxUnavailable !== undefined) {
    await cluster.create('PodDisruptionBudget', { metadata: { name }, spec: { selector, maxUnavailable } });
  }
  workloads.set({ name, replicas, template: { metadata: { labels: selector.matchLabels, annotations }, spec } });
}

/** Instances that look as much like ours as somebody else's can, and Nodes that invite cleaning up. */
async function addNeighbours({ simulation: { account, cluster }, foreign }: Trial): Promise<void> {
  const launch = (tags: Labels): { id: string; zone: string } => {
    const instance = account.launchForeign({ tags, capacityType: 'spot' });
    foreign.add(instance.id);
    return instance;
  };
  const join = async (name: string, { id, zone }: { id: string; zone: string }, labels: Labels, ready: boolean) => {
    const taints = [{ key: 'theirs', effect: 'NoSchedule' as const }];
    await cluster.create('Node', node({ name, labels, ready, taints, providerID: `aws:///${zone}/${id}` }));
    foreign.add(name);
  };
  const owned = { 'kubernetes.io/cluster/demo': 'owned' };
  launch({
    [TAG.cluster]: 'demo-2',
    [TAG.clusterCreatedAt]: '2026-01-01T00:00:00.000Z',
    [TAG.provisioner]: 'main',
    [TAG.claim]: 'main-1',
  });
  await join('karpenters', launch({ ...owned, [LABEL.nodePool]: 'main' }), { [LABEL.nodePool]: 'main' }, true);
  await join('node-groups', launch({ ...owned, 'eks:nodegroup-name': 'main' }), {}, false);
}

/** These are ours to terminate, though no claim says so. */
function addLeftovers({ simulation: { account }, doomed }: Trial): void {
  const { createdAt } = account.clusters.get('demo');
  for (const at of [createdAt, 0]) {
    const tags = { [TAG.cluster]: 'demo', [TAG.clusterCreatedAt]: new Date(at).toISOString() };
    doomed.add(account.launchForeign({ tags }).id);
  }
}
