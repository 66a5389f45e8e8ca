import { z } from 'zod';
import { labelsSchema, metadataSchema } from '../../model/objects/meta.ts';
import { type Container, type PodSpec, tolerationSchema } from '../../model/objects/pod.ts';
import { resourceListSchema } from '../../model/values/resources.ts';

/* What the API server and its admission plugins do to a pod before any scheduler sees it. */

export const runtimeClassSchema = z.object({
  metadata: metadataSchema,
  overhead: z.object({ podFixed: resourceListSchema.optional() }).optional(),
  scheduling: z
    .object({ nodeSelector: labelsSchema.optional(), tolerations: z.array(tolerationSchema).optional() })
    .optional(),
});

export const priorityClassSchema = z.object({
  metadata: metadataSchema,
  value: z.int().default(0),
  globalDefault: z.boolean().optional(),
});

interface PodClasses {
  runtimeClasses: readonly z.infer<typeof runtimeClassSchema>[];
  priorityClasses: readonly z.infer<typeof priorityClassSchema>[];
}

const BUILT_IN_PRIORITIES = [
  ['system-cluster-critical', 2_000_000_000],
  ['system-node-critical', 2_000_001_000],
] as const;

/** Makes a function that admits a pod's spec. Admitting one twice changes nothing more. */
export function createAdmitter(classes: PodClasses, warn: (message: string) => void): (spec: PodSpec) => PodSpec {
  const runtimeClasses = new Map(classes.runtimeClasses.map((each) => [each.metadata.name, each]));
  const priorities = new Map<string, number>(BUILT_IN_PRIORITIES);
  for (const { metadata, value } of classes.priorityClasses) priorities.set(metadata.name, value);
  const defaultPriority = classes.priorityClasses.find(({ globalDefault }) => globalDefault)?.value;

  const withPriority = (spec: PodSpec): PodSpec => {
    const name = spec.priorityClassName;
    const priority = spec.priority ?? (name ? priorities.get(name) : defaultPriority);
    if (name && priority === undefined) warn(`PriorityClass ${name} is not in the input, so its pods have priority 0`);
    return priority === undefined ? spec : { ...spec, priority };
  };

  const withRuntime = (spec: PodSpec): PodSpec => {
    const name = spec.runtimeClassName;
    if (!name) return spec;
    const runtime = runtimeClasses.get(name);
    if (!runtime) {
      if (!spec.overhead && !spec.nodeName)
        warn(`RuntimeClass ${name} is not in the input, so no overhead is added for it`);
      return spec;
    }
    const tolerations = [...(spec.tolerations ?? []), ...(runtime.scheduling?.tolerations ?? [])];
    return {
      ...spec,
      overhead: spec.overhead ?? runtime.overhead?.podFixed,
      nodeSelector: { ...runtime.scheduling?.nodeSelector, ...spec.nodeSelector },
      tolerations: [...new Map(tolerations.map((each) => [JSON.stringify(each), each])).values()],
    };
  };

  return (spec) => withRuntime(withPriority(withContainerDefaults(spec)));
}

function withContainerDefaults(spec: PodSpec): PodSpec {
  const defaulted = (container: Container): Container => {
    const { resources, ports } = container;
    const result = { ...container };
    if (resources?.limits)
      result.resources = { ...resources, requests: { ...resources.limits, ...resources.requests } };
    if (spec.hostNetwork && ports) {
      result.ports = ports.map((port) => ({ ...port, hostPort: port.hostPort || port.containerPort }));
    }
    return result;
  };
  const initContainers = spec.initContainers?.map(defaulted);
  return { ...spec, containers: spec.containers.map(defaulted), ...(initContainers && { initContainers }) };
}
