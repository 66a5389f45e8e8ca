import { expect, test } from 'vitest';
import type { Context } from '../../../lib/controllers/ports/index.ts';
import { isDeleting } from '../../../lib/model/objects/meta.ts';
import { MINUTE } from '../../../lib/model/values/duration.ts';
import { merging, scaledDown } from './support.ts';

const WRITES = ['create', 'patch', 'patchStatus', 'delete'];
const STATE = ['NodeClaim', 'Node', 'Pod'];

/** Stops an invocation of `disrupt` for good, straight after the nth write that it makes to a claim, a node or a pod. */
function crashAfter(nth: number) {
  const crash = { writes: 0, isArmed: false, intercept };
  function intercept(context: Context, name: string): Context {
    if (name !== 'disrupt') return context;
    let isDead = false;
    const never = new Promise(() => undefined);
    const mortal = <Port extends object>(port: Port) =>
      new Proxy(port, {
        get:
          (target, method: string) =>
          async (...args: string[]) => {
            if (isDead) await never;
            const result = await Reflect.apply(Reflect.get(target, method) as () => unknown, target, args);
            if (crash.isArmed && WRITES.includes(method) && STATE.includes(args[0]) && ++crash.writes === nth)
              isDead = true;
            return isDead ? never : result;
          },
      });
    return { ...context, cluster: mortal(context.cluster), hints: mortal(context.hints) };
  }
  return crash;
}

/** Runs a story once for each of its writes, and once more with no crash. */
async function atEveryWrite(story: (crash: ReturnType<typeof crashAfter>) => Promise<void>) {
  for (let nth = 1; ; nth++) {
    const crash = crashAfter(nth);
    await story(crash).catch((error) => {
      throw Object.assign(error, { message: `After write ${nth}: ${error.message}` });
    });
    if (crash.writes < nth) return crash.writes;
  }
}

test('a move with a surge survives a crash after any write', async () => {
  const writes = await atEveryWrite(async (crash) => {
    const world = await scaledDown(
      { disruption: { surge: true, consolidateAfter: '0s' } },
      { intercept: crash.intercept },
    );
    crash.isArmed = true;
    const [{ metadata }] = world.claims();
    await world.until(
      'one small node is left',
      () => {
        expect(world.serving('web')).not.toEqual([]);
        expect(world.instances().length).toBeLessThanOrEqual(2);
        const old = world.claims().find((claim) => claim.metadata.name === metadata.name);
        if (old && isDeleting(old)) expect(world.claims().map(({ status }) => status.phase)).toContain('Open');
        return !old && world.claims().length === 1 && !world.claims()[0].status.replaces;
      },
      20 * MINUTE,
    );
    expect([world.types(), world.podsOf('web').length, world.evictions()]).toEqual([['c6a.large'], 1, 1]);
    world.expectNoTraceOfMoves();
    await world.stop();
  });
  expect(writes).toBeGreaterThanOrEqual(10);
});

test('the roll-back of a surge survives a crash after any write', async () => {
  const writes = await atEveryWrite(async (crash) => {
    let launched = 0;
    const behaviour = () => (launched++ > 0 ? { podStartMs: Infinity } : {});
    const world = await scaledDown(
      { disruption: { surge: true, consolidateAfter: '0s' } },
      { behaviour, intercept: crash.intercept },
    );
    const [{ metadata }] = world.podsOf('web');
    await world.until('a successor exists', () => world.podsOf('web').length === 2);
    crash.isArmed = true;
    const closed = { spec: { disruption: { budgets: [{ nodes: '0' }] } } };
    await world.act(world.cluster.patch('Provisioner', { name: 'default' }, closed));
    await world.until(
      'the move is undone',
      () => world.claims().length === 1 && !world.claims()[0].status.move,
      20 * MINUTE,
    );
    await world.until('the successor is deleted', () => world.podsOf('web').length === 1, MINUTE);
    expect(world.types()).toEqual(['c6a.4xlarge']);
    expect(world.podsOf('web')).toMatchObject([{ metadata: { uid: metadata.uid, labels: metadata.labels } }]);
    world.expectNoTraceOfMoves();
    await world.stop();
  });
  expect(writes).toBeGreaterThanOrEqual(6);
});

test('a merge that drains in turn survives a crash after any write', { timeout: 300_000 }, async () => {
  const writes = await atEveryWrite(async (crash) => {
    const world = await merging({ intercept: crash.intercept });
    crash.isArmed = true;
    await world.until(
      'one node is left',
      () => {
        expect(['a', 'b', 'c'].filter((app) => world.serving(app).length === 0)).toEqual([]);
        const draining = world.claims().filter((claim) => isDeleting(claim) && !claim.status.terminatedAt);
        expect(draining.length).toBeLessThanOrEqual(1);
        return world.claims().length === 1 && !world.claims()[0].status.replaces;
      },
      20 * MINUTE,
    );
    expect([world.types(), world.launches(), world.evictions()]).toEqual([['m6a.4xlarge'], 4, 3]);
    world.expectNoTraceOfMoves();
    await world.stop();
  });
  expect(writes).toBeGreaterThanOrEqual(15);
});
