import { isDeleting, type Labels, namespaceOf } from '../model/objects/meta.ts';
import type { Pod, PodSpec } from '../model/objects/pod.ts';
import { OwnerIndex } from '../model/owners.ts';
import { isBound, isDaemonPod } from '../model/pods.ts';
import { podRequests } from '../model/requests.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { required } from '../model/values/assert.ts';
import { getOrCreate } from '../model/values/collections.ts';
import type { Resources } from '../model/values/resources.ts';
import { Counters } from './counters.ts';
import { daemonPods } from './daemons.ts';
import { EVERY_ADDRESS, formatHostPort, type HostPort, hostPortsOf } from './host-ports.ts';
import { NodeRuleSets, type NodeRules, requiredSelections, selectionOf } from './node-rules.ts';
import { preferencesOf, type Relaxation, relaxations } from './preferences.ts';
import { RuleCompiler } from './rule-compiler.ts';
import { isSuccessor, successorOf } from './successors.ts';
import type { TopologyCounter, TopologyRule } from './topology-rules.ts';
import { hasClaims, NO_VOLUMES, type VolumeNeeds, Volumes } from './volumes.ts';

/** All that decides where a pod may run. Pods that no rule can tell apart share one, whatever their workloads. */
export interface PodShape {
  id: number;
  /** Never holds a zero. */
  requests: Resources;
  priority: number;
  nodeRules: NodeRules;
  hostPorts: readonly HostPort[];
  /** Counter ids for each host port. The two are the same for a port that is bound on every address. */
  portCounters: readonly { onAnyAddress: number; onOwnAddress: number }[];
  volumes: VolumeNeeds;
  topologyRules: readonly TopologyRule[];
  /** The counters that count this pod. */
  countedBy: readonly TopologyCounter[];
}

/** A pod with its shape, on a node or on its way to one. */
export interface PodInfo {
  pod: Pod;
  shape: PodShape;
}

/** A shape with some of its preferences treated as required. */
export interface ShapeVariant {
  shape: PodShape;
  /** The preferences that it does without, in words. */
  givenUp: readonly string[];
}

/** A pod's own rules about other pods. */
interface Relations {
  rules: readonly TopologyRule[];
  antiAffinityCounters: readonly TopologyCounter[];
  /** Equal for pods with the same rules and the same preferences. */
  key: string;
}

const NO_RELATIONS: Relations = { rules: [], antiAffinityCounters: [], key: '' };

/** Whether two pods differ in nothing but their names. */
function areFromOneTemplate(a: Pod, b: Pod): boolean {
  return (
    a.spec === b.spec &&
    a.metadata.labels === b.metadata.labels &&
    a.metadata.namespace === b.metadata.namespace &&
    isDeleting(a) === isDeleting(b) &&
    isSuccessor(a) === isSuccessor(b) &&
    a.status?.containerStatuses === b.status?.containerStatuses &&
    a.status?.initContainerStatuses === b.status?.initContainerStatuses
  );
}

/** Sorts pods into shapes. A shape depends on who selects it, so all pods with selectors must be known at the start. */
export class PodShapes {
  /** For each DaemonSet, the pod that it would start on a new node. */
  readonly daemons: readonly PodInfo[];

  readonly #counters = new Counters();
  readonly #nodeRules = new NodeRuleSets();
  readonly #compiler: RuleCompiler;
  readonly #volumes: Volumes;
  /** For each pod whose successor would differ from it. */
  readonly #successors = new Map<Pod, Pod>();
  readonly #relations = new Map<PodSpec, { pod: Pod; relations: Relations }>();
  readonly #byKey = new Map<string, PodShape>();
  readonly #bySpec = new Map<PodSpec, PodInfo>();
  /** One pod of each shape, whose preferences are those of all the others. */
  readonly #examples = new Map<PodShape, Pod>();
  readonly #variants = new Map<string, ShapeVariant[]>();
  readonly #portIds = new Map<string, number>();
  #count = 0;

  constructor(snapshot: Snapshot) {
    const daemons = daemonPods(snapshot);
    const pods = snapshot.pods.concat(daemons);
    let namespaces: Map<string, Labels> | undefined;
    this.#compiler = new RuleCompiler(this.#counters, this.#nodeRules, () => {
      namespaces ??= namespaceLabels(snapshot, pods);
      return namespaces;
    });
    this.#volumes = new Volumes({ ...snapshot, pods });
    const owners = new OwnerIndex(snapshot);
    for (const pod of pods) {
      this.#relationsOf(pod);
      const successor = successorOf(pod, owners);
      if (successor === pod) continue;
      this.#successors.set(pod, successor);
      this.#relationsOf(successor);
    }
    this.daemons = daemons.map((pod) => ({ pod, shape: this.of(pod) }));
  }

  /** A pod's hard rules: those that kube-scheduler filters nodes by. */
  of(pod: Pod): PodShape {
    const known = this.#bySpec.get(pod.spec);
    if (known && (known.pod === pod || (areFromOneTemplate(known.pod, pod) && !hasClaims(pod)))) return known.shape;
    const shape = this.#intern(pod);
    this.#bySpec.set(pod.spec, { pod, shape });
    return shape;
  }

  /** The shape of the pod that will replace this one. For a pod that is pending, that is its own. */
  ofSuccessor(pod: Pod): PodShape {
    return this.of(this.#successors.get(pod) ?? pod);
  }

  /** The shape of room that is kept free for a future pod. No rule counts it, and it has no ports or volumes. */
  ofRoom(requests: Resources, { selections, tolerations }: Pick<NodeRules, 'selections' | 'tolerations'>): PodShape {
    return {
      id: this.#count++,
      requests: withoutZeros({ ...requests, pods: 1 }),
      priority: 0,
      nodeRules: this.#nodeRules.of(selections, tolerations),
      hostPorts: [],
      portCounters: [],
      volumes: NO_VOLUMES,
      topologyRules: [],
      countedBy: [],
    };
  }

  /**
   * The variants to try in turn, ending with the shape itself. A variant obeys its preferences but imposes none on
   * other pods, and is counted just as the shape is.
   */
  variantsOf(shape: PodShape, softTaintsExist: boolean): ShapeVariant[] {
    const pod = required(this.#examples.get(shape), `a pod of shape ${shape.id}`);
    const { spec } = pod;
    if (!softTaintsExist && !spec.affinity && !spec.topologySpreadConstraints) return [{ shape, givenUp: [] }];
    return getOrCreate(this.#variants, `${shape.id} ${softTaintsExist}`, () =>
      relaxations(spec, softTaintsExist).map((step) => ({
        shape: this.#harden({ pod, shape }, step),
        givenUp: step.givenUp,
      })),
    );
  }

  #harden({ pod, shape }: PodInfo, { kept, avoidsSoftTaints }: Relaxation): PodShape {
    if (kept.length === 0 && !avoidsSoftTaints) return shape;
    const { selections, tolerations } = shape.nodeRules;
    const preferred = kept.flatMap((it) => (it.kind === 'nodeAffinity' ? [selectionOf('preference', [it.term])] : []));
    return {
      ...shape,
      id: this.#count++,
      nodeRules: this.#nodeRules.of([...selections, ...preferred], tolerations, avoidsSoftTaints),
      topologyRules: [...shape.topologyRules, ...kept.flatMap((it) => this.#compiler.preferred(it, pod))],
    };
  }

  #relationsOf(pod: Pod): Relations {
    if (!pod.spec.affinity && !pod.spec.topologySpreadConstraints) return NO_RELATIONS;
    const known = this.#relations.get(pod.spec);
    if (known && areFromOneTemplate(known.pod, pod)) return known.relations;
    const { rules, antiAffinityCounters } = this.#compiler.required(pod);
    let key = rules.map(keyOfRule).join();
    for (const preference of preferencesOf(pod.spec)) {
      key += `${JSON.stringify(preference)}${this.#compiler.preferred(preference, pod).map(keyOfRule)}`;
    }
    const relations = { rules, antiAffinityCounters, key };
    this.#relations.set(pod.spec, { pod, relations });
    return relations;
  }

  #intern(pod: Pod): PodShape {
    const { spec } = pod;
    const { rules, antiAffinityCounters, key: relations } = this.#relationsOf(pod);
    const volumes = hasClaims(pod) ? this.#volumes.of(pod) : undefined;
    // A DaemonSet pins each pod to a node by name. Once it is bound, that would only give each pod a shape of its own.
    const selections =
      isBound(pod) && isDaemonPod(pod) ? [] : requiredSelections(spec).concat(volumes?.selections ?? []);
    const nodeRules = this.#nodeRules.of(selections, spec.tolerations ?? []);
    const requests = withoutZeros(podRequests(pod));
    const hostPorts = hostPortsOf(spec);
    const selecting = this.#counters.selecting(pod);
    const avoiding = this.#counters.avoiding(pod);
    const mounting = volumes?.needs.awaited?.map((claim) => this.#counters.mounting(claim)) ?? [];
    const priority = spec.priority ?? 0;

    let key = `${priority}|${nodeRules.id}|${relations}|${volumes ? JSON.stringify(volumes.needs) : ''}|`;
    for (const name in requests) key += `${name}=${requests[name]},`;
    for (const port of hostPorts) key += `${formatHostPort(port)},`;
    for (const { id } of selecting) key += `${id},`;
    for (const { id } of avoiding) key += `${id},`;

    const known = this.#byKey.get(key);
    if (known) return known;

    const shape: PodShape = {
      id: this.#count++,
      requests,
      priority,
      nodeRules,
      hostPorts,
      portCounters: hostPorts.map((port) => ({
        onAnyAddress: this.#portId({ ...port, ip: EVERY_ADDRESS }),
        onOwnAddress: this.#portId(port),
      })),
      volumes: volumes?.needs ?? NO_VOLUMES,
      topologyRules: rules.concat(
        avoiding.map(
          (counter): TopologyRule => ({
            kind: 'othersAntiAffinity',
            counter,
            self: antiAffinityCounters.includes(counter),
          }),
        ),
        mounting.map((counter) => ({ kind: 'affinity', counter, self: true, group: [counter] })),
      ),
      countedBy: selecting.concat(antiAffinityCounters, mounting),
    };
    this.#byKey.set(key, shape);
    this.#examples.set(shape, pod);
    return shape;
  }

  #portId(port: HostPort): number {
    return getOrCreate(this.#portIds, formatHostPort(port), () => this.#counters.nextId());
  }
}

function keyOfRule(rule: TopologyRule): string {
  return `${rule.kind}${rule.counter.id}${rule.kind === 'spread' ? `/${rule.maxSkew}/${rule.minDomains}` : ''}`;
}

function withoutZeros(requests: Resources): Resources {
  if (!Object.values(requests).includes(0)) return requests;
  return Object.fromEntries(Object.entries(requests).filter(([, amount]) => amount > 0));
}

/** Every namespace has its name as a label, including one that the snapshot knows only from its pods. */
function namespaceLabels({ namespaces }: Snapshot, pods: readonly Pod[]): Map<string, Labels> {
  const declared = new Map(namespaces.map(({ metadata }) => [metadata.name, metadata.labels]));
  const names = [...new Set([...declared.keys(), ...pods.map(namespaceOf)])].sort();
  return new Map(names.map((name) => [name, { ...declared.get(name), 'kubernetes.io/metadata.name': name }]));
}
