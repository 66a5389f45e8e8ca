import type { Labels } from '../../lib/model/objects/meta.ts';
import type { Ec2Instance } from '../aws/ec2/instances.ts';
import type { Simulation } from '../simulation.ts';

/** An instance is billed from `instance.launchedAt` until it begins to shut down. */
export interface InstanceRecord {
  instance: Ec2Instance;
  until?: number;
  /** Those of its node, by which price adjustments select. Empty if no claim ever named the instance. */
  labels: Labels;
}

/** The map fills, by instance id, as the simulation runs. */
export function recordInstances({ account, cluster, clock }: Simulation): ReadonlyMap<string, InstanceRecord> {
  const records = new Map<string, InstanceRecord>();
  account.instances
    .on('launched', (instance) => records.set(instance.id, { instance, labels: {} }))
    .on('stopped', ({ id }) => {
      const record = records.get(id);
      if (record) record.until = clock.now();
    });
  cluster.store.subscribe((change) => {
    if (change.kind !== 'NodeClaim' || !change.after?.status.instance || change.before?.status.instance) return;
    const { id, labels } = change.after.status.instance;
    const record = records.get(id);
    if (record) record.labels = { ...change.after.spec.labels, ...labels };
  });
  return records;
}
