import type { SettingsSpec } from '../../model/api/settings.ts';
import type { Catalog } from '../../model/catalog/catalog.ts';
import { controllerOf, isDeleting, keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { PlannedNode, UnschedulablePod } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { indexBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { MIB } from '../../model/values/quantity.ts';
import { seededRandom } from '../../model/values/random.ts';
import { maxResources } from '../../model/values/resources.ts';
import type { ClusterState } from '../../scheduling/cluster-state.ts';
import { daemonsOn } from '../../scheduling/daemons.ts';
import type { NodeState } from '../../scheduling/node-state.ts';
import type { NodeFacts } from '../../scheduling/place.ts';
import { Scheduler } from '../../scheduling/scheduler/scheduler.ts';
import { type PodInfo, PodShapes } from '../../scheduling/shapes.ts';
import { startingPoint } from '../cluster/expected-state.ts';
import type { ClusterNode } from '../cluster/nodes.ts';
import { sortPods } from '../cluster/pods.ts';
import { typeLabels } from '../offerings/node-offering.ts';
import { headroomPods } from '../provisioning/headroom.ts';
import { plan } from '../provisioning/plan.ts';
import { isMoving } from './budgets.ts';
import { Excerpts } from './excerpt.ts';
import { rehearse } from './kube-scheduler.ts';
import { isWorkloadPod } from './pod-events.ts';
import { vacanciesFor } from './vacancies.ts';

export interface Setting {
  snapshot: Snapshot;
  catalog: Catalog;
  settings: SettingsSpec;
}

/** What `plan` would do with some pods, if the nodes that they are on were gone. */
export interface Trial {
  leaving: readonly string[];
  /** Headroom included. */
  moving: readonly PodInfo[];
  /** By pod: the node that exists and takes it. */
  homes: ReadonlyMap<string, string>;
  purchases: readonly PlannedNode[];
  stranded: readonly UnschedulablePod[];
}

/** `plan` keeps its own stand-ins for headroom out of its answer. Under this namespace they are pods like any other. */
const KEPT_ROOM = 'kept room';

export function isKeptRoom(podKey: string): boolean {
  return podKey.startsWith(`${KEPT_ROOM}/`);
}

/** What one call of `plan` costs before it looks at any pod or type, in pods. */
const WORK_OF_A_PLAN = 200;

const HOSTS_REHEARSED = 24;

/** A cluster as it will be once the moves under way are over, on which further moves are tried and then made. */
export class Board {
  /** The pods that need a node and have no seat on one: the pending ones, and those on nodes that are leaving. */
  readonly waiting: readonly Pod[];
  /** By pod: the node on which it has been given a place. */
  readonly homes = new Map<string, string>();
  /** How much trials have asked of `plan`. It bounds a pass as a clock would, and yet the same input gives the same plan. */
  work = 0;

  readonly #catalog: Catalog;
  readonly #provisioners: Snapshot['provisioners'];
  readonly #fleet: ClusterNode[];
  readonly #cluster: ClusterState;
  readonly #shapes: PodShapes;
  readonly #scheduler: Scheduler;
  readonly #excerpts: Excerpts;
  readonly #headroom: readonly Pod[];
  readonly #awaited = new Set<string>();

  constructor({ snapshot, catalog, settings }: Setting, fleet: readonly ClusterNode[]) {
    this.#catalog = catalog;
    this.#provisioners = snapshot.provisioners;
    this.#fleet = fleet.map((member) => (isMoving(member) ? { ...member, state: 'Leaving' } : member));
    this.#headroom = headroomPods(snapshot.provisioners, snapshot.now).map(({ metadata, spec }) => ({
      metadata: { name: metadata.name, namespace: KEPT_ROOM },
      spec,
    }));
    const pods = sortPods(snapshot, this.#fleet);
    const shapes = new PodShapes(snapshot, this.#headroom);
    const surroundings = { fleet: this.#fleet, pods, shapes, csiNodes: snapshot.csiNodes };
    const { cluster, seats, unseated } = startingPoint(surroundings, { emptiestHostIsZero: true });
    this.#shapes = shapes;
    this.#cluster = cluster;
    this.#scheduler = new Scheduler(cluster, { random: seededRandom(0) });
    this.#excerpts = new Excerpts({ snapshot, catalog, settings, fleet: this.#fleet, cluster, shapes });
    this.waiting = pods.waiting.concat(unseated);
    for (const [{ facts }, seated] of seats) for (const pod of seated) this.#expect(pod, facts.name);
    for (const [name, settled] of pods.settled) if (settled.some(({ spec }) => !spec.nodeName)) this.#awaited.add(name);
  }

  /** Whether a pod that is not yet on a node is expected there. */
  isAwaited(name: string): boolean {
    return this.#awaited.has(name);
  }

  /** The pods that would need another node, headroom included. */
  moversOn(name: string): PodInfo[] {
    return (this.#cluster.nodes.get(name)?.pods ?? []).filter(({ pod }) => needsSuccessor(pod));
  }

  /** Whether a pod could still be the last to arrive at its place. A seat from an earlier plan is kept without asking that. */
  holds(pod: Pod): boolean {
    const node = this.#cluster.nodes.get(this.homes.get(keyOf(pod)) ?? '');
    if (!node) return false;
    const resident = { pod, shape: this.#shapes.of(pod) };
    this.#cluster.unplace(resident, node);
    const fits = this.#scheduler.fits(resident.shape, node);
    this.#cluster.place(resident, node);
    return fits;
  }

  /** Gives pods the room that there is on `hosts`. What has to be bought for the rest is for provisioning to say. */
  seat(pods: readonly Pod[], hosts: readonly string[]): Trial {
    const moving = pods.map((pod) => ({ pod, shape: this.#shapes.of(pod) }));
    const { work } = this;
    const trial = this.#plan([], moving, hosts, this.#catalog);
    this.work = work;
    this.make({ ...trial, purchases: [] });
    return trial;
  }

  /** Returns how many of its units find no room. */
  seatHeadroom(hosts: readonly string[]): number {
    return this.#headroom.length - this.seat(this.#headroom, hosts).homes.size;
  }

  /** Changes nothing. `hosts` are the nodes that may take pods, the most welcome first. */
  try(leaving: readonly string[], hosts: readonly string[], catalog = this.#catalog): Trial {
    const moving = leaving.flatMap((name) => this.moversOn(name));
    const nodes = this.#nodes(leaving);
    for (const node of nodes) this.#cluster.removeNode(node);
    const trial = this.#plan(leaving, moving, hosts, catalog);
    for (const node of nodes) this.#cluster.restoreNode(node);
    return trial;
  }

  /** A pod that kube-scheduler would leave without room, if it had the last word on a trial. It changes nothing. */
  rehearse({ leaving, moving, homes, purchases }: Trial, hosts: readonly string[]): Pod | undefined {
    const cluster = this.#cluster;
    const old = this.#nodes(leaving);
    for (const node of old) cluster.removeNode(node);
    const bought = purchases.map((purchase) => cluster.addNode(this.#factsOf(purchase)));
    for (const node of bought)
      for (const daemon of daemonsOn(this.#shapes.daemons, node.facts)) cluster.place(daemon, node);
    // The least welcome hosts are the emptiest, and so the ones that would draw pods away.
    const others = this.#nodes([...new Set([...homes.values(), ...hosts.slice(-HOSTS_REHEARSED)])]);
    const pods = moving.filter(({ pod }) => !isKeptRoom(keyOf(pod)));
    const stranded = rehearse(cluster, pods, [...bought, ...others], (key) => !homes.has(key));
    for (const node of bought) cluster.removeNode(node);
    for (const node of old) cluster.restoreNode(node);
    this.work += 6 * pods.length;
    return stranded;
  }

  /** Carries out a trial that was made since the last change. The nodes that leave still count against limits. */
  make({ leaving, moving, homes, purchases }: Trial): void {
    for (const node of this.#nodes(leaving)) this.#cluster.removeNode(node);
    const bought = new Map<string, string>();
    for (const purchase of purchases) {
      this.#buy(purchase);
      for (const key of purchase.pods) bought.set(key, purchase.name);
    }
    for (const resident of moving) {
      const key = keyOf(resident.pod);
      const node = this.#cluster.nodes.get(homes.get(key) ?? bought.get(key) ?? '');
      if (!node) continue;
      this.#cluster.place(resident, node);
      this.#excerpts.notice(resident.shape, node);
      if (!isKeptRoom(key)) this.#expect(resident.pod, node.facts.name);
    }
  }

  #plan(leaving: readonly string[], moving: readonly PodInfo[], hosts: readonly string[], catalog: Catalog): Trial {
    if (moving.length === 0) return { leaving, moving, homes: new Map(), purchases: [], stranded: [] };
    const open = this.#nodes(hosts).filter(({ facts }) => !facts.unschedulable);
    const { snapshot, settings } = this.#excerpts.around(moving, vacanciesFor(moving, open, this.#scheduler));
    this.work +=
      WORK_OF_A_PLAN +
      catalog.instanceTypes.length / 2 +
      new Set(snapshot.pods).size +
      2 * snapshot.nodes.length +
      6 * moving.length;
    const { existing, nodes, unschedulable } = plan(snapshot, catalog, settings);
    const homes = new Map(existing.flatMap(({ name, pods }) => pods.map((pod) => [pod, name] as const)));
    const purchases = nodes.map((node, i) => ({ ...node, name: this.#nameFor(node, nodes.slice(0, i)) }));
    return { leaving, moving, homes, purchases, stranded: unschedulable };
  }

  #nameFor({ provisioner }: PlannedNode, earlier: readonly PlannedNode[]): string {
    const bought = this.#fleet.filter(({ node, claim }) => !node && !claim);
    const before = [...bought, ...earlier].filter((other) => other.provisioner === provisioner);
    return `${provisioner}-new-${before.length + 1}`;
  }

  #factsOf({ name, provisioner, instanceType, zone, labels, options }: PlannedNode): NodeFacts {
    const type = this.#catalog.instanceTypes.find((it) => it.name === instanceType);
    return {
      name,
      labels: { ...(type && typeLabels(type)), ...labels, [LABEL.zone]: zone, [LABEL.hostname]: name },
      taints: this.#provisioners.find(({ metadata }) => metadata.name === provisioner)?.spec.taints ?? [],
      allocatable: options[0]?.allocatable ?? {},
    };
  }

  /** A replacement takes no pods of other moves, since its own may be called off. */
  #buy(purchase: PlannedNode): void {
    const { provisioner, options, pricePerHour } = purchase;
    const types = indexBy(this.#catalog.instanceTypes, (type) => type.name);
    const facts = { ...this.#factsOf(purchase), unschedulable: true };
    const usage = maxResources(
      options.map((option) => ({
        ...option.capacity,
        memory: (types.get(option.instanceType)?.memoryMiB ?? 0) * MIB,
        nodes: 1,
        costPerHour: Math.max(...Object.values(option.pricePerHourByZone)),
      })),
    );
    this.#cluster.addNode(facts);
    this.#fleet.push({ ...facts, provisioner, state: 'InFlight', pricePerHour, usage });
  }

  #expect(pod: Pod, name: string): void {
    this.homes.set(keyOf(pod), name);
    this.#awaited.add(name);
  }

  #nodes(names: readonly string[]): NodeState[] {
    return names.flatMap((name) => this.#cluster.nodes.get(name) ?? []);
  }
}

/** A pod that is shutting down has its successor already, unless a StatefulSet waits for its name. */
export function needsSuccessor(pod: Pod): boolean {
  if (pod.metadata.namespace === KEPT_ROOM) return true;
  const kind = controllerOf(pod)?.kind;
  return kind !== undefined && isWorkloadPod(pod) && (!isDeleting(pod) || kind === 'StatefulSet');
}
