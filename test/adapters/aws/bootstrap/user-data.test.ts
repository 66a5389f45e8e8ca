import fc from 'fast-check';
import { parse as parseToml, stringify as toToml } from 'smol-toml';
import { describe, expect, it } from 'vitest';
import type { BootstrapConfig } from '../../../../lib/adapters/aws/bootstrap/bootstrap.ts';
import { renderUserData } from '../../../../lib/adapters/aws/bootstrap/user-data.ts';
import type { ClusterInfo } from '../../../../lib/controllers/ports/cloud.ts';
import { GATE_TAINT } from '../../../../lib/model/values/names.ts';
import { nodeTemplate } from '../../../support/builders.ts';
import { documentsIn } from '../../../support/yaml.ts';

type Spec = Parameters<typeof nodeTemplate>[0];

const cluster: ClusterInfo = {
  name: 'demo',
  createdAt: '2026-01-01T00:00:00.000Z',
  version: '1.34',
  endpoint: 'https://127.0.0.1:1',
  certificateAuthority: 'Y2E=',
  serviceCidr: '172.20.0.0/16',
  ipFamily: 'ipv4',
};

const render = (spec: Spec, rest: Partial<BootstrapConfig> = {}) =>
  renderUserData({ cluster, spec: nodeTemplate(spec).spec, labels: {}, taints: [GATE_TAINT], ...rest });

/** Reads MIME without the code under test. */
function partsOf(document: string) {
  const boundary = /boundary="(.*)"/.exec(document)![1];
  const [, ...parts] = document.split(`\n--${boundary}`);
  expect(parts.pop()).toBe('--\n');
  return parts.map((part) => ({
    headers: part.slice(1, part.indexOf('\n\n')),
    body: part.slice(part.indexOf('\n\n') + 2),
  }));
}

const nodeConfigOf = (document: string) => documentsIn(partsOf(document).at(-1)!.body)[0];

describe('AL2023 user data', () => {
  it('tells nodeadm the cluster, labels, taints, kubelet settings and disks', () => {
    const taints = [{ key: 'gpu', value: 'no', effect: 'NoSchedule' as const }, GATE_TAINT];
    const spec: Spec = { instanceStorePolicy: 'RAID0', kubelet: { maxPods: 50, kubeReserved: { cpu: 1 } } };
    expect(nodeConfigOf(render(spec, { labels: { team: 'web', empty: '' }, taints }))).toEqual({
      apiVersion: 'node.eks.aws/v1alpha1',
      kind: 'NodeConfig',
      spec: {
        cluster: {
          name: 'demo',
          apiServerEndpoint: cluster.endpoint,
          certificateAuthority: 'Y2E=',
          cidr: '172.20.0.0/16',
        },
        instance: { localStorage: { strategy: 'RAID0' } },
        kubelet: {
          config: { maxPods: 50, kubeReserved: { cpu: '1' }, registerWithTaints: taints },
          flags: ['--node-labels=empty=,team=web'],
        },
      },
    });
  });

  it.each([
    ['node-role.kubernetes.io/worker', false],
    ['node-restriction.kubernetes.io/team', false],
    ['kubernetes.io/role', false],
    ['kops.k8s.io/group', false],
    ['node.kubernetes.io/instance-type', false],
    ['karpenter.k8s.aws/instance-family', false],
    ['node.kubernetes.io/lifecycle', true],
    ['cluster.x-k8s.io/name', true],
    ['karpenter.sh/capacity-type', true],
  ])('hands the kubelet the label %s: %s', (key, isHanded) => {
    expect(render({}, { labels: { [key]: 'x' } }).includes(`${key}=x`)).toBe(isHanded);
  });

  it('refuses a label that would spill into other flags', () => {
    expect(() => render({}, { labels: { team: 'a --v=9' } })).toThrow('"team=a --v=9" is not a valid node label');
  });

  it.each([
    ['a script', '#!/bin/sh\necho hi\n', 'text/x-shellscript', ''],
    ['a script with no interpreter', 'echo hi\n', 'text/x-shellscript', '#!/bin/bash\n'],
    ['a cloud-config', '#cloud-config\npackages: [jq]\n', 'text/cloud-config', ''],
    ['a NodeConfig', '---\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n', 'application/node.eks.aws', ''],
  ])('puts %s before its own part', (_, userData, type, prefix) => {
    expect(partsOf(render({ userData }))).toMatchObject([
      { headers: `Content-Type: ${type}`, body: prefix + userData },
      { headers: 'Content-Type: application/node.eks.aws' },
    ]);
  });

  const parts =
    '--//\nContent-Type: text/x-shellscript\nContent-Transfer-Encoding: base64\n\naGk=\n--//\nContent-Type: text/cloud-config\n\nx: 1\n';
  const mime = (ending: string) =>
    `MIME-Version: 1.0\nContent-Type: multipart/mixed;\n boundary="//"\n\n${parts}${ending}`;

  it.each([
    ['closed', mime('--//--\nepilogue')],
    ['left open', mime('--//\n')],
    ['with CRLF', mime('--//--').replaceAll('\n', '\r\n')],
  ])("carries over the parts of a user's MIME, %s", (_, userData) => {
    expect(partsOf(render({ userData })).slice(0, -1)).toEqual([
      { headers: 'Content-Type: text/x-shellscript\nContent-Transfer-Encoding: base64', body: 'aGk=' },
      { headers: 'Content-Type: text/cloud-config', body: 'x: 1' },
    ]);
  });

  it.each([
    ['Content-Type: multipart/mixed\n\ntext', 'names no boundary'],
    ['Content-Type: multipart/mixed; boundary=A\n\n--B\n', 'no line starts a MIME part with --A'],
    ['[settings.kubernetes]\n', 'Bottlerocket TOML'],
    ['apiVersion: node.eks.aws/v1alpha1\nspec:\n   kubelet: {}\n  instance: {}\n', 'not valid YAML at its line 4$'],
    [mime('--//\nContent-Type: application/node.eks.aws\n\nkind: NodeConfig\n\tspec: {}\n'), 'not valid YAML'],
  ])('refuses %j', (userData, cause) => {
    expect(() => render({ userData })).toThrow(new RegExp(`^spec.userData: .*${cause}`));
  });

  it('keeps any script whole, whatever delimiters it holds', () => {
    const line = fc.oneof(
      fc.string({ unit: 'grapheme' }),
      fc.constantFrom('--dovetail-0-part', '--dovetail-1-part--', '', 'Content-Type: x'),
    );
    const holds = fc.property(fc.array(line), (lines) => {
      const userData = ['#!/bin/sh', ...lines].join('\n');
      expect(
        partsOf(render({ userData }))
          .slice(0, -1)
          .map(({ body }) => body),
      ).toEqual([userData]);
    });
    fc.assert(holds, { seed: 1 });
  });
});

describe('Bottlerocket user data', () => {
  const bottlerocket = (spec: Spec, rest?: Partial<BootstrapConfig>) =>
    render({ amiSelectorTerms: [{ alias: 'bottlerocket@latest' }], ...spec }, rest);

  it("merges its settings over the user's, and keeps the rest", () => {
    const userData =
      '[settings.kubernetes]\ncluster-name = "other"\nkube-api-qps = 30\n[settings.kubernetes.node-labels]\nown = "yes"';
    const taints = [
      GATE_TAINT,
      { key: 'a', value: '1', effect: 'NoSchedule' },
      { key: 'a', effect: 'NoExecute' },
    ] as const;
    const kubelet = { maxPods: 50, evictionHard: { 'memory.available': '5%' } };
    expect(
      parseToml(bottlerocket({ userData, kubelet }, { labels: { 'dovetail.sh/provisioner': 'web' }, taints })),
    ).toEqual({
      settings: {
        kubernetes: {
          'cluster-name': 'demo',
          'api-server': cluster.endpoint,
          'cluster-certificate': 'Y2E=',
          'cluster-dns-ip': '172.20.0.10',
          'kube-api-qps': 30,
          'max-pods': 50,
          'node-labels': { own: 'yes', 'dovetail.sh/provisioner': 'web' },
          'node-taints': { [GATE_TAINT.key]: [':NoSchedule'], a: ['1:NoSchedule', ':NoExecute'] },
          'eviction-hard': expect.objectContaining({ 'memory.available': '5%', 'nodefs.available': '10%' }),
        },
      },
    });
  });

  it('keeps integers and floats apart', () => {
    const text = bottlerocket({
      userData: '[settings.x]\nratio = 1.0\nlimit = 9223372036854775807',
      kubelet: { maxPods: 50 },
    });
    expect(text.split('\n')).toEqual(
      expect.arrayContaining(['ratio = 1.0', 'limit = 9223372036854775807', 'max-pods = 50']),
    );
  });

  it('finds DNS in an IPv6 cluster, and stripes local disks', () => {
    const text = bottlerocket(
      { instanceStorePolicy: 'RAID0' },
      { cluster: { ...cluster, serviceCidr: 'fd12:3456::/108' } },
    );
    expect(text).toContain('cluster-dns-ip = "fd12:3456::a"');
    expect(text).toContain('[settings.bootstrap-commands.000-mount-instance-storage]');
  });

  it('says where TOML is broken without quoting it', () => {
    const broken = () => bottlerocket({ userData: '[settings]\npassword = private' });
    expect(broken).toThrow(/^spec.userData: Bottlerocket takes TOML; line 2/);
    expect(broken).not.toThrow(/private/);
  });

  it('keeps any string as it was', () => {
    const holds = fc.property(fc.string({ unit: 'binary' }), (motd) => {
      expect(parseToml(bottlerocket({ userData: toToml({ settings: { motd } }) }))).toHaveProperty(
        'settings.motd',
        motd,
      );
    });
    fc.assert(holds, { seed: 1 });
  });
});

describe('Custom user data', () => {
  it('goes as written, up to 16 KB counted in bytes', () => {
    const userData = 'é'.repeat(8192);
    expect(render({ amiFamily: 'Custom', userData })).toBe(userData);
    expect(() => render({ amiFamily: 'Custom', userData: `${userData}.` })).toThrow('16385');
  });
});
