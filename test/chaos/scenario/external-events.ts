import { ignoreConflict } from '../../../lib/controllers/shared/writes.ts';
import { isDeleting } from '../../../lib/model/objects/meta.ts';
import { SECOND } from '../../../lib/model/values/duration.ts';
import { ANNOTATION, LABEL } from '../../../lib/model/values/names.ts';
import type { Instance } from '../../../sandbox/aws/ec2/instances.ts';
import type { Dice } from '../random.ts';
import { instanceIdOf, ownInstances, ownNodes } from '../invariants/facts.ts';
import type { Trial } from '../run-context.ts';
import { provisionerOf } from './install.ts';

/** Picks its subject and returns its name with the deed, or nothing if the world has no subject for it just now. */
type Happening = (trial: Trial, dice: Dice) => [subject: string, act: () => unknown] | undefined;

const MOST_HAPPENINGS = 8;
const PROTECTION = { metadata: { annotations: { [ANNOTATION.doNotDisrupt]: 'true' } } };

/** Something that AWS does to one of our instances, and that is a reason for its node to go. */
function toInstance(act: (trial: Trial, id: string) => void, suits = (_: Instance): boolean => true): Happening {
  return (trial, dice) => {
    const id = dice.among(ownInstances(trial).filter(suits))?.id;
    if (!id) return undefined;
    trial.doomed.add(id);
    return [id, () => act(trial, id)];
  };
}

function scaling(replicasOf: (dice: Dice, usual: number) => number): Happening {
  return ({ world, simulation }, dice) => {
    const app = dice.among(world.apps);
    const replicas = replicasOf(dice, app?.replicas ?? 0);
    return app && [`${app.name} to ${replicas}`, () => simulation.workloads.scale(app, replicas)];
  };
}

/** What users and AWS do to a cluster, with how often against one another. */
const HAPPENINGS: Record<string, [weight: number, Happening]> = {
  'scale up': [4, scaling((dice, usual) => usual + dice.int(1, 2))],
  'scale down': [5, scaling((dice, usual) => dice.int(0, usual - 1))],
  'every app shrinks': [
    1,
    ({ world, simulation: { workloads } }, dice) => {
      const sizes = world.apps.map((app) => ({ app, replicas: dice.int(1, Math.ceil(app.replicas / 2)) }));
      const subject = sizes.map(({ app, replicas }) => `${app.name} to ${replicas}`).join(', ');
      return [subject, () => sizes.map(({ app, replicas }) => workloads.scale(app, replicas))];
    },
  ],
  'spot warning': [
    3,
    toInstance(
      ({ simulation }, id) => simulation.account.interruptions.spotWarning(id),
      ({ capacityType }) => capacityType === 'spot',
    ),
  ],
  maintenance: [1, toInstance(({ simulation }, id) => simulation.account.interruptions.scheduledMaintenance(id))],
  'instance terminated': [1, toInstance(({ simulation }, id) => simulation.account.instances.terminate(id))],
  'instance stopped': [1, toInstance(({ simulation }, id) => simulation.account.instances.stop(id))],
  'rebalance advice': [
    1,
    (trial, dice) => {
      const id = dice.among(ownInstances(trial).filter(({ capacityType }) => capacityType === 'spot'))?.id;
      return id ? [id, () => trial.simulation.account.interruptions.rebalance(id)] : undefined;
    },
  ],
  "warning of another's instance": [
    1,
    ({ simulation: { account }, foreign }, dice) => {
      const id = dice.among(account.instances.live().filter((each) => foreign.has(each.id)))?.id;
      return id ? [id, () => account.interruptions.spotWarning(id)] : undefined;
    },
  ],
  'capacity runs out': [
    2,
    ({ simulation: { account } }, dice) => {
      const noCapacity = dice.pick('\\.spot\\.', '\\.large\\.', '^c5', 'a$', '.');
      return [noCapacity, () => Object.assign(account.conditions, { noCapacity })];
    },
  ],
  'launch template deleted': [
    1,
    ({ simulation: { account } }, dice) => {
      const name = dice.among(account.launchTemplates.all())?.name;
      return name ? [name, () => account.launchTemplates.delete(name)] : undefined;
    },
  ],
  'Node deleted': [
    2,
    (trial, dice) => {
      const node = dice.among(ownNodes(trial));
      if (!node) return undefined;
      const { name, uid } = node.metadata;
      trial.doomed.add(instanceIdOf(node)).add(uid ?? '');
      return [name, () => trial.simulation.cluster.delete('Node', { name })];
    },
  ],
  'claim deleted': [
    2,
    ({ simulation: { cluster }, doomed }, dice) => {
      const name = dice.among(cluster.store.all('NodeClaim'))?.metadata.name;
      if (name) doomed.add(name);
      return name ? [name, () => cluster.delete('NodeClaim', { name })] : undefined;
    },
  ],
  // As when a cluster is restored from a backup without Dovetail's objects. The node is healthy, and must stay.
  'claim lost': [
    1,
    ({ simulation: { cluster } }, dice) => {
      const open = cluster.store
        .all('NodeClaim')
        .filter((claim) => claim.status.phase === 'Open' && !isDeleting(claim));
      const ref = dice.among(open)?.metadata;
      return ref && [ref.name, () => cluster.store.remove('NodeClaim', ref)];
    },
  ],
  'provisioner deleted': [
    1,
    (trial, dice) => {
      const name = dice.among(trial.simulation.cluster.store.all('Provisioner'))?.metadata.name;
      return name ? [name, () => deleteProvisioner(trial, name)] : undefined;
    },
  ],
  'provisioner re-created': [
    4,
    ({ world, simulation: { cluster }, doomed }) => {
      const pool = world.pools.find((each) => !cluster.store.find('Provisioner', each));
      if (!pool) return undefined;
      for (const { metadata, spec } of cluster.store.all('NodeClaim')) {
        if (spec.provisioner === pool.name) doomed.add(metadata.name);
      }
      return [pool.name, () => cluster.create('Provisioner', provisionerOf(pool)).then(() => doomed.delete(pool.name))];
    },
  ],
  'template changed': [
    2,
    ({ world, simulation: { cluster, clock }, reconfigured }) => {
      for (const { name } of world.pools) reconfigured.add(name);
      const spec = { userData: `#!/bin/bash\necho ${clock.now()}` };
      return ['default', () => cluster.patch('NodeTemplate', { name: 'default' }, { spec })];
    },
  ],
  'node marked do-not-disrupt': [
    1,
    (trial, dice) => {
      const ref = dice.among(ownNodes(trial).filter(({ metadata }) => metadata.labels?.[LABEL.registered]))?.metadata;
      return ref && [ref.name, () => trial.simulation.cluster.patch('Node', ref, PROTECTION)];
    },
  ],
};

/** Spreads some kinds of happening over the storm. */
export function scheduleHappenings(trial: Trial, dice: Dice): void {
  const { stormMs, turningPoint } = trial.world;
  const schedule = (name: string | undefined, atMs: number): void =>
    trial.after(atMs, async () => {
      const [subject = '', act] = HAPPENINGS[name ?? '']?.[1](trial, dice) ?? [];
      if (!name || !act) return;
      trial.happened(name, subject);
      await ignoreConflict(Promise.resolve().then(act));
    });
  const names = Object.entries(HAPPENINGS)
    .filter(() => dice.chance(0.6))
    .flatMap(([name, [weight]]) => Array.from({ length: weight }, () => name));
  schedule(turningPoint, dice.int(40 * SECOND, 100 * SECOND));
  for (let count = dice.int(1, MOST_HAPPENINGS); count > 0; count--) {
    schedule(dice.among(names), dice.int(0, stormMs - 10 * SECOND));
  }
}

/** Protects some nodes just as they are chosen to go, so that their moves must be rolled back. */
export function objectToMoves(trial: Trial, dice: Dice): void {
  const { cluster } = trial.simulation;
  cluster.store.subscribe(({ kind, before, after }) => {
    if (kind !== 'NodeClaim' || before?.status.move || !after?.status.move || !dice.chance(0.25)) return;
    const { nodeName: name = '' } = after.status;
    trial.after(dice.int(0, dice.pick(SECOND, 20 * SECOND)), () => {
      trial.happened('move objected to', name);
      return ignoreConflict(cluster.patch('Node', { name }, PROTECTION));
    });
  });
}

export function deleteProvisioner({ simulation, doomed }: Trial, name: string): Promise<void> {
  doomed.add(name);
  return simulation.cluster.delete('Provisioner', { name });
}
