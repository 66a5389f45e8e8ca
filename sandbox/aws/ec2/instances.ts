import { EventEmitter } from 'node:events';
import type { CapacityType, InstanceType } from '../../../lib/model/catalog/catalog.ts';
import type { Labels } from '../../../lib/model/objects/meta.ts';
import { HOUR } from '../../../lib/model/values/duration.ts';
import type { World } from '../core/context.ts';
import { priceOf } from './capacity-pools.ts';
import type { Image } from './images.ts';
import type { Volume } from './launch-template-data.ts';
import type { Network, Subnet } from './network.ts';

/** How long a terminated instance is still described. */
const LINGER_MS = HOUR;

export type InstanceState = 'pending' | 'running' | 'stopping' | 'stopped' | 'shutting-down' | 'terminated';

interface Launch {
  type: InstanceType;
  capacityType: CapacityType;
  image: Image;
  tags: Labels;
  /** Decoded. */
  userData: string;
  volumes: readonly Volume[];
  securityGroupIds: readonly string[];
  instanceProfile?: string;
  /** Of the fleet that launched it. An instance that no fleet launched has none. */
  clientToken?: string;
}

export interface Instance extends Launch {
  id: string;
  serial: number;
  state: InstanceState;
  zone: string;
  zoneId: string;
  subnetId: string;
  privateIp: string;
  privateDnsName: string;
  pricePerHour: number;
  launchedAt: number;
  /** The API knows of the instance only between these two times. */
  visibleFrom: number;
  visibleUntil: number;
}

interface InstanceEvents {
  /** A fleet has launched it. */
  launched: [Instance];
  /** It has begun to stop or to shut down. Fires once. */
  stopped: [Instance];
  /** It has entered a state, the first one included. */
  changed: [Instance];
}

/** The truth about every instance that the account has ever had, whatever the API shows of it. */
export class Instances extends EventEmitter<InstanceEvents> {
  readonly #world: World;
  readonly #network: Network;
  readonly #byId = new Map<string, Instance>();

  constructor(world: World, network: Network) {
    super();
    this.#world = world;
    this.#network = network;
  }

  all(): Instance[] {
    return [...this.#byId.values()];
  }

  /** Those that are pending or running. */
  live(): Instance[] {
    return this.all().filter(isLive);
  }

  /** Those that the API knows of now. */
  visible(): Instance[] {
    const now = this.#world.clock.now();
    return this.all().filter(({ visibleFrom, visibleUntil }) => visibleFrom <= now && now < visibleUntil);
  }

  get(id: string): Instance {
    const instance = this.#byId.get(id);
    if (!instance) throw new Error(`The account has never had an instance ${id}`);
    return instance;
  }

  start(launch: Launch, subnet: Subnet): Instance {
    const { clock, conditions, random, region } = this.#world;
    const privateIp = this.#network.takeAddress(subnet);
    const domain = region === 'us-east-1' ? 'ec2.internal' : `${region}.compute.internal`;
    const instance: Instance = {
      ...launch,
      id: this.#world.newId('i'),
      serial: this.#byId.size,
      state: 'pending',
      zone: subnet.zone,
      zoneId: subnet.zoneId,
      subnetId: subnet.id,
      privateIp,
      privateDnsName: `ip-${privateIp.replaceAll('.', '-')}.${domain}`,
      pricePerHour: priceOf({ ...launch, zone: subnet.zone }),
      launchedAt: clock.now(),
      visibleFrom: clock.now() + Math.ceil(random() * conditions.maxVisibilityDelayMs),
      visibleUntil: Number.POSITIVE_INFINITY,
    };
    this.#byId.set(instance.id, instance);
    this.#pass(instance, 'pending', conditions.startMs, 'running');
    return instance;
  }

  terminate(id: string): void {
    const instance = this.get(id);
    if (instance.state === 'shutting-down' || instance.state === 'terminated') return;
    const wasLive = isLive(instance);
    this.#pass(instance, 'shutting-down', this.#world.conditions.shutdownMs, 'terminated');
    if (wasLive) this.emit('stopped', instance);
  }

  stop(id: string): void {
    const instance = this.get(id);
    if (!isLive(instance)) return;
    this.#pass(instance, 'stopping', this.#world.conditions.shutdownMs, 'stopped');
    this.emit('stopped', instance);
  }

  /** Enters `passing` now and `settled` later, unless something else has happened to the instance by then. */
  #pass(instance: Instance, passing: InstanceState, durationMs: number, settled: InstanceState): void {
    this.#enter(instance, passing);
    this.#world.after(durationMs, () => {
      if (instance.state === passing) this.#enter(instance, settled);
    });
  }

  #enter(instance: Instance, state: InstanceState): void {
    instance.state = state;
    if (state === 'terminated') {
      instance.visibleUntil = this.#world.clock.now() + LINGER_MS;
      const subnet = this.#network.subnets.find(({ id }) => id === instance.subnetId);
      if (subnet) subnet.freeAddresses++;
    }
    this.emit('changed', instance);
  }
}

function isLive({ state }: Instance): boolean {
  return state === 'pending' || state === 'running';
}
