import { expect } from 'vitest';
import { conditionOf } from '../../../lib/model/objects/meta.ts';
import { formatTaint } from '../../../lib/model/taints.ts';
import { NOT_READY, UNREACHABLE } from '../../../sandbox/kubernetes/node-taints.ts';
import { type Cases, stateOf } from './world.ts';

const toleration = (key: string, tolerationSeconds?: number) => ({
  key,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds,
});

/** This needs a cluster to itself, since what the controller does to one node depends on all the others. */
export const NODE_LIFECYCLE_CASES: Cases = {
  async 'a node whose kubelet hangs becomes unreachable, and loses each pod when its toleration ends'(world) {
    const { cluster, kubelets, namespace } = world;
    const [hung, other] = [await world.bootNode(), await world.bootNode()];
    const untilNode = ({ name }: typeof hung, ready: string, taints: string[]) =>
      world.eventually(async () => {
        const node = (await cluster.get('Node', { name }))!;
        expect([conditionOf(node, 'Ready')?.status, (node.spec.taints ?? []).map(formatTaint).sort()]).toEqual([
          ready,
          taints,
        ]);
      });
    const tolerations = { brief: [toleration(UNREACHABLE, 3)], patient: [{ operator: 'Exists' }], usual: undefined };
    for (const [name, own] of Object.entries(tolerations)) {
      const { metadata, spec } = world.template('web', {}, { nodeName: hung.name, tolerations: own });
      await cluster.create('Pod', { metadata: { ...metadata, name, namespace }, spec });
    }
    await world.untilPods('web', ['Ready', 'Ready', 'Ready']);
    expect((await world.read('Pod', 'usual')).spec.tolerations).toEqual([
      toleration(NOT_READY, 300),
      toleration(UNREACHABLE, 300),
    ]);
    expect((await world.read('Pod', 'patient')).spec.tolerations).toEqual(tolerations.patient);

    kubelets.hang(hung.id);
    await untilNode(hung, 'Unknown', [`${UNREACHABLE}:NoExecute`, `${UNREACHABLE}:NoSchedule`]);
    const [brief] = await world.untilPods('web', ['Terminating', 'Running', 'Running']);
    expect([brief.metadata.name, conditionOf(brief, 'DisruptionTarget')?.reason]).toEqual([
      'brief',
      'DeletionByTaintManager',
    ]);

    // With every node down, the controller stops evicting.
    kubelets.hang(other.id);
    for (const node of [other, hung]) await untilNode(node, 'Unknown', [`${UNREACHABLE}:NoSchedule`]);
    expect((await world.pods('web')).map(stateOf)).toEqual(['Terminating', 'Running', 'Running']);

    kubelets.restart(hung.id);
    await untilNode(hung, 'True', []);
    await world.untilPods('web', ['Ready', 'Ready']);
  },
};
