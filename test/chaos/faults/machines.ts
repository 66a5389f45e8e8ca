import { MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import type { KubeletBehaviour } from '../../../sandbox/kubelet/kubelets.ts';
import type { InstanceInfo } from '../../../sandbox/kubelet/node-profile.ts';
import { claimOf, instanceIdOf, isReady, isRunning, ownNodes } from '../invariants/facts.ts';
import type { RunContext } from '../run-context.ts';
import type { FaultProfile } from './profile.ts';

/** The longest that EC2's documentation says to wait for a new instance to show. */
const HIDDEN_FOR_MS = 5 * MINUTE;

/** Keeps some new instances out of EC2's answers. The fault counts each time that it makes an answer wrong. */
export function hideInstances(run: RunContext, profile: FaultProfile): void {
  const { account, clock } = run.simulation;
  const hidden = new Set<string>();
  account.instances.on('launched', (instance) => {
    if (!profile.shouldInject('new instance hidden')) return;
    instance.visibleFrom = clock.now() + profile.rng.int(5 * SECOND, HIDDEN_FOR_MS);
    hidden.add(instance.id);
    run.after(instance.visibleFrom - clock.now(), () => hidden.delete(instance.id));
  });
  run.on('call', (call) => {
    if (hidden.size === 0 || call.service !== 'ec2' || !call.action.endsWith('Instances')) return;
    const asked = JSON.stringify(call.input);
    const isAboutAll = !/instance-id|InstanceIds|dovetail\.sh\/claim/.test(asked);
    const missed = [...hidden].find(
      (id) => isAboutAll || asked.includes(id) || asked.includes(account.instances.get(id).tags.Name ?? id),
    );
    if (missed) run.recordFault('new instance hidden', `${missed} from ${call.by} ${call.action}`);
  });
}

/** Hangs the kubelets of some nodes while their instances run on: at any time, and in the midst of moves. Some come back. */
export function killNodes(run: RunContext, profile: FaultProfile): void {
  const { account, cluster, kubelets } = run.simulation;
  const { rng } = profile;
  const dead = new Set<string>();
  const kill = (fault: 'node dies' | 'node dies in a move', id: string | undefined): void => {
    const node = ownNodes(run).find((each) => instanceIdOf(each) === id);
    if (!id || !profile.has(fault) || !node || !isReady(node) || !isRunning(run, id) || dead.has(id)) return;
    run.recordFault(fault, id);
    run.upsets++;
    if (claimOf(run, id)?.status.phase !== 'Open') run.removable.add(id);
    dead.add(id);
    kubelets.hang(id);
    if (!rng.chance(0.3)) return;
    run.after(rng.int(10 * SECOND, 3 * MINUTE), () => {
      if (!isRunning(run, id)) return;
      run.recordEvent('node comes back', id);
      kubelets.restart(id);
    });
  };
  account.instances.on('launched', ({ id }) => {
    if (profile.shouldInject('node dies')) run.after(rng.int(20 * SECOND, 4 * MINUTE), () => kill('node dies', id));
  });
  cluster.store.subscribe(({ kind, before, after }) => {
    const stage = kind === 'NodeClaim' && after?.status.move?.stage;
    if (!stage || stage === before?.status.move?.stage || !profile.shouldInject('node dies in a move')) return;
    run.after(rng.int(0, 20 * SECOND), () =>
      kill('node dies in a move', rng.pickFrom(ownNodes(run).map(instanceIdOf))),
    );
  });
}

/** How a new instance boots, if it does. */
export function behaviourOf(run: RunContext, profile: FaultProfile, { id }: InstanceInfo): Partial<KubeletBehaviour> {
  const { rng } = profile;
  const behaviour = {
    bootMs: rng.int(3 * SECOND, 25 * SECOND),
    readyMs: rng.pick(0, 0, rng.int(0, 10 * SECOND)),
    podStartMs: rng.pick(0, 2 * SECOND),
    podStopMs: rng.pick(0, 0, 8 * SECOND),
  };
  const fault = (['node never joins', 'node never Ready'] as const).find((each) => profile.shouldInject(each));
  if (!fault) return behaviour;
  run.recordFault(fault, id);
  run.upsets++;
  run.removable.add(id);
  return { ...behaviour, [fault === 'node never joins' ? 'bootMs' : 'readyMs']: Number.POSITIVE_INFINITY };
}
