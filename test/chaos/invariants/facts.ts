import type { Node } from '../../../lib/model/objects/node.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import type { Ec2Instance } from '../../../sandbox/aws/ec2/instances.ts';
import type { RunContext } from '../run-context.ts';
import type { App, Limits, ProvisionerConfig } from '../scenario/generate.ts';

/*
 * The invariants read the account's own books and the stored objects. They import no code of the product's, not even a
 * label's name, so that a mistake there cannot hide itself here.
 */

export const PROVISIONER = 'dovetail.sh/provisioner';
export const CLAIM = 'dovetail.sh/claim';
export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';

/** Those that are pending or running. */
export function ownInstances({ simulation, foreign }: RunContext): Ec2Instance[] {
  return simulation.account.instances.live().filter(({ id }) => !foreign.has(id));
}

export function ownNodes({ simulation, foreign }: RunContext): Node[] {
  return simulation.cluster.store.all('Node').filter(({ metadata }) => !foreign.has(metadata.name));
}

export function instanceIdOf({ spec }: Node): string {
  return spec.providerID?.split('/').at(-1) ?? '';
}

export function nodeOf(run: RunContext, instanceId: string | undefined): Node | undefined {
  return ownNodes(run).find((node) => instanceIdOf(node) === instanceId);
}

export function isRunning({ simulation }: RunContext, instanceId: string): boolean {
  return ['pending', 'running'].includes(simulation.account.instances.get(instanceId).state);
}

export function isReady({ status }: Node | Pod): boolean {
  return status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True') ?? false;
}

/** Whether anything but its user's own taints keeps pods off a node. */
export function isCordoned({ spec }: Node): boolean {
  return Boolean(spec.unschedulable || spec.taints?.some(({ key }) => key !== 'pool'));
}

export function appOf({ scenario }: RunContext, { metadata }: Pod): App | undefined {
  return scenario.apps.find(({ name }) => name === metadata.labels?.app);
}

export function provisionerConfigOf({ scenario }: RunContext, name: string | undefined): ProvisionerConfig | undefined {
  return scenario.provisioners.find((provisioner) => provisioner.name === name);
}

/** The pods of apps that are bound to a node and not on their way out. */
export function appPodsOn(run: RunContext, node: Node): Pod[] {
  return run.simulation.cluster.store
    .all('Pod')
    .filter((pod) => pod.spec.nodeName === node.metadata.name && !pod.metadata.deletionTimestamp && appOf(run, pod));
}

type Size = Pick<Ec2Instance, 'type' | 'pricePerHour' | 'tags'>;

/** Says which ceiling these instances break together, if any. */
function excess(instances: readonly Size[], limits: Limits): string | undefined {
  const total = (amountOf: (instance: Size) => number): number => instances.reduce((sum, i) => sum + amountOf(i), 0);
  const used: Required<Limits> = {
    nodes: instances.length,
    cpu: total(({ type }) => type.cpu),
    memoryGiB: total(({ type }) => type.memoryMiB / 1024),
    costPerHour: total(({ pricePerHour }) => pricePerHour),
  };
  const over = (Object.keys(limits) as (keyof Limits)[]).find((name) => used[name] > (limits[name] ?? 0) + 1e-9);
  return over && `${over} is ${used[over]}, over the limit of ${limits[over]}`;
}

/** Which of the limits that bind `pool` these instances break. */
export function brokenLimit(
  { scenario }: RunContext,
  provisioner: ProvisionerConfig,
  instances: readonly Size[],
): string | undefined {
  const launched = instances.filter(({ tags }) => tags[PROVISIONER]);
  const ofProvisioner = excess(
    launched.filter(({ tags }) => tags[PROVISIONER] === provisioner.name),
    provisioner.limits,
  );
  const ofCluster = excess(launched, scenario.clusterLimits);
  return (
    (ofProvisioner && `provisioner ${provisioner.name}: ${ofProvisioner}`) ?? (ofCluster && `the cluster: ${ofCluster}`)
  );
}
