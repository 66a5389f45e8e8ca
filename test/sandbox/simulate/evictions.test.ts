import { describe, expect, it, onTestFinished } from 'vitest';
import { isDaemonPod } from '../../../lib/model/pods.ts';
import { MINUTE } from '../../../lib/model/values/duration.ts';
import { restrictedCluster } from '../../../sandbox/kubernetes/rbac.ts';
import { countingEvictions, countPodsOfStoppedInstances } from '../../../sandbox/simulate/evictions.ts';
import { PodLedger } from '../../../sandbox/simulate/pod-ledger.ts';
import type { SimulatedWorkload } from '../../../sandbox/simulate/scenario.ts';
import { startSimulation } from '../../../sandbox/simulation.ts';
import { daemonSet, nodeTemplate, onlyTypes, pod, provisioner } from '../../support/builders.ts';
import { smallCatalog } from '../../support/scenario.ts';

/** Two replicas and a DaemonSet's pod on one node, with the functions stopped and the test in their place. */
async function runningReplicas() {
  const simulation = await startSimulation({ catalog: smallCatalog() });
  onTestFinished(simulation.stop);
  const { clock, cluster, workloads, runner, account } = simulation;
  const workload = { kind: 'Deployment', metadata: { name: 'web' } } as SimulatedWorkload;
  const ledger = new PodLedger(clock, [workload], (each) => (isDaemonPod(each) ? undefined : workload));
  cluster.store.subscribe((change) => change.kind === 'Pod' && ledger.observe(change.before, change.after));
  countPodsOfStoppedInstances(simulation, ledger);
  await clock.finish(cluster.create('NodeTemplate', nodeTemplate()));
  await clock.finish(cluster.create('Provisioner', provisioner({ requirements: [onlyTypes('m5.xlarge')] })));
  await clock.finish(cluster.create('DaemonSet', daemonSet({ requests: { cpu: '10m' } })));
  const template = { metadata: { labels: { app: 'web' } }, spec: pod({ requests: { cpu: '1' } }).spec };
  ledger.want(workload, 2);
  workloads.set({ name: 'web', replicas: 2, template });
  await clock.run(2 * MINUTE);
  runner.stop();

  const everything = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
  const pods = cluster.store.all('Pod');
  return {
    ...simulation,
    counted: countingEvictions(restrictedCluster(cluster, everything), cluster.store, ledger),
    replica: pods.find((each) => !isDaemonPod(each))!,
    daemon: pods.find(isDaemonPod)!,
    instanceId: account.instances.live()[0]!.id,
    record: ledger.records()[0]!,
  };
}

describe('what counts as an eviction', () => {
  it("is one that the API carries out: no dry run, none that it refuses, and none of a DaemonSet's pod", async () => {
    const { counted, cluster, clock, replica, daemon, record } = await runningReplicas();
    const spec = { selector: { matchLabels: { app: 'web' } }, minAvailable: 2 };
    await counted.dryRunEviction(replica);
    await cluster.create('PodDisruptionBudget', { metadata: { name: 'web' }, spec });
    await clock.run(MINUTE);
    expect(await counted.evict(replica)).toMatchObject({ outcome: 'Refused' });
    expect(await counted.evict(daemon)).toMatchObject({ outcome: 'Evicted' });
    expect(record.evictions).toHaveLength(0);
    await cluster.delete('PodDisruptionBudget', { name: 'web' });
    await counted.evict(replica);
    expect(record.evictions).toHaveLength(1);
  });

  it('is a delete', async () => {
    const { counted, replica, record } = await runningReplicas();
    await counted.delete('Pod', replica.metadata, { gracePeriodSeconds: 0 });
    expect(record).toMatchObject({ evictions: [{}], outages: [] });
  });

  it.each(['evicted', 'given back'])('is a surge, once, when its pod is %s', async (ending) => {
    const { counted, clock, replica, record } = await runningReplicas();
    const { labels, ownerReferences } = replica.metadata;
    const detached = { labels: { 'pod-template-hash': null }, ownerReferences: [] };
    await counted.patch('Pod', replica.metadata, { metadata: detached });
    await clock.run(MINUTE);
    expect([record.waits.length, record.evictions.length]).toEqual([3, 0]);
    if (ending === 'evicted') await counted.evict(replica);
    else await counted.patch('Pod', replica.metadata, { metadata: { labels, ownerReferences } });
    await clock.run(MINUTE);
    expect(record).toMatchObject({ evictions: [{}], outages: [] });
  });

  it('is each pod on an instance that a function terminates', async () => {
    const { account, runner, instanceId, record } = await runningReplicas();
    const { principal } = runner.functions.find(({ name }) => name === 'terminate')!;
    await account.call(principal, 'ec2', 'TerminateInstances', { InstanceIds: [instanceId] });
    expect(record).toMatchObject({ evictions: [{}, {}], podsInterrupted: 0, outages: [{}] });
  });

  it('is no pod on an instance that EC2 takes back, though that is an outage', async () => {
    const { account, instanceId, record } = await runningReplicas();
    account.instances.terminate(instanceId);
    expect(record).toMatchObject({ evictions: [], podsInterrupted: 2, outages: [{}] });
  });
});
