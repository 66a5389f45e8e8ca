import type { PodAffinityTerm } from '../../../lib/model/objects/pod.ts';
import type { LabelSelector } from '../../../lib/model/objects/selectors.ts';
import { LABEL } from '../../../lib/model/values/names.ts';
import { nodeAffinity } from './node-themes.ts';
import { NAMESPACES, type Setup, ZONES } from './setup.ts';

/* Themes that relate a pod to other pods. */

function crowd(s: Setup, least: number, most: number) {
  return s.times(least, most, () => {
    const namespace = s.pick(['red', 'red', 'red', 'red', 'green', 'blue']);
    const running = s.run(s.pick([...s.nodes, ...s.targets]), { namespace, labels: s.podLabels() });
    if (s.chance(0.2)) s.terminating.push(running);
    return running;
  });
}

function selector(s: Setup): LabelSelector | undefined {
  const key = s.key('app');
  if (s.chance(0.5)) return { matchLabels: { [key]: 'web' } };
  if (s.chance(0.25)) return s.pick([{}, undefined]);
  return {
    matchExpressions: [
      s.chance(0.7)
        ? { key, operator: s.pick(['In', 'NotIn']), values: s.some(['web', 'db']) }
        : { key, operator: s.pick(['Exists', 'Exists', 'DoesNotExist']) },
    ],
  };
}

function term(s: Setup): PodAffinityTerm {
  const labelSelector = selector(s);
  const narrowing = labelSelector && s.maybe(0.35, () => s.pick(['matchLabelKeys', 'mismatchLabelKeys']));
  return {
    topologyKey: s.key(s.pick(['zone', 'zone', 'host', 'rack'])),
    labelSelector,
    namespaces: s.maybe(0.25, () => s.some(Object.keys(NAMESPACES))),
    namespaceSelector: s.maybe(0.35, () =>
      s.pick<LabelSelector>([
        {},
        { matchLabels: { tier: s.pick(['front', 'back']) } },
        { matchLabels: { 'kubernetes.io/metadata.name': s.pick(['red', 'green']) } },
      ]),
    ),
    ...(narrowing && { [narrowing]: [s.key('version')] }),
  };
}

function terms(s: Setup) {
  return {
    requiredDuringSchedulingIgnoredDuringExecution: s.times(1, 2, () => term(s)),
    preferredDuringSchedulingIgnoredDuringExecution: s.maybe(0.3, () => [{ weight: 100, podAffinityTerm: term(s) }]),
  };
}

export function podAffinity(s: Setup) {
  crowd(s, 0, 5);
  s.candidate.spec.affinity = { ...s.candidate.spec.affinity, podAffinity: terms(s) };
}

export function podAntiAffinity(s: Setup) {
  crowd(s, 2, 4);
  s.candidate.spec.affinity = { ...s.candidate.spec.affinity, podAntiAffinity: terms(s) };
}

/** Only their anti-affinity binds the candidate. Their affinity must not. */
export function othersAffinity(s: Setup) {
  for (const { spec } of crowd(s, 2, 3)) spec.affinity = { podAntiAffinity: terms(s), podAffinity: terms(s) };
}

export function spread(s: Setup) {
  crowd(s, 3, 7);
  const policy = () => s.pick([undefined, 'Honor', 'Ignore']);
  const keys = new Set(s.times(1, 2, () => s.pick([s.key('zone'), s.key('zone'), s.key('rack'), LABEL.hostname])));
  s.candidate.spec.topologySpreadConstraints = [...keys].map((topologyKey) => {
    const hard = s.chance(0.9);
    const labelSelector = selector(s);
    return {
      topologyKey,
      labelSelector,
      maxSkew: s.pick([1, 1, 1, 2]),
      whenUnsatisfiable: hard ? 'DoNotSchedule' : 'ScheduleAnyway',
      minDomains: hard ? s.maybe(0.3, () => s.pick([2, 3])) : undefined,
      matchLabelKeys: labelSelector && s.maybe(0.25, () => [s.key('version')]),
      nodeAffinityPolicy: policy(),
      nodeTaintsPolicy: policy(),
    };
  });
  if (s.chance(0.2)) nodeAffinity(s);
}

/** The target holds a matching pod, so the verdict turns on whether the empty nodes count as domains. */
export function spreadDomains(s: Setup) {
  const [target, ...others] = s.nodes;
  const { metadata, spec } = s.candidate;
  s.run(target!, { labels: metadata.labels });
  const welcome = { [s.key('pool')]: 'main' };
  Object.assign(target!.metadata.labels!, welcome, { [s.key('zone')]: ZONES[0], [s.key('rack')]: '1' });
  for (const other of others) {
    const trait = s.pick(['tainted', 'unwanted', 'rackless', 'occupied']);
    if (trait !== 'unwanted') Object.assign(other.metadata.labels!, welcome);
    if (trait === 'tainted') other.spec.taints = [{ key: 'other', effect: s.pick(['NoSchedule', 'PreferNoSchedule']) }];
    if (trait === 'rackless') delete other.metadata.labels![s.key('rack')];
    if (trait === 'occupied') s.run(other, { labels: metadata.labels });
  }
  spec.nodeSelector = welcome;
  const common = { whenUnsatisfiable: 'DoNotSchedule', labelSelector: { matchLabels: metadata.labels } } as const;
  const topologyKey = s.pick([s.key('zone'), LABEL.hostname]);
  spec.topologySpreadConstraints = [
    {
      ...common,
      topologyKey,
      maxSkew: 1,
      minDomains: s.maybe(0.3, () => 2),
      nodeAffinityPolicy: s.pick([undefined, 'Honor', 'Ignore']),
      nodeTaintsPolicy: s.pick([undefined, 'Honor', 'Honor', 'Ignore']),
    },
    ...(s.chance(0.6) ? [{ ...common, topologyKey: s.key('rack'), maxSkew: 9 }] : []),
  ];
}
