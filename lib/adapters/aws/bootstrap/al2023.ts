import { DEFAULT_SCHEMA, loadAll, YAMLException } from 'js-yaml';
import { FOREIGN_TAGS } from '../../../model/values/yaml-tags.ts';
import { misconfigured } from '../api/template-error.ts';
import { asStrings, type BootstrapConfig } from './bootstrap.ts';
import { isMime, joinMime, mimePart, plainBodyOf, splitMime } from './mime.ts';

const NODE_CONFIG = 'application/node.eks.aws';

/** nodeadm merges every NodeConfig in order and the last one wins, so ours follows the user's parts. */
export function al2023UserData(bootstrap: BootstrapConfig): string {
  // JSON is YAML in which no value, such as `no` or `1e3`, can be mistaken for another type.
  const ours = mimePart(NODE_CONFIG, `${JSON.stringify(nodeConfig(bootstrap), undefined, 1)}\n`);
  const { userData } = bootstrap.spec;
  const theirs = userData ? usersParts(userData) : [];
  for (const part of theirs) checkNodeConfig(part);
  return joinMime([...theirs, ours]);
}

/** nodeadm gives up on a part that it cannot parse, and the instance is then paid for until its registration times out. */
function checkNodeConfig(part: string): void {
  const text = plainBodyOf(part, NODE_CONFIG);
  if (!text) return;
  try {
    // `json` allows a repeated key, as nodeadm does.
    loadAll(text, undefined, { schema: DEFAULT_SCHEMA.extend(FOREIGN_TAGS), json: true });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The parser's message quotes the user data, which may hold secrets.
    throw misconfigured('userData', `a NodeConfig is not valid YAML at its line ${error.mark.line + 1}`);
  }
}

function nodeConfig({ cluster, spec, labels, taints }: BootstrapConfig): object {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  return {
    apiVersion: 'node.eks.aws/v1alpha1',
    kind: 'NodeConfig',
    spec: {
      cluster: {
        name: cluster.name,
        apiServerEndpoint: cluster.endpoint,
        certificateAuthority: cluster.certificateAuthority,
        cidr: cluster.serviceCidr,
      },
      instance: spec.instanceStorePolicy && { localStorage: { strategy: spec.instanceStorePolicy } },
      kubelet: {
        config: {
          ...spec.kubelet,
          kubeReserved: asStrings(spec.kubelet?.kubeReserved),
          systemReserved: asStrings(spec.kubelet?.systemReserved),
          registerWithTaints: taints.map(({ key, value, effect }) => ({ key, value, effect })),
        },
        flags: pairs.length > 0 ? [`--node-labels=${pairs.join(',')}`] : [],
      },
    },
  };
}

function usersParts(userData: string): string[] {
  const text = userData.trimStart();
  if (text === '') return [];
  if (isMime(text)) return splitMime(text);
  if (text.startsWith('#!')) return [mimePart('text/x-shellscript', text)];
  if (text.startsWith('#cloud-config')) return [mimePart('text/cloud-config', text)];
  if (text.startsWith('#cloud-boothook')) return [mimePart('text/cloud-boothook', text)];
  if (/apiVersion["']?\s*:\s*["']?node\.eks\.aws\//.test(text)) return [mimePart(NODE_CONFIG, userData)];
  if (/^\[settings[.\]]/m.test(text))
    throw misconfigured('userData', 'it is Bottlerocket TOML, but the image is AL2023');
  // cloud-init runs a script as a program, which fails without an interpreter line.
  return [mimePart('text/x-shellscript', `#!/bin/bash\n${text}`)];
}
