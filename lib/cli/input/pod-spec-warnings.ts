import type { Container, PodSpec } from '../../model/objects/pod.ts';
import { parseAmount } from '../../model/values/resources.ts';
import { suggestion } from './manifests/spelling.ts';
import { type Path, quote } from './manifests/values.ts';

/** Something in a pod's spec that a plan can be made with, though the API server would refuse it. */
export interface Slip {
  path: Path;
  complaint: string;
}

const STANDARD_RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];
const TOLERATION_WORDS = {
  operator: ['Equal', 'Exists', 'Gt', 'Lt'],
  effect: ['NoSchedule', 'PreferNoSchedule', 'NoExecute'],
};

/** The slips that change a plan. Left unsaid, they would show only as a puzzling refusal or a wrong price. */
export function slipsIn(spec: PodSpec): Slip[] {
  return [...resourceSlips(spec), ...tolerationSlips(spec), ...affinitySlips(spec)];
}

function resourceSlips(spec: PodSpec): Slip[] {
  return (['containers', 'initContainers'] as const).flatMap((list) =>
    (spec[list] ?? []).flatMap((container, index) => [...containerSlips(container, [list, index, 'resources'])]),
  );
}

function* containerSlips({ resources }: Container, at: Path): Generator<Slip> {
  const { requests = {}, limits = {} } = resources ?? {};
  for (const name of Object.keys({ ...limits, ...requests })) {
    const [request, limit] = [requests[name], limits[name]];
    const path = [...at, request === undefined ? 'limits' : 'requests', name];
    if (!STANDARD_RESOURCES.includes(name) && !/\/|^hugepages-/.test(name)) {
      yield { path, complaint: `there is no such resource${suggestion(name, STANDARD_RESOURCES)}` };
    } else if (request !== undefined && limit !== undefined && parseAmount(name, request) > parseAmount(name, limit)) {
      yield { path, complaint: `${quote(request)} is more than the limit of ${quote(limit)}` };
    }
  }
}

function* tolerationSlips({ tolerations = [] }: PodSpec): Generator<Slip> {
  for (const [index, toleration] of tolerations.entries()) {
    for (const field of ['operator', 'effect'] as const) {
      const [word, known] = [toleration[field], TOLERATION_WORDS[field]];
      if (!word || known.includes(word)) continue;
      yield {
        path: ['tolerations', index, field],
        complaint: `${quote(word)} is no ${field}${suggestion(word, known)}`,
      };
    }
  }
}

function* affinitySlips({ affinity }: PodSpec): Generator<Slip> {
  const required = 'requiredDuringSchedulingIgnoredDuringExecution';
  for (const [term, { matchExpressions = [] }] of (
    affinity?.nodeAffinity?.[required]?.nodeSelectorTerms ?? []
  ).entries()) {
    for (const [index, { operator, values = [] }] of matchExpressions.entries()) {
      const needed = neededValues(operator, values.length);
      if (!needed) continue;
      const path = [
        'affinity',
        'nodeAffinity',
        required,
        'nodeSelectorTerms',
        term,
        'matchExpressions',
        index,
        'values',
      ];
      yield { path, complaint: `${operator} takes ${needed}; found ${quote(values)}` };
    }
  }
}

function neededValues(operator: string, count: number): string | undefined {
  if (operator === 'In' || operator === 'NotIn') return count === 0 ? 'at least one value' : undefined;
  if (operator === 'Gt' || operator === 'Lt') return count === 1 ? undefined : 'exactly one value';
  return count === 0 ? undefined : 'no values';
}
