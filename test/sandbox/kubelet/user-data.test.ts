import { describe, expect, it } from 'vitest';
import { renderUserData } from '../../../lib/adapters/aws/bootstrap/user-data.ts';
import { readUserData } from '../../../sandbox/kubelet/user-data.ts';
import { nodeTemplate } from '../../support/builders.ts';
import { ADDRESS, nodeConfig } from '../../support/machines.ts';

const withLabels = (labels: string) => nodeConfig({ kubelet: { flags: [`--node-labels=${labels}`] } });
const mime = (...parts: [string, string][]) =>
  `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n${parts.map(([type, body]) => `--B\nContent-Type: ${type}\n\n${body}\n`).join('')}--B--\n`;

describe('user data', () => {
  it.each([
    ['AL2023', 'al2023@latest', '#!/bin/sh\necho hello'],
    ['Bottlerocket', 'bottlerocket@latest', '[settings]\nmotd = "hello"'],
  ])('that Dovetail writes for %s says what was meant', (family, alias, userData) => {
    const kubelet = { maxPods: 20, systemReserved: { cpu: '100m' }, evictionHard: { 'memory.available': '5%' } };
    const { spec } = nodeTemplate({ amiSelectorTerms: [{ alias }], userData, kubelet, instanceStorePolicy: 'RAID0' });
    const labels = { team: 'web', 'node.kubernetes.io/lifecycle': 'spot' };
    const taints = [
      { key: 'dedicated', value: 'web', effect: 'NoExecute' },
      { key: 'example.com/starting', effect: 'NoSchedule' },
    ];
    const cluster = { ...ADDRESS, serviceCidr: '10.100.0.0/16', ipFamily: 'ipv4', version: '1.34' };
    const read = readUserData(renderUserData({ cluster, spec, labels, taints }), family, ADDRESS);
    expect(read).toMatchObject({ family, labels, taints, sizing: kubelet, usesLocalDisks: true });
  });

  it('merges NodeConfigs: later values win, and flags add up', () => {
    const part = (maxPods: number, flag: string) => nodeConfig({ kubelet: { config: { maxPods }, flags: [flag] } });
    const userData = mime(
      ['application/node.eks.aws', part(10, '--node-labels="a=1,b=1"')],
      ['text/x-shellscript', 'echo hello'],
      ['application/node.eks.aws', part(20, '--node-labels=b=2')],
      ['application/node.eks.aws', part(30, '--register-with-taints=k=v:NoExecute,bare:NoSchedule')],
    );
    expect(readUserData(userData, 'Custom', ADDRESS)).toMatchObject({
      labels: { a: '1', b: '2' },
      sizing: { maxPods: 30 },
      taints: [
        { key: 'k', value: 'v', effect: 'NoExecute' },
        { key: 'bare', effect: 'NoSchedule' },
      ],
    });
  });

  it.each([
    ['another cluster', nodeConfig({ cluster: { name: 'other' } }), /name .* not that of cluster demo/],
    ['an old authority', nodeConfig({ cluster: { certificateAuthority: 'b2xk' } }), /certificateAuthority/],
    ['no service CIDR', nodeConfig({ cluster: { cidr: undefined } }), /cluster.cidr/],
    ['a reserved label', withLabels('node-role.kubernetes.io/web=true'), /may not set node-role.kubernetes.io\/web/],
    ["the cloud provider's label", withLabels('topology.k8s.io/rack=1'), /may not set/],
    ['a malformed label', withLabels('team=two words'), /must be a label value/],
    ['an unknown effect', nodeConfig({ kubelet: { flags: ['--register-with-taints=a:Never'] } }), /effect/],
    ['only a script', mime(['text/x-shellscript', 'echo hello']), /no part of type/],
    ['unfinished MIME', mime(['application/node.eks.aws', nodeConfig()]).replace('--B--', ''), /closing boundary/],
  ])('is refused for %s', (_, userData, message) => {
    expect(() => readUserData(userData, 'AL2023', ADDRESS)).toThrow(message);
  });

  it('is refused by Bottlerocket without a cluster, or as a NodeConfig', () => {
    expect(() => readUserData('[settings.kubernetes]\nmax-pods = 9', 'Bottlerocket', ADDRESS)).toThrow('cluster-name');
    expect(() => readUserData(nodeConfig(), 'Bottlerocket', ADDRESS)).toThrow('TOML');
  });
});
