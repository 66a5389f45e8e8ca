import { afterAll, describe } from 'vitest';
import { systemClock } from '../../../lib/adapters/telemetry/system-clock.ts';
import { startControllers } from '../../../sandbox/kubernetes/controllers/index.ts';
import { MemoryCluster } from '../../../sandbox/kubernetes/memory-cluster.ts';
import { clusterContract } from '../../support/cluster-contract.ts';

describe('the in-memory cluster', () => {
  const cluster = new MemoryCluster({ clock: systemClock });
  afterAll(startControllers(cluster, systemClock).stop);
  clusterContract(() => cluster);
});
