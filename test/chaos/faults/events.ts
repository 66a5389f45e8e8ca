import type { Hint } from '../../../lib/model/hints.ts';
import { MINUTE, SECOND, timestamp } from '../../../lib/model/values/duration.ts';
import type { Rng } from '../random.ts';
import type { RunContext } from '../run-context.ts';
import type { FaultProfile } from './profile.ts';

const FORGE_EVERY_MS = 30 * SECOND;

/** Drops, repeats, delays and reorders the messages of every queue. */
export function injectQueueFaults(run: RunContext, profile: FaultProfile): void {
  const { sqs } = run.simulation.account;
  const { rng } = profile;
  /** For each queue, the message that waits to be overtaken. If no other comes, it is as good as dropped. */
  const held = new Map<string, string>();
  sqs.deliveryDelays = (queue, body) => {
    const overtaken = held.get(queue);
    if (overtaken !== undefined) {
      held.delete(queue);
      run.recordFault('event reordered', `${detailOf(overtaken)} comes after ${detailOf(body)}`);
      run.after(SECOND, () => sqs.deliver(sqs.queue(queue), overtaken));
      return [0];
    }
    if (profile.shouldInject('event reordered')) {
      held.set(queue, body);
      return [];
    }
    const lateMs = (): number => rng.int(0, rng.pick(SECOND, 20 * SECOND, 3 * MINUTE));
    const fault = (['event dropped', 'event repeated', 'event delayed'] as const).find((each) =>
      profile.shouldInject(each),
    );
    if (!fault) return [0];
    run.recordFault(fault, detailOf(body));
    if (fault === 'event dropped') return [];
    return fault === 'event delayed' ? [lateMs()] : [0, 0, lateMs()];
  };
}

/** Sends the functions false news of things that exist, by each way in that takes a sender's word. */
export function forgeEvents(run: RunContext, profile: FaultProfile, faultPeriodMs: number): void {
  const { account, runner } = run.simulation;
  const { rng } = profile;
  const forgeries = [
    (): unknown => {
      const detail = falseHint(run, rng);
      account.eventBridge.publish(
        { source: 'dovetail', 'detail-type': detail.kind, resources: [], detail },
        'dovetail-demo',
      );
      return detail;
    },
    (): unknown => {
      const detail = { 'instance-id': rng.pickFrom(account.instances.live())?.id, 'instance-action': 'terminate' };
      const warning = { source: 'aws.ec2', 'detail-type': 'EC2 Spot Instance Interruption Warning', detail };
      account.sqs.deliver(account.sqs.queue('dovetail-demo-terminate'), JSON.stringify(warning));
      return warning;
    },
    (): unknown => {
      const oldObject = rng.pickFrom(run.simulation.cluster.store.all('Node'));
      const resource = { group: '', version: 'v1', resource: 'nodes' };
      const request = { uid: 'forged', operation: 'DELETE', resource, object: null, oldObject };
      void runner.admit({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request });
      return { reviewOfDeleting: oldObject?.metadata.name };
    },
  ] as const;
  for (let at = 0; at < faultPeriodMs; at += FORGE_EVERY_MS) {
    if (!profile.shouldInject('event forged')) continue;
    run.after(at + rng.int(0, FORGE_EVERY_MS), () =>
      run.recordFault('event forged', JSON.stringify(rng.pick(forgeries[0], ...forgeries)())),
    );
  }
}

function falseHint({ simulation: { cluster, clock } }: RunContext, rng: Rng): Hint {
  const nameOf = (kind: 'Node' | 'NodeClaim' | 'Provisioner' | 'Pod'): string =>
    rng.pickFrom(cluster.store.all(kind))?.metadata.name ?? 'nothing';
  const claim = nameOf('NodeClaim');
  const dueAt = cluster.store.find('NodeClaim', { name: claim })?.status.nextStepAt ?? timestamp(clock.now());
  const resource = rng.pick('Node', 'NodeClaim', 'Provisioner');
  return rng.pick<Hint>(
    { kind: 'PodsPending', pod: `default/${nameOf('Pod')}` },
    { kind: 'NodeChanged', node: nameOf('Node') },
    { kind: rng.pick('LaunchDue', 'RegistrationDue', 'TerminationDue'), claim, dueAt },
    { kind: 'DeletionRequested', resource, name: nameOf(resource) },
  );
}

function detailOf(body: string): string {
  return body.slice(body.indexOf('"detail":') + '"detail":'.length, -1);
}
