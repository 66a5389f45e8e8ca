import type { Ref } from '../../../lib/controllers/ports/cluster.ts';
import type { NodeClaim } from '../../../lib/model/api/node-claim.ts';
import type { Node } from '../../../lib/model/objects/node.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import type { Ec2Instance } from '../../../sandbox/aws/ec2/instances.ts';
import type { RunContext } from '../run-context.ts';
import { type App, type Limits, type ProvisionerConfig, SLEEP_WINDOW } from '../scenario/generate.ts';

/*
 * The invariants read the account's own books and the stored objects. They import no code of the product's, not even a
 * label's name, so that a mistake there cannot hide itself here.
 */

export const PROVISIONER = 'dovetail.sh/provisioner';
export const CLAIM = 'dovetail.sh/claim';
export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';

export const MINUTE = 60_000;
export const LONGEST_INVOCATION_MS = 5 * MINUTE;
/** Deletion times are kept to the second. */
export const ROUNDING_MS = 1000;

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

export function claimOf({ simulation }: RunContext, instanceId: string): NodeClaim | undefined {
  return simulation.cluster.store.all('NodeClaim').find(({ status }) => status.instance?.id === instanceId);
}

/** Whether a node was adopted after its provisioner had gone. It stays until its user deletes it. */
export function lacksProvisioner({ simulation, unclaimed }: RunContext, { spec, status }: NodeClaim): boolean {
  return (
    unclaimed.has(status.instance?.id) && !simulation.cluster.store.find('Provisioner', { name: spec.provisioner })
  );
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

export function isServing(pod: Pod): boolean {
  return isReady(pod) && !pod.metadata.deletionTimestamp;
}

/** The pod that an eviction or deletion would stop. The API server refuses one that names an earlier pod of that name. */
export function podTargetedBy({ simulation }: RunContext, ref: Ref & { uid?: string }): Pod | undefined {
  const pod = simulation.cluster.store.find('Pod', ref);
  return !ref.uid || pod?.metadata.uid === ref.uid ? pod : undefined;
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

/** The `replicas` that its user asks for now. */
export function wantedReplicasOf({ simulation }: RunContext, app: App): number {
  return (
    simulation.cluster.store.find(app.controller === 'StatefulSet' ? app.controller : 'Deployment', app)?.spec
      .replicas ?? 0
  );
}

/** A function that saw the provisioner asleep may act on that for as long as it can run. */
export function mayBeAsleep(run: RunContext, name: string): boolean {
  const sinceMs = run.elapsedMs() - SLEEP_WINDOW.fromMinute * MINUTE;
  return (
    Boolean(provisionerConfigOf(run, name)?.sleeps) &&
    sinceMs >= 0 &&
    sinceMs <= SLEEP_WINDOW.minutes * MINUTE + LONGEST_INVOCATION_MS
  );
}

/** Whether a pod must be deleted now to have its own grace period within `terminationGracePeriod`. */
export function isOverdue(
  run: RunContext,
  provisioner: string | undefined,
  claimDeletedAt: number | undefined,
  { spec }: Pod,
): boolean {
  const graceMs = (provisionerConfigOf(run, provisioner)?.graceMinutes ?? Infinity) * MINUTE;
  const podGraceMs = (spec.terminationGracePeriodSeconds ?? 30) * 1000;
  return run.simulation.clock.now() >= (claimDeletedAt ?? Infinity) + graceMs - podGraceMs - ROUNDING_MS;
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
