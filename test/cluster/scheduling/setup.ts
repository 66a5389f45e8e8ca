import type { Node } from '../../../lib/model/objects/node.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import type {
  CSINode,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
} from '../../../lib/model/objects/storage.ts';
import { LABEL } from '../../../lib/model/values/names.ts';
import { type Random, seededRandom } from '../../../lib/model/values/random.ts';
import { node, type PodOptions, pod } from '../../support/builders.ts';

export const NAMESPACES = { red: { tier: 'front' }, green: { tier: 'front' }, blue: { tier: 'back' } };
export const ZONES = ['a', 'b', 'c'];

/**
 * A few nodes, the pods on them and one candidate pod. Hundreds of setups share one cluster without affecting each
 * other: a candidate needs a resource that only its own nodes have, and label keys carry the setup's name.
 */
export class Setup {
  readonly name: string;
  readonly nodes: Node[];
  /** The nodes that the candidate is tried on. Mostly just one, since then a verdict says the most. */
  readonly targets: Node[];
  readonly candidate: Pod;
  readonly running: Pod[] = [];
  readonly terminating: Pod[] = [];
  readonly csiNodes: CSINode[] = [];
  readonly classes: StorageClass[] = [];
  readonly volumes: PersistentVolume[] = [];
  readonly claims: PersistentVolumeClaim[] = [];
  readonly #random: Random;
  #names = 0;

  constructor(seed: number) {
    this.#random = seededRandom(seed);
    this.name = `s${seed}`;
    this.nodes = this.times(2, 4, () => node({ name: this.nextName(), allocatable: { cpu: '64', memory: '256Gi' } }));
    for (const { metadata } of this.nodes) {
      const labels = { [this.key('zone')]: this.pick(ZONES), [this.key('rack')]: this.pick(['1', '2', '10', 'x']) };
      const kept = Object.entries(labels).filter(() => this.chance(0.92));
      metadata.labels = { [LABEL.hostname]: metadata.name, [this.key('host')]: metadata.name };
      Object.assign(metadata.labels, Object.fromEntries(kept));
    }
    this.targets = this.chance(0.8) ? this.nodes.slice(0, 1) : this.nodes;
    const ticket = `example.com/${this.name}`;
    for (const { status } of this.targets) {
      status!.allocatable![ticket] = 1;
    }
    const containers = [{ name: 'ticket', resources: { limits: { [ticket]: 1 } } }];
    this.candidate = pod({ name: this.name, namespace: 'red', labels: this.podLabels(), containers });
  }

  /** Adds a pod that is bound to a node. */
  run(on: Node, options: PodOptions = {}) {
    const running = pod({ name: this.nextName(), namespace: 'red', nodeName: on.metadata.name, ...options });
    this.running.push(running);
    return running;
  }

  podLabels() {
    const version = this.chance(0.7) ? { [this.key('version')]: this.pick(['1', '2']) } : {};
    return { [this.key('app')]: this.pick(['web', 'web', 'web', 'db']), ...version };
  }

  key(name: string) {
    return `${name}-${this.name}`;
  }

  nextName() {
    return `${this.name}-${++this.#names}`;
  }

  chance(probability: number) {
    return this.#random() < probability;
  }

  /** A value, or else `undefined`. */
  maybe<T>(probability: number, make: () => T) {
    return this.chance(probability) ? make() : undefined;
  }

  pick<const T>(choices: readonly T[]) {
    return choices[Math.floor(this.#random() * choices.length)]!;
  }

  /** At least one of the choices. */
  some<const T>(choices: readonly T[]) {
    const chosen = choices.filter(() => this.chance(0.5));
    return chosen.length > 0 ? chosen : [this.pick(choices)];
  }

  times<T>(least: number, most: number, make: (index: number) => T) {
    return Array.from({ length: least + Math.floor(this.#random() * (most - least + 1)) }, (_, i) => make(i));
  }
}
