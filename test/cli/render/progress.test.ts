import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { withProgress } from '../../../lib/cli/render/progress.ts';

async function written(isTTY: boolean, workMs: number) {
  const chunks: string[] = [];
  const work = new Promise((resolve) => setTimeout(resolve, workMs));
  const done = withProgress({ isTTY, write: (text) => chunks.push(text) }, () => 'Reading', work);
  await vi.advanceTimersByTimeAsync(workMs + 60_000);
  await done;
  return chunks;
}

describe('progress', () => {
  beforeEach(() => void vi.useFakeTimers().stubEnv('TERM', 'xterm'));
  afterEach(() => void vi.useRealTimers().unstubAllEnvs());

  it('is silent for quick work', async () => {
    expect([await written(true, 900), await written(false, 4000)]).toEqual([[], []]);
  });

  it('redraws one line on a terminal, and erases it', async () => {
    expect(await written(true, 1300)).toEqual(['\r\x1b[KReading', '\r\x1b[KReading', '\r\x1b[K']);
  });

  it('writes a plain line now and then to a pipe', async () => {
    expect(await written(false, 11_000)).toEqual(['Reading\n', 'Reading\n']);
  });
});
