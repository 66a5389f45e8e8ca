import type { PodAffinityTerm, SpreadConstraint } from '../../lib/model/objects/pod.ts';
import type { NodeSelectorTerm } from '../../lib/model/objects/selectors.ts';
import { LABEL } from '../../lib/model/values/names.ts';

/* Short spellings of the scheduling fields of a pod's spec. */

export const app = (name: string) => ({ matchLabels: { app: name } });

export const inZones = (...values: string[]): NodeSelectorTerm => ({
  matchExpressions: [{ key: LABEL.zone, operator: 'In', values }],
});

export const onNodes = (...nodeSelectorTerms: NodeSelectorTerm[]) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});

export const term = (name: string, fields: Partial<PodAffinityTerm> = {}): PodAffinityTerm => ({
  topologyKey: LABEL.zone,
  labelSelector: app(name),
  ...fields,
});

export const near = (...terms: PodAffinityTerm[]) => ({
  affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
});

export const awayFrom = (...terms: PodAffinityTerm[]) => ({
  affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
});

export const spread = (name: string, fields: Partial<SpreadConstraint> = {}) => ({
  topologySpreadConstraints: [{ ...term(name), maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' as const, ...fields }],
});

export const listening = (hostPort: number, fields: { hostIP?: string; protocol?: string } = {}) => ({
  containers: [{ ports: [{ hostPort, ...fields }] }],
});

export const mounting = (...claims: string[]) => ({
  volumes: claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
});
