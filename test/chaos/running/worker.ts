import { parentPort } from 'node:worker_threads';
import { runSeed } from '../run-seed.ts';
import type { TimelineDetail } from '../timeline.ts';

export interface Job {
  seed: number;
  detail?: TimelineDetail;
}

parentPort?.on('message', async ({ seed, detail }: Job) => parentPort?.postMessage(await runSeed(seed, detail)));
