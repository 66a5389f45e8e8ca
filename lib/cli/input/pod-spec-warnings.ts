import type { Container, PodSpec } from '../../model/objects/pod.ts';
import { parseAmount } from '../../model/values/resources.ts';
import { suggestion } from './manifests/spelling.ts';
import { type Path, quote } from './manifests/values.ts';

/** Something in a pod's spec that a plan can be made with, though the API server would refuse it. */
interface SpecWarning {
  path: Path;
  message: string;
}

const STANDARD_RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];
const TOLERATION_VALUES = {
  operator: ['Equal', 'Exists', 'Gt', 'Lt'],
  effect: ['NoSchedule', 'PreferNoSchedule', 'NoExecute'],
};

/** The mistakes that change a plan. Without a warning, they would show only as a puzzling refusal or a wrong price. */
export function podSpecWarnings(spec: PodSpec): SpecWarning[] {
  return [...resourceWarnings(spec), ...tolerationWarnings(spec), ...affinityWarnings(spec)];
}

function resourceWarnings(spec: PodSpec): SpecWarning[] {
  return (['containers', 'initContainers'] as const).flatMap((list) =>
    (spec[list] ?? []).flatMap((container, index) => [...containerWarnings(container, [list, index, 'resources'])]),
  );
}

function* containerWarnings({ resources }: Container, at: Path): Generator<SpecWarning> {
  const { requests = {}, limits = {} } = resources ?? {};
  for (const name of Object.keys({ ...limits, ...requests })) {
    const [request, limit] = [requests[name], limits[name]];
    const path = [...at, request === undefined ? 'limits' : 'requests', name];
    if (!STANDARD_RESOURCES.includes(name) && !/\/|^hugepages-/.test(name)) {
      yield { path, message: `there is no such resource${suggestion(name, STANDARD_RESOURCES)}` };
    } else if (request !== undefined && limit !== undefined && parseAmount(name, request) > parseAmount(name, limit)) {
      yield { path, message: `${quote(request)} is more than the limit of ${quote(limit)}` };
    }
  }
}

function* tolerationWarnings({ tolerations = [] }: PodSpec): Generator<SpecWarning> {
  for (const [index, toleration] of tolerations.entries()) {
    for (const field of ['operator', 'effect'] as const) {
      const [value, known] = [toleration[field], TOLERATION_VALUES[field]];
      if (!value || known.includes(value)) continue;
      yield {
        path: ['tolerations', index, field],
        message: `${quote(value)} is no ${field}${suggestion(value, known)}`,
      };
    }
  }
}

function* affinityWarnings({ affinity }: PodSpec): Generator<SpecWarning> {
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
      yield { path, message: `${operator} takes ${needed}; found ${quote(values)}` };
    }
  }
}

function neededValues(operator: string, count: number): string | undefined {
  if (operator === 'In' || operator === 'NotIn') return count === 0 ? 'at least one value' : undefined;
  if (operator === 'Gt' || operator === 'Lt') return count === 1 ? undefined : 'exactly one value';
  return count === 0 ? undefined : 'no values';
}
