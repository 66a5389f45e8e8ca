import { describe, expect, it } from 'vitest';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { PodLedger } from '../../../sandbox/simulate/pod-ledger.ts';
import type { SimulatedWorkload } from '../../../sandbox/simulate/scenario.ts';
import { pod } from '../../support/builders.ts';

/** Plays steps such as `want 2` and `ready a`, one a millisecond from 1 on. */
function play(kind: SimulatedWorkload['kind'], script: string) {
  let now = 0;
  const workload = { kind, metadata: { name: 'app' } } as SimulatedWorkload;
  const ledger = new PodLedger({ now: () => now }, [workload], () => workload);
  const pods = new Map<string, Pod | undefined>();
  for (const step of script.split(', ')) {
    now++;
    const [verb, name] = step.split(' ') as [string, string];
    const before = pods.get(name);
    const given = before ?? { ...pod(), metadata: { name, uid: name } };
    const bound = { ...given, spec: { ...given.spec, nodeName: 'node' } };
    const write = (after?: Pod) => {
      pods.set(name, after);
      ledger.observe(before, after);
    };
    const deleting = { ...given, metadata: { ...given.metadata, deletionTimestamp: '2027-01-04T00:00:00Z' } };
    const actions: Record<string, () => void> = {
      want: () => ledger.want(workload, Number(name)),
      create: () => write(given),
      bind: () => write(bound),
      ready: () => write({ ...bound, status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] } }),
      unready: () => write({ ...bound, status: { phase: 'Running' } }),
      succeed: () => write({ ...bound, status: { phase: 'Succeeded' } }),
      delete: () => write(deleting),
      remove: () => write(),
      interrupt: () => ledger.interrupt(given),
      terminate: () => ledger.prepareEviction(given, 'Test')(),
      evict() {
        const count = ledger.prepareEviction(given, 'Test');
        write(deleting);
        count();
      },
    };
    actions[verb]!();
  }
  return ledger.records()[0]!;
}

describe('the pod ledger', () => {
  it.each([
    ['the last Ready pod is evicted', 'want 1, ready a, evict a, ready b', [{ from: 3, until: 4 }]],
    ['its successor is bound, but not Ready', 'want 1, ready a, bind b, evict a', [{ from: 4 }]],
    ['its successor is Ready first', 'want 1, ready a, ready b, evict a', []],
    ['all replicas go at once', 'want 2, ready a, ready b, evict a, evict b, remove a, remove b', [{ from: 5 }]],
    ['no pod was ever Ready', 'want 1, bind a, evict a', []],
    ['it is scaled to zero and back', 'want 1, ready a, want 0, delete a, want 1, create b', []],
    ['it is scaled to zero during one', 'want 1, ready a, unready a, want 0', [{ from: 3, until: 4 }]],
    ['the instance stops, and the API still says Ready', 'want 1, ready a, interrupt a, ready a', [{ from: 3 }]],
    ['it happens twice', 'want 1, ready a, evict a, ready b, evict b', [{ from: 3, until: 4 }, { from: 5 }]],
  ])("counts a Deployment's outages when %s", (_, script, outages) => {
    expect(play('Deployment', script).outages).toEqual(outages);
  });

  it.each([
    ['its pod finishes', 'want 1, ready a, succeed a, remove a', []],
    ['one finishes while another waits', 'want 1, ready a, want 1, create b, succeed a', []],
    ['its only running pod is evicted', 'want 2, ready a, ready b, succeed a, remove a, evict b', [{ from: 6 }]],
    ['the new pod ends before it is Ready', 'want 1, ready a, evict a, bind b, succeed b', [{ from: 3, until: 5 }]],
  ])("counts a Job's outages when %s", (_, script, outages) => {
    expect(play('Job', script).outages).toEqual(outages);
  });

  it.each([
    ['is evicted twice, and then dies with its instance', 'ready a, evict a, evict a, terminate a', 1, 0],
    ['dies with an instance that Dovetail terminates, and is deleted later', 'ready a, terminate a, evict a', 1, 0],
    ['was being scaled down', 'ready a, delete a, evict a, terminate a', 0, 0],
    ['had finished', 'ready a, succeed a, terminate a', 0, 0],
    ['dies with an instance that EC2 takes back', 'ready a, interrupt a, evict a', 0, 1],
  ])('counts a pod that %s', (_, script, evictions, podsInterrupted) => {
    const record = play('Deployment', script);
    expect([record.evictions.length, record.podsInterrupted]).toEqual([evictions, podsInterrupted]);
  });

  it('times each pod from its creation to its binding or its deletion', () => {
    expect(play('Deployment', 'create a, create b, create c, bind a, ready a, remove b').waits).toEqual([
      { from: 1, until: 4, wasBound: true },
      { from: 2, until: 6, wasBound: false },
      { from: 3, wasBound: false },
    ]);
  });
});
