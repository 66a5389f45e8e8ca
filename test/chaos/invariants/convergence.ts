import type { InstanceType } from '../../../lib/model/catalog/catalog.ts';
import type { Node } from '../../../lib/model/objects/node.ts';
import type { Instance } from '../../../sandbox/aws/ec2/instances.ts';
import type { Trial, Violation } from '../run-context.ts';
import { type App, DAEMON_CPU, type Pool } from '../scenario/generate.ts';
import {
  appOf,
  appPodsOn,
  brokenLimit,
  instanceIdOf,
  isReady,
  isRunning,
  isShut,
  nodeOf,
  ownInstances,
  ownNodes,
  PROVISIONER,
} from './facts.ts';

/* What must come true once faults have stopped. Each check says what is not true yet. */

/** The cluster as its users left it: their pods run, and all else is gone but drains that they block themselves. */
export function unsettled(trial: Trial): Violation | undefined {
  const { cluster, runner } = trial.simulation;
  const held = cluster.store.all('NodeClaim').filter(({ metadata, status }) => {
    const node = nodeOf(trial, status.instance?.id);
    return metadata.deletionTimestamp && node && isHeldByUser(trial, node);
  });
  const excused = new Set(
    held.flatMap(({ metadata, spec, status }) => [metadata.name, spec.provisioner, status.instance?.id]),
  );
  // A pod that no limit has room for is looked at by every sweep, and a blocked drain every few seconds.
  const isBusy = held.length === 0 && !runner.isQuiet();
  return (
    as('nothing left over', leftOver(trial, excused)) ??
    as('no node left cordoned', leftShut(trial, excused)) ??
    as('every placeable pod runs', leftWaiting(trial)) ??
    as('the queues go quiet', isBusy && 'a function is running, or a message awaits one')
  );
}

/** The cluster once its workloads and provisioners are deleted. */
export function remains(trial: Trial): Violation | undefined {
  const { cluster, runner } = trial.simulation;
  const [object] = [...cluster.store.all('Provisioner'), ...cluster.store.all('NodeClaim'), ...ownNodes(trial)];
  return (
    as('nothing left over', object ? `${object.metadata.name} remains` : leftOver(trial, new Set())) ??
    as('the queues go quiet', !runner.isQuiet() && 'a function is running, or a message awaits one')
  );
}

function as(invariant: Violation['invariant'], detail: string | false | undefined): Violation | undefined {
  return detail ? { invariant, detail } : undefined;
}

function isHeldByUser(trial: Trial, node: Node): boolean {
  const budgets = trial.simulation.cluster.store.all('PodDisruptionBudget');
  const isSpent = (app: App): boolean =>
    budgets.some(({ metadata, status }) => metadata.name === app.name && !status?.disruptionsAllowed);
  const apps = appPodsOn(trial, node).flatMap((pod) => appOf(trial, pod) ?? []);
  return isRunning(trial, instanceIdOf(node)) && apps.some((app) => app.isProtected || isSpent(app));
}

/** Instances, claims and Ready Nodes must match one to one, and no finalizer may hold anything. */
function leftOver(trial: Trial, excused: ReadonlySet<string | undefined>): string | undefined {
  const { account, cluster } = trial.simulation;
  const claims = cluster.store.all('NodeClaim');
  for (const { id, state } of account.instances.all()) {
    if (state === 'terminated' || trial.foreign.has(id) || excused.has(id)) continue;
    const node = nodeOf(trial, id);
    const owners = claims.filter(({ status }) => status.instance?.id === id);
    if (owners.length !== 1) return `instance ${id} is ${state}, and has ${owners.length} claims`;
    if (!node || !isReady(node)) return `instance ${id} is ${state}, and has no Ready Node`;
    if (node.metadata.deletionTimestamp) return `Node ${node.metadata.name} is still being deleted`;
  }
  for (const { metadata } of [...claims, ...cluster.store.all('Provisioner')]) {
    if (metadata.deletionTimestamp && !excused.has(metadata.name)) return `${metadata.name} is still being deleted`;
  }
  const idle = claims.find(({ status }) => !status.instance || !isRunning(trial, status.instance.id));
  if (idle) return `claim ${idle.metadata.name} has no running instance`;
  const dead = ownNodes(trial).find((node) => !isRunning(trial, instanceIdOf(node)));
  return dead && `Node ${dead.metadata.name} has no running instance`;
}

function leftShut(trial: Trial, excused: ReadonlySet<string | undefined>): string | undefined {
  const { store } = trial.simulation.cluster;
  const shut = ownNodes(trial).find((node) => isShut(node) && !excused.has(instanceIdOf(node)));
  if (shut) return `Node ${shut.metadata.name} is shut: ${JSON.stringify(shut.spec)}`;
  const moving = store.all('NodeClaim').find(({ metadata, status }) => status.move && !excused.has(metadata.name));
  if (moving) return `claim ${moving.metadata.name} is still in a move, at the stage ${moving.status.move?.stage}`;
  const stray = store.all('Pod').find((pod) => appOf(trial, pod) && !pod.metadata.labels?.['pod-template-hash']);
  const isHeld = excused.has(
    store
      .find('Node', { name: stray?.spec.nodeName ?? '' })
      ?.spec.providerID?.split('/')
      .at(-1),
  );
  return stray && !isHeld ? `pod ${stray.metadata.name} was taken from its ReplicaSet, and never put back` : undefined;
}

function leftWaiting(trial: Trial): string | undefined {
  for (const pod of trial.simulation.cluster.store.all('Pod')) {
    const app = appOf(trial, pod);
    if (!app || isReady(pod)) continue;
    if (pod.spec.nodeName) return `pod ${pod.metadata.name} is not Ready on ${pod.spec.nodeName}`;
    const offer = trial.world.pools.map((pool) => offerFor(trial, app, pool)).find(Boolean);
    if (offer) return `pod ${pod.metadata.name} is pending, though ${offer} would hold it within the limits`;
  }
  return undefined;
}

/** One more node that a pod could have. */
function offerFor(trial: Trial, app: App, pool: Pool): string | undefined {
  const { account, cluster } = trial.simulation;
  const stored = cluster.store.find('Provisioner', pool);
  if (!stored || stored.metadata.deletionTimestamp || app.pool !== (pool.isDedicated ? pool.name : undefined)) {
    return undefined;
  }
  const pricesOf = (type: InstanceType): number[] =>
    pool.capacityTypes.flatMap((kind) => (kind === 'spot' ? Object.values(type.spotPrices ?? {}) : type.onDemandPrice));
  const charged = ownInstances(trial).map((instance) => asCharged(trial, instance));
  const tags = { [PROVISIONER]: pool.name };
  const type = account.market.catalog.instanceTypes.find(
    (each) =>
      holds(each, app) &&
      pricesOf(each).some(
        (pricePerHour) => !brokenLimit(trial, pool, [...charged, { type: each, pricePerHour, tags }]),
      ),
  );
  return type && `a ${type.name} of ${pool.name}`;
}

/** A spot instance that was bought while spot prices could not be read counts at its on-demand price. */
function asCharged({ simulation }: Trial, instance: Instance): Instance {
  const { onDemandPrice } = instance.type;
  const claim = simulation.cluster.store.all('NodeClaim').find(({ status }) => status.instance?.id === instance.id);
  return claim?.status.instance?.pricePerHour === onDemandPrice
    ? { ...instance, pricePerHour: onDemandPrice }
    : instance;
}

/** A kubelet keeps back less than this on each of the catalog's types. */
function holds({ cpu, memoryMiB }: InstanceType, app: App): boolean {
  return app.cpu + DAEMON_CPU <= cpu - 0.2 && app.memoryGiB <= (memoryMiB / 1024) * 0.7;
}
