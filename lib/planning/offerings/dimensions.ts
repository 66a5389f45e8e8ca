import type { PodShape } from '../../scheduling/shapes.ts';
import type { DaemonOverhead, SizedInstanceType } from './node-offering.ts';
import type { Vector } from './vectors.ts';

/** Where CPU and memory are in a size. */
export const CPU = 0;
export const MEMORY = 1;

function attachmentsOf({ volumes }: PodShape, driver: string): number {
  return (volumes.attachments[driver] ?? 0) + volumes.shared.filter((volume) => volume.driver === driver).length;
}

/** What the waiting pods take from a node, in a fixed order: resources, then volume attachments by driver. */
export class Dimensions {
  readonly resources: readonly string[];
  readonly drivers: readonly string[];
  readonly #attachLimits: Vector;

  constructor(shapes: readonly PodShape[], attachLimits: Readonly<Record<string, number>>) {
    const usual = ['cpu', 'memory', 'pods'];
    const others = new Set<string>();
    for (const { requests } of shapes) for (const name in requests) if (!usual.includes(name)) others.add(name);
    this.resources = [...usual, ...[...others].sort()];
    this.drivers = Object.keys(attachLimits)
      .filter((driver) => shapes.some((shape) => attachmentsOf(shape, driver) > 0))
      .sort();
    this.#attachLimits = this.drivers.map((driver) => attachLimits[driver] ?? 0);
  }

  sizeOf(shape: PodShape): Vector {
    const size = this.resources.map((name) => shape.requests[name] ?? 0);
    for (const driver of this.drivers) size.push(attachmentsOf(shape, driver));
    return size;
  }

  /** Negative where the DaemonSets alone are too much, so that not even a pod without requests fits. */
  roomOf({ allocatable }: SizedInstanceType, { requests }: DaemonOverhead): Vector {
    const room = this.resources.map((name, index) => {
      const left = (allocatable[name] ?? 0) - (requests[name] ?? 0);
      return index < 3 ? left : Math.max(0, left);
    });
    return this.drivers.length > 0 ? [...room, ...this.#attachLimits] : room;
  }
}
