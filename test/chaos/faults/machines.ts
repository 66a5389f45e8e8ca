import { MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import type { Behaviour } from '../../../sandbox/kubelet/kubelets.ts';
import type { Machine } from '../../../sandbox/kubelet/node-profile.ts';
import type { Trial } from '../run-context.ts';
import type { Weather } from './profile.ts';

/** The longest that EC2's documentation says to wait for a new instance to show. */
const HIDDEN_FOR_MS = 5 * MINUTE;

/** Keeps some new instances out of EC2's answers. The fault counts each time that it makes an answer wrong. */
export function hideInstances(trial: Trial, weather: Weather): void {
  const { account, clock } = trial.simulation;
  const hidden = new Set<string>();
  account.instances.on('launched', (instance) => {
    if (!weather.strikes('new instance hidden')) return;
    instance.visibleFrom = clock.now() + weather.dice.int(5 * SECOND, HIDDEN_FOR_MS);
    hidden.add(instance.id);
    trial.after(instance.visibleFrom - clock.now(), () => hidden.delete(instance.id));
  });
  trial.on('call', (call) => {
    if (hidden.size === 0 || call.service !== 'ec2' || !call.action.endsWith('Instances')) return;
    const asked = JSON.stringify(call.input);
    const isAboutAll = !/instance-id|InstanceIds|dovetail\.sh\/claim/.test(asked);
    const missed = [...hidden].find(
      (id) => isAboutAll || asked.includes(id) || asked.includes(account.instances.get(id).tags.Name ?? id),
    );
    if (missed) trial.fired('new instance hidden', `${missed} from ${call.by} ${call.action}`);
  });
}

/** How a new instance boots, if it does. */
export function behaviourOf(trial: Trial, weather: Weather, { id }: Machine): Partial<Behaviour> {
  const { dice } = weather;
  const behaviour = {
    bootMs: dice.int(3 * SECOND, 25 * SECOND),
    readyMs: dice.pick(0, 0, dice.int(0, 10 * SECOND)),
    podStartMs: dice.pick(0, 2 * SECOND),
    podStopMs: dice.pick(0, 0, 8 * SECOND),
  };
  const fault = (['node never joins', 'node never Ready'] as const).find((each) => weather.strikes(each));
  if (!fault) return behaviour;
  trial.fired(fault, id);
  trial.doomed.add(id);
  return { ...behaviour, [fault === 'node never joins' ? 'bootMs' : 'readyMs']: Number.POSITIVE_INFINITY };
}
