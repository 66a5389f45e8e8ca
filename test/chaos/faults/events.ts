import type { Hint } from '../../../lib/model/hints.ts';
import { MINUTE, SECOND, timestamp } from '../../../lib/model/values/duration.ts';
import type { Dice } from '../random.ts';
import type { Trial } from '../run-context.ts';
import type { Weather } from './profile.ts';

const FORGE_EVERY_MS = 30 * SECOND;

/** Drops, repeats, delays and reorders the messages of every queue. */
export function disturbEvents(trial: Trial, weather: Weather): void {
  const { sqs } = trial.simulation.account;
  const { dice } = weather;
  /** For each queue, the message that waits to be overtaken. If no other comes, it is as good as dropped. */
  const held = new Map<string, string>();
  sqs.deliveryDelays = (queue, body) => {
    const overtaken = held.get(queue);
    if (overtaken !== undefined) {
      held.delete(queue);
      trial.fired('event reordered', `${gistOf(overtaken)} comes after ${gistOf(body)}`);
      trial.after(SECOND, () => sqs.deliver(sqs.queue(queue), overtaken));
      return [0];
    }
    if (weather.strikes('event reordered')) {
      held.set(queue, body);
      return [];
    }
    const lateMs = (): number => dice.int(0, dice.pick(SECOND, 20 * SECOND, 3 * MINUTE));
    const fault = (['event dropped', 'event repeated', 'event delayed'] as const).find((each) => weather.strikes(each));
    if (!fault) return [0];
    trial.fired(fault, gistOf(body));
    if (fault === 'event dropped') return [];
    return fault === 'event delayed' ? [lateMs()] : [0, 0, lateMs()];
  };
}

/** Sends the functions false news of things that exist, by each way in that takes a sender's word. */
export function forgeEvents(trial: Trial, weather: Weather, stormMs: number): void {
  const { account, runner } = trial.simulation;
  const { dice } = weather;
  const forgeries = [
    (): unknown => {
      const detail = falseHint(trial, dice);
      account.eventBridge.publish(
        { source: 'dovetail', 'detail-type': detail.kind, resources: [], detail },
        'dovetail-demo',
      );
      return detail;
    },
    (): unknown => {
      const detail = { 'instance-id': dice.among(account.instances.live())?.id, 'instance-action': 'terminate' };
      const warning = { source: 'aws.ec2', 'detail-type': 'EC2 Spot Instance Interruption Warning', detail };
      account.sqs.deliver(account.sqs.queue('dovetail-demo-terminate'), JSON.stringify(warning));
      return warning;
    },
    (): unknown => {
      const oldObject = dice.among(trial.simulation.cluster.store.all('Node'));
      const resource = { group: '', version: 'v1', resource: 'nodes' };
      const request = { uid: 'forged', operation: 'DELETE', resource, object: null, oldObject };
      void runner.admit({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request });
      return { reviewOfDeleting: oldObject?.metadata.name };
    },
  ] as const;
  for (let at = 0; at < stormMs; at += FORGE_EVERY_MS) {
    if (!weather.strikes('event forged')) continue;
    trial.after(at + dice.int(0, FORGE_EVERY_MS), () =>
      trial.fired('event forged', JSON.stringify(dice.pick(forgeries[0], ...forgeries)())),
    );
  }
}

function falseHint({ simulation: { cluster, clock } }: Trial, dice: Dice): Hint {
  const nameOf = (kind: 'Node' | 'NodeClaim' | 'Provisioner' | 'Pod'): string =>
    dice.among(cluster.store.all(kind))?.metadata.name ?? 'nothing';
  const claim = nameOf('NodeClaim');
  const dueAt = cluster.store.find('NodeClaim', { name: claim })?.status.nextStepAt ?? timestamp(clock.now());
  const resource = dice.pick('Node', 'NodeClaim', 'Provisioner');
  return dice.pick<Hint>(
    { kind: 'PodsPending', pod: `default/${nameOf('Pod')}` },
    { kind: 'NodeChanged', node: nameOf('Node') },
    { kind: dice.pick('LaunchDue', 'RegistrationDue', 'TerminationDue'), claim, dueAt },
    { kind: 'DeletionRequested', resource, name: nameOf(resource) },
  );
}

function gistOf(body: string): string {
  return body.slice(body.indexOf('"detail":') + '"detail":'.length, -1);
}
