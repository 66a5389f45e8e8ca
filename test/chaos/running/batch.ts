import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Outcome } from '../run-seed.ts';
import { bundleWorker } from './bundle.ts';
import type { Sabotage } from './sabotage.ts';
import type { Job } from './worker.ts';

export interface BatchOptions {
  sabotage?: Sabotage;
  /** One for each core by default. */
  workers?: number;
  /** Hears of each seed as it ends. Once it returns true, no more are started. */
  onOutcome?(outcome: Outcome): unknown;
}

const WORKER_OPTIONS = {
  env: { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true', AWS_EC2_METADATA_DISABLED: 'true' },
  // The bundle needs none of the loaders that this process was started with.
  execArgv: [],
  // Nearly all that a seed allocates dies with it, and a roomy nursery spares copying it.
  resourceLimits: { maxYoungGenerationSizeMb: 192 },
};

export function seeds(first: number, count: number): Job[] {
  return Array.from({ length: count }, (_, index) => ({ seed: first + index }));
}

/** Runs the jobs on worker threads. The outcomes come in the order of their seeds. */
export async function runBatch(jobs: readonly Job[], options: BatchOptions = {}): Promise<Outcome[]> {
  const { sabotage, workers = availableParallelism(), onOutcome } = options;
  const folder = await mkdtemp(join(tmpdir(), 'dovetail-chaos-'));
  const script = join(folder, 'worker.cjs');
  const waiting = jobs.toReversed();
  const outcomes: Outcome[] = [];

  async function work(): Promise<void> {
    let worker: Worker | undefined;
    for (let job = waiting.pop(); job; job = waiting.pop()) {
      worker ??= new Worker(script, WORKER_OPTIONS);
      worker.postMessage(job);
      const [outcome] = await once(worker, 'message').catch((error: unknown) => {
        worker = undefined;
        return [uncaught(job, error)];
      });
      outcomes.push(outcome);
      if (onOutcome?.(outcome) === true) waiting.length = 0;
    }
    await worker?.terminate();
  }

  try {
    await bundleWorker(script, sabotage);
    await Promise.all(Array.from({ length: workers }, work));
  } finally {
    await rm(folder, { recursive: true });
  }
  return outcomes.sort((a, b) => a.seed - b.seed);
}

/** An error that nothing catches ends its worker, as it would end a Lambda instance. */
function uncaught({ seed }: Job, error: unknown): Outcome {
  const detail = `nothing caught ${error instanceof Error ? error.stack : error}`;
  return {
    seed,
    faults: {},
    events: {},
    simulatedMs: 0,
    violation: { invariant: 'no error of our own making', detail },
  };
}
