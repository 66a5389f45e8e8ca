import { load } from 'js-yaml';
import { z } from 'zod';
import { taintSchema } from '../../lib/model/objects/node.ts';
import { mergePatch } from '../kubernetes/merge-patch.ts';
import { BootstrapError, type KubeletBootstrap, parseOrThrow, sizingSchema, taintOf } from './bootstrap.ts';

const nonEmpty = z.string().min(1);

const documentSchema = z.object({
  apiVersion: z.literal('node.eks.aws/v1alpha1'),
  kind: z.literal('NodeConfig'),
  spec: z.looseObject({ kubelet: z.looseObject({ flags: z.array(z.string()).optional() }).nullish() }).nullish(),
});

const specSchema = z.object({
  cluster: z.object({ name: nonEmpty, apiServerEndpoint: nonEmpty, certificateAuthority: nonEmpty, cidr: nonEmpty }),
  featureGates: z.record(z.string(), z.boolean()).optional(),
  instance: z.object({ localStorage: z.object({ strategy: z.string().optional() }).optional() }).optional(),
  kubelet: z
    .object({ config: sizingSchema.extend({ registerWithTaints: z.array(taintSchema).optional() }).optional() })
    .optional(),
});

/** Reads AL2023's user data: a NodeConfig, or MIME parts whose NodeConfigs are merged, with later values winning. */
export function readNodeConfig(userData: string): KubeletBootstrap {
  const specs = nodeConfigsIn(userData).map(
    (text) => parseOrThrow(documentSchema, load(text), 'A NodeConfig').spec ?? {},
  );
  if (specs.length === 0) throw new BootstrapError('The user data has no part of type application/node.eks.aws');
  const merged = specs.reduce<unknown>((all, spec) => mergePatch(all, spec), {});
  const { cluster, featureGates, instance, kubelet } = parseOrThrow(specSchema, merged, "The NodeConfig's spec");
  const { registerWithTaints = [], ...sizing } = kubelet?.config ?? {};

  // Flags add up instead of replacing each other, and win over the configuration.
  const flags = specs.flatMap((spec) => spec.kubelet?.flags ?? []);
  const flaggedTaints = valuesOf(flags, '--register-with-taints').map((taint) => {
    const [, key = '', rest = ''] = /^([^=:]*)=?(.*)$/s.exec(taint) ?? [];
    return taintOf(key, rest);
  });
  const maxPods = valuesOf(flags, '--max-pods').at(-1);
  return {
    family: 'AL2023',
    cluster: { ...cluster, endpoint: cluster.apiServerEndpoint },
    labels: Object.fromEntries(valuesOf(flags, '--node-labels').map(labelOf)),
    taints: flaggedTaints.length > 0 ? flaggedTaints : registerWithTaints,
    sizing: maxPods ? parseOrThrow(sizingSchema, { ...sizing, maxPods: Number(maxPods) }, '--max-pods') : sizing,
    usesLocalDisks: instance?.localStorage?.strategy?.startsWith('RAID') ?? false,
    isNamedByInstanceId: featureGates?.InstanceIdNodeName ?? false,
  };
}

function nodeConfigsIn(userData: string): string[] {
  const { headers, body } = splitMessage(userData);
  const [, quoted, bare] =
    /^content-type:\s*multipart\/[^;]+;\s*boundary=(?:"([^"]+)"|([^\s;]+))/im.exec(headers) ?? [];
  const boundary = quoted ?? bare;
  if (!boundary) return [userData];
  const [, ...parts] = `\n${body}`.split(`\n--${boundary}`);
  if (!parts.pop()?.startsWith('--')) throw new BootstrapError('The MIME user data lacks its closing boundary');
  return parts
    .map(splitMessage)
    .filter((part) => /^content-type:\s*application\/node\.eks\.aws/im.test(part.headers))
    .map((part) => (/^content-transfer-encoding:\s*base64/im.test(part.headers) ? decode(part.body) : part.body));
}

function splitMessage(text: string): { headers: string; body: string } {
  const [headers = '', ...paragraphs] = text.replaceAll('\r\n', '\n').split('\n\n');
  return { headers, body: paragraphs.join('\n\n') };
}

function decode(base64: string): string {
  return Buffer.from(base64, 'base64').toString();
}

/** The comma-separated values of every occurrence of a flag. systemd strips the quotes on the way to the kubelet. */
function valuesOf(flags: string[], name: string): string[] {
  return flags
    .filter((flag) => flag.startsWith(`${name}=`))
    .flatMap((flag) =>
      flag
        .slice(name.length + 1)
        .replaceAll('"', '')
        .split(','),
    )
    .filter(Boolean);
}

function labelOf(pair: string): [string, string] {
  const split = pair.indexOf('=');
  if (split < 0) throw new BootstrapError(`--node-labels has ${JSON.stringify(pair)}, which is not KEY=VALUE`);
  return [pair.slice(0, split), pair.slice(split + 1)];
}
