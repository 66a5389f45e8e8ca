import { readFileSync } from 'node:fs';
import { systemClock } from '../../../lib/adapters/telemetry/system-clock.ts';
import { builtinCatalog } from '../../../lib/model/catalog/builtin/index.ts';
import { type Catalog, catalogSchema } from '../../../lib/model/catalog/catalog.ts';
import { Recording } from '../../../sandbox/recording.ts';
import { prepareSandbox, type SandboxOptions } from '../../../sandbox/sandbox.ts';
import { type ControlPlane, type ControlPlaneOptions, startControlPlane } from '../../cluster/support/control-plane.ts';
import { CATALOG } from '../planning/measure.ts';
import type { Report } from '../suite.ts';

const WHY = 'no control plane is installed';
export const NOT_RUN: Report = { markdown: `Not run: ${WHY}.`, targets: [], incomplete: WHY };

export function benchCatalog(): Catalog {
  return CATALOG ? catalogSchema.parse(JSON.parse(readFileSync(CATALOG, 'utf8'))) : builtinCatalog();
}

export interface BenchSetup {
  plane: ControlPlane;
  sandbox: Awaited<ReturnType<typeof prepareSandbox>>;
  recording: Recording;
}

/** Runs `work` on a new control plane with Dovetail installed. The functions run once `sandbox.start` is called. */
export async function withSandbox<T>(
  options: Partial<SandboxOptions> & { plane?: ControlPlaneOptions },
  work: (setup: BenchSetup) => Promise<T>,
): Promise<T> {
  const plane = await startControlPlane(options.plane);
  try {
    const recording = new Recording(systemClock);
    const sandbox = await prepareSandbox({
      connection: plane.connection,
      catalog: benchCatalog(),
      webhook: true,
      logOf: (name) => recording.logOf(name),
      metrics: recording,
      ...options,
    });
    return await work({ plane, sandbox, recording }).finally(() => sandbox.stop());
  } finally {
    await plane.stop();
  }
}
