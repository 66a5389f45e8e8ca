import type { NodeClaim } from '../../lib/model/api/node-claim.ts';
import type { Node } from '../../lib/model/objects/node.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import type { StoreChange } from '../../sandbox/kubernetes/store.ts';
import { isReady, isShut } from './invariants/facts.ts';
import { describeCall, type Trial } from './run-context.ts';
import { START } from './scenario/generate.ts';

/** `story` has faults, happenings, changes of state and the functions' logs. `calls` adds every external call. */
export type Detail = 'story' | 'calls';

/** Writes down what goes on, in order. It only listens, so a run is the same with it and without. */
export function recordStory(trial: Trial, detail: Detail): string[] {
  const { clock, cluster, account, recording } = trial.simulation;
  const story = [JSON.stringify(trial.world)];
  let logged = 0;
  const write = (at: number, who: string, text: string): void => {
    story.push(`${new Date(at - START).toISOString().slice(11, 23)} ${who.padEnd(9)} ${text}`);
  };
  const tell = (who: string, text: string): void => {
    for (const line of recording.lines.slice(logged)) {
      write(line.at, line.function, `${line.message} ${JSON.stringify(line.fields, withErrors)}`);
    }
    logged = recording.lines.length;
    write(clock.now(), who, text);
  };
  trial.on('line', tell);
  account.instances.on('changed', ({ id, state }) => tell('EC2', `${id} is ${state}`));
  cluster.store.subscribe((change) => {
    const [before, after] = statesOf(change);
    const name = (change.after ?? change.before)?.metadata.name;
    if (before !== after) tell('cluster', `${change.kind} ${name}: ${after ?? 'gone'}`);
  });
  if (detail === 'calls') trial.on('call', (call) => tell('call', describeCall(call)));
  return story;
}

function withErrors(_: string, value: unknown): unknown {
  return value instanceof Error ? String(value) : value;
}

function statesOf({ kind, before, after }: StoreChange): (string | undefined)[] {
  const describe = <T extends { metadata: Node['metadata'] }>(
    versions: (T | undefined)[],
    marks: (object: T) => unknown[],
  ) =>
    versions.map(
      (each) => each && [...marks(each), each.metadata.deletionTimestamp && 'deleting'].filter(Boolean).join(', '),
    );
  if (kind === 'NodeClaim') return describe([before, after], marksOfClaim);
  if (kind === 'Node') return describe([before, after], marksOfNode);
  if (kind === 'Pod') return describe([before, after], marksOfPod);
  return kind === 'Provisioner' ? describe([before, after], () => ['stored']) : [];
}

function marksOfClaim({ status: { phase, instance, move, replaces } }: NodeClaim): unknown[] {
  return [
    phase ?? 'draft',
    instance?.id,
    move && `${move.reason} ${move.stage}`,
    replaces && `replaces ${replaces.claims}`,
  ];
}

function marksOfNode(node: Node): unknown[] {
  return [node.spec.providerID, isReady(node) ? 'Ready' : 'NotReady', isShut(node) && 'shut'];
}

function marksOfPod(pod: Pod): unknown[] {
  return [pod.spec.nodeName ?? 'unbound', isReady(pod) && 'Ready', !pod.metadata.ownerReferences && 'no owner'];
}
