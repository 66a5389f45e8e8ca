import { describe, it } from 'vitest';
import { WORKLOAD_CASES } from '../../support/controller-contract/index.ts';
import { NODE_LIFECYCLE_CASES } from '../../support/controller-contract/node-lifecycle.ts';
import { type Backend, worldIn } from '../../support/controller-contract/world.ts';
import { memoryWorld } from '../../support/memory-world.ts';

function memoryBackend(): Backend {
  const { cluster, clock, store, workloads, startKubelets } = memoryWorld();
  return {
    cluster,
    clock,
    kubelets: startKubelets({ behaviour: () => ({ bootMs: 0 }) }),
    apply: (workload) => workloads.set(workload),
    read: async (kind, ref) => store.find(kind as 'Pod', ref),
    pass: (ms) => clock.run(ms),
    async eventually(check) {
      for (const deadline = clock.now() + 60_000; ; await clock.run(500)) {
        try {
          return await check();
        } catch (error) {
          if (clock.now() > deadline) throw error;
        }
      }
    },
  };
}

// test/cluster/controller-contract.test.ts holds a real control plane to the same cases.
describe('in the in-memory cluster', () => {
  it.each(Object.entries({ ...WORKLOAD_CASES, ...NODE_LIFECYCLE_CASES }))('%s', (_, run) =>
    run(worldIn(memoryBackend(), 'default')),
  );
});
