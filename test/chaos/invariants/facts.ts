import type { Node } from '../../../lib/model/objects/node.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import type { Instance } from '../../../sandbox/aws/ec2/instances.ts';
import type { Trial } from '../run-context.ts';
import type { App, Ceilings, Pool } from '../scenario/generate.ts';

/*
 * The invariants read the account's own books and the stored objects. They import no code of the product's, not even a
 * label's name, so that a mistake there cannot hide itself here.
 */

export const PROVISIONER = 'dovetail.sh/provisioner';
export const CLAIM = 'dovetail.sh/claim';
export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';

/** Those that are pending or running. */
export function ownInstances({ simulation, foreign }: Trial): Instance[] {
  return simulation.account.instances.live().filter(({ id }) => !foreign.has(id));
}

export function ownNodes({ simulation, foreign }: Trial): Node[] {
  return simulation.cluster.store.all('Node').filter(({ metadata }) => !foreign.has(metadata.name));
}

export function instanceIdOf({ spec }: Node): string {
  return spec.providerID?.split('/').at(-1) ?? '';
}

export function nodeOf(trial: Trial, instanceId: string | undefined): Node | undefined {
  return ownNodes(trial).find((node) => instanceIdOf(node) === instanceId);
}

export function isRunning({ simulation }: Trial, instanceId: string): boolean {
  return ['pending', 'running'].includes(simulation.account.instances.get(instanceId).state);
}

export function isReady({ status }: Node | Pod): boolean {
  return status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True') ?? false;
}

/** Whether anything but its user's own taints keeps pods off a node. */
export function isShut({ spec }: Node): boolean {
  return Boolean(spec.unschedulable || spec.taints?.some(({ key }) => key !== 'pool'));
}

export function appOf({ world }: Trial, { metadata }: Pod): App | undefined {
  return world.apps.find(({ name }) => name === metadata.labels?.app);
}

export function poolOf({ world }: Trial, name: string | undefined): Pool | undefined {
  return world.pools.find((pool) => pool.name === name);
}

/** The pods of apps that are bound to a node and not on their way out. */
export function appPodsOn(trial: Trial, node: Node): Pod[] {
  return trial.simulation.cluster.store
    .all('Pod')
    .filter((pod) => pod.spec.nodeName === node.metadata.name && !pod.metadata.deletionTimestamp && appOf(trial, pod));
}

type Size = Pick<Instance, 'type' | 'pricePerHour' | 'tags'>;

/** Says which ceiling these instances break together, if any. */
function excess(instances: readonly Size[], ceilings: Ceilings): string | undefined {
  const total = (amountOf: (instance: Size) => number): number => instances.reduce((sum, i) => sum + amountOf(i), 0);
  const used: Required<Ceilings> = {
    nodes: instances.length,
    cpu: total(({ type }) => type.cpu),
    memoryGiB: total(({ type }) => type.memoryMiB / 1024),
    costPerHour: total(({ pricePerHour }) => pricePerHour),
  };
  const over = (Object.keys(ceilings) as (keyof Ceilings)[]).find((name) => used[name] > (ceilings[name] ?? 0) + 1e-9);
  return over && `${over} is ${used[over]}, over the limit of ${ceilings[over]}`;
}

/** Which of the limits that bind `pool` these instances break. */
export function brokenLimit({ world }: Trial, pool: Pool, instances: readonly Size[]): string | undefined {
  const launched = instances.filter(({ tags }) => tags[PROVISIONER]);
  const ofPool = excess(
    launched.filter(({ tags }) => tags[PROVISIONER] === pool.name),
    pool.limits,
  );
  const ofCluster = excess(launched, world.clusterLimits);
  return (ofPool && `provisioner ${pool.name}: ${ofPool}`) ?? (ofCluster && `the cluster: ${ofCluster}`);
}
