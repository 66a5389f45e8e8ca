import type { Limits } from '../../model/api/fields.ts';
import type { SettingsSpec } from '../../model/api/settings.ts';
import type { Catalog } from '../../model/catalog/catalog.ts';
import type { Node } from '../../model/objects/node.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { formatResources, sumResources } from '../../model/values/resources.ts';
import type { ClusterState } from '../../scheduling/cluster-state.ts';
import type { NodeState } from '../../scheduling/node-state.ts';
import type { PodInfo, PodShape, PodShapes } from '../../scheduling/shapes.ts';
import type { TopologyCounter } from '../../scheduling/topology-rules.ts';
import { NO_VOLUMES } from '../../scheduling/volumes.ts';
import { type ClusterNode, clusterNodesOf } from '../cluster/nodes.ts';
import { formatLimitSetting, type Limit, limitsOf } from '../offerings/limits.ts';

export interface Whole {
  snapshot: Snapshot;
  catalog: Catalog;
  settings: SettingsSpec;
  /** It grows as moves are accepted. */
  fleet: readonly ClusterNode[];
  cluster: ClusterState;
  shapes: PodShapes;
}

/**
 * Cuts a cluster down to what bears on a few pods, so that `plan` takes as long for a move among 1,000 nodes as among
 * 50. On a node that is offered, the pods that only take up room are lumped into one. Of the other nodes, one stands
 * for all that differ from it only by name: it takes no pod, keeps their topology domains alive, and carries those of
 * their pods that the moving pods' rules count.
 */
export class Excerpts {
  readonly #whole: Whole;
  readonly #base: Snapshot;
  readonly #reported: ReadonlyMap<string, Node>;
  readonly #standIns = new Map<string, Pod>();
  /** By the size of the fleet. */
  readonly #limits = new Map<number, Limit[]>();
  readonly #likeness = new Map<NodeState, string>();
  /** The nodes that hold, or once held, a pod that a counter counts. */
  readonly #counted = new Map<TopologyCounter, Set<NodeState>>();

  constructor(whole: Whole) {
    const { snapshot, shapes, cluster } = whole;
    this.#whole = whole;
    this.#reported = new Map(snapshot.nodes.map((node) => [node.metadata.name, node]));
    this.#base = {
      ...snapshot,
      claims: [],
      provisioners: snapshot.provisioners.map((it) => ({ ...it, spec: { ...it.spec, headroom: [] } })),
      daemonSets: shapes.daemons.map(({ pod: { metadata, spec } }) => ({
        metadata,
        spec: { template: { metadata, spec } },
      })),
    };
    for (const node of cluster.nodes.values()) for (const { shape } of node.pods) this.notice(shape, node);
  }

  /** Must be told of every pod that is placed after it was made. */
  notice(shape: PodShape, node: NodeState): void {
    for (const counter of shape.countedBy) getOrCreate(this.#counted, counter, () => new Set()).add(node);
  }

  /** The input of a plan for pods that are on no node of the cluster. */
  around(moving: readonly PodInfo[], offered: ReadonlySet<NodeState>): { snapshot: Snapshot; settings: SettingsSpec } {
    const { cluster, shapes } = this.#whole;
    const rules = [...new Set(moving.map(({ shape }) => shape))]
      .flatMap((shape) => shapes.variantsOf(shape, false))
      .flatMap(({ shape }) => shape.topologyRules);
    const counters = new Set(rules.map(({ counter }) => counter));
    const pods = moving.map(({ pod }) => successorOf(pod));
    const nodes: Node[] = [];
    for (const node of offered) {
      const matters = ({ shape }: PodInfo): boolean =>
        isCounted(shape, counters) || shape.hostPorts.length > 0 || shape.volumes !== NO_VOLUMES;
      const { name } = node.facts;
      const rest = node.pods.filter((resident) => !matters(resident));
      pods.push(ballastOf(name, rest), ...node.pods.filter(matters).map(({ shape }) => this.#standIn(shape, name)));
      nodes.push(this.#nodeOf(node, { podsLeftOut: rest.length - 1 }));
    }

    const hosts = new Map<string, string>();
    for (const node of cluster.nodes.values()) {
      if (offered.has(node) || hosts.has(this.#likenessOf(node))) continue;
      hosts.set(this.#likenessOf(node), node.facts.name);
      nodes.push(this.#nodeOf(node, { unschedulable: true }));
    }
    // Per host, only the nodes on offer matter. An affinity is the exception: it asks whether there is a match anywhere.
    const wide = rules.filter(({ kind, counter }) => kind === 'affinity' || counter.key !== LABEL.hostname);
    const seenAfar = new Set(wide.map(({ counter }) => counter));
    for (const node of new Set([...seenAfar].flatMap((counter) => [...(this.#counted.get(counter) ?? [])]))) {
      const host = !offered.has(node) && cluster.nodes.has(node.facts.name) && hosts.get(this.#likenessOf(node));
      if (!host) continue;
      for (const { shape } of node.pods) if (isCounted(shape, seenAfar)) pods.push(this.#standIn(shape, host));
    }
    return this.#withRemainingLimits({ ...this.#base, nodes, pods });
  }

  /** The same object each time, which `plan` then sizes only once. */
  #standIn({ id, pod }: PodShape, nodeName: string): Pod {
    return getOrCreate(this.#standIns, `${id} ${nodeName}`, () => ({ ...pod, spec: { ...pod.spec, nodeName } }));
  }

  #likenessOf(node: NodeState): string {
    const { labels, taints } = node.facts;
    return getOrCreate(this.#likeness, node, () => JSON.stringify([{ ...labels, [LABEL.hostname]: '' }, taints]));
  }

  #nodeOf({ facts }: NodeState, { unschedulable = false, podsLeftOut = 0 }): Node {
    const { name, labels, taints, allocatable, registered } = facts;
    const reported = registered ? this.#reported.get(name)?.status : undefined;
    const pods = String(Math.max(0, (allocatable.pods ?? 0) - podsLeftOut));
    return {
      metadata: { name, labels: { ...labels, [LABEL.initialized]: 'true' } },
      spec: { taints: [...taints], unschedulable },
      status: {
        capacity: reported?.capacity,
        allocatable: { ...(reported?.allocatable ?? formatResources(allocatable)), pods },
      },
    };
  }

  /** Lowers each limit by what the nodes that were left out use of it. */
  #withRemainingLimits(snapshot: Snapshot): { snapshot: Snapshot; settings: SettingsSpec } {
    const { catalog, fleet } = this.#whole;
    // A moved pod is not left to Karpenter: the move would then rest on a purchase that Dovetail cannot see.
    const settings = { ...this.#whole.settings, coexistence: undefined };
    const real = getOrCreate(this.#limits, fleet.length, () => limitsOf(snapshot.provisioners, settings.limits, fleet));
    if (real.length === 0) return { snapshot, settings };
    const seen = limitsOf(snapshot.provisioners, settings.limits, clusterNodesOf(snapshot, catalog, settings));
    const limitsFor = (provisioner?: string): Limits => {
      const entries = real.flatMap((limit, i) => {
        if (limit.provisioner !== provisioner) return [];
        const ceiling = Math.max(0, limit.ceiling - limit.used) + (seen[i]?.used ?? 0);
        return [
          [limit.resource, limit.resource === 'costPerHour' ? `${ceiling}n` : formatLimitSetting(limit, ceiling)],
        ];
      });
      return Object.fromEntries(entries);
    };
    const provisioners = snapshot.provisioners.map((it) => ({
      ...it,
      spec: { ...it.spec, limits: limitsFor(it.metadata.name) },
    }));
    return { snapshot: { ...snapshot, provisioners }, settings: { ...settings, limits: limitsFor() } };
  }
}

function isCounted({ countedBy: tallies }: PodShape, counters: ReadonlySet<TopologyCounter>): boolean {
  return tallies.some((counter) => counters.has(counter));
}

function successorOf({ metadata, spec }: Pod): Pod {
  return { metadata: { ...metadata, deletionTimestamp: undefined }, spec: { ...spec, nodeName: undefined } };
}

/** One pod as large as all of these, in a namespace that cannot exist and with no labels. */
function ballastOf(nodeName: string, residents: readonly PodInfo[]): Pod {
  const { pods: _, ...amounts } = sumResources(residents.map(({ shape }) => shape.requests));
  const containers = [{ resources: { requests: formatResources(amounts) } }];
  return { metadata: { name: nodeName, namespace: 'other pods' }, spec: { nodeName, containers } };
}
