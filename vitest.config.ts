import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const env = { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true', AWS_EC2_METADATA_DISABLED: 'true' };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/cluster/**'],
          // No test patches a module, and loading the AWS SDK anew for each file would take longer than the tests.
          isolate: false,
          restoreMocks: true,
          maxWorkers: availableParallelism(),
          testTimeout: 180_000,
          hookTimeout: 60_000,
          env,
        },
      },
      {
        // Tests that need programs which npm does not install: a Kubernetes control plane, moto, cfn-lint.
        test: {
          name: 'cluster',
          include: ['test/cluster/**/*.test.ts'],
          exclude: ['test/cluster/long/**'],
          fileParallelism: false,
          testTimeout: 600_000,
          hookTimeout: 600_000,
          env,
        },
      },
      {
        // Cluster tests that spend minutes waiting on the real clock, so CI runs them beside the others.
        test: {
          name: 'long',
          include: ['test/cluster/long/*.test.ts'],
          maxWorkers: 2,
          testTimeout: 900_000,
          hookTimeout: 600_000,
          env,
        },
      },
    ],
  },
});
