import type { NodeClaim } from '../../lib/model/api/node-claim.ts';
import type { Node } from '../../lib/model/objects/node.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import type { StoreChange } from '../../sandbox/kubernetes/store.ts';
import { isCordoned, isReady } from './invariants/facts.ts';
import { describeCall, type RunContext } from './run-context.ts';
import { START } from './scenario/generate.ts';

/** `story` has faults, happenings, changes of state and the functions' logs. `calls` adds every external call. */
export type TimelineDetail = 'timeline' | 'calls';

/** Writes down what goes on, in order. It only listens, so a run is the same with it and without. */
export function recordTimeline(run: RunContext, detail: TimelineDetail): string[] {
  const { clock, cluster, account, recording } = run.simulation;
  const timeline = [JSON.stringify(run.scenario)];
  let logged = 0;
  const write = (at: number, who: string, text: string): void => {
    timeline.push(`${new Date(at - START).toISOString().slice(11, 23)} ${who.padEnd(9)} ${text}`);
  };
  const append = (who: string, text: string): void => {
    for (const line of recording.lines.slice(logged)) {
      write(line.at, line.function, `${line.message} ${JSON.stringify(line.fields, withErrors)}`);
    }
    logged = recording.lines.length;
    write(clock.now(), who, text);
  };
  run.on('line', append);
  account.instances.on('changed', ({ id, state }) => append('EC2', `${id} is ${state}`));
  cluster.store.subscribe((change) => {
    const [before, after] = statesOf(change);
    const name = (change.after ?? change.before)?.metadata.name;
    if (before !== after) append('cluster', `${change.kind} ${name}: ${after ?? 'gone'}`);
  });
  if (detail === 'calls') run.on('call', (call) => append('call', describeCall(call)));
  return timeline;
}

function withErrors(_: string, value: unknown): unknown {
  return value instanceof Error ? String(value) : value;
}

function statesOf({ kind, before, after }: StoreChange): (string | undefined)[] {
  const describe = <T extends { metadata: Node['metadata'] }>(
    versions: (T | undefined)[],
    stateOf: (object: T) => unknown[],
  ) =>
    versions.map(
      (each) => each && [...stateOf(each), each.metadata.deletionTimestamp && 'deleting'].filter(Boolean).join(', '),
    );
  if (kind === 'NodeClaim') return describe([before, after], claimState);
  if (kind === 'Node') return describe([before, after], nodeState);
  if (kind === 'Pod') return describe([before, after], podState);
  return kind === 'Provisioner' ? describe([before, after], () => ['stored']) : [];
}

function claimState({ status: { phase, instance, move, replaces, conditions } }: NodeClaim): unknown[] {
  return [
    phase ?? 'draft',
    instance?.id,
    move && `${move.reason} ${move.stage}`,
    conditions?.find(({ type, status }) => type === 'Disruptable' && status === 'False' && !move)?.reason,
    replaces && `replaces ${replaces.claims}`,
  ];
}

function nodeState(node: Node): unknown[] {
  return [node.spec.providerID, isReady(node) ? 'Ready' : 'NotReady', isCordoned(node) && 'shut'];
}

function podState(pod: Pod): unknown[] {
  return [pod.spec.nodeName ?? 'unbound', isReady(pod) && 'Ready', !pod.metadata.ownerReferences && 'no owner'];
}
