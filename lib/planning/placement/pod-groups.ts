import { controllerOf, keyOf, namespaceOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { Cause } from '../../model/plan.ts';
import { groupBy } from '../../model/values/collections.ts';
import { memoize } from '../../model/values/memoize.ts';
import type { PodShape, PodShapes, ShapeVariant } from '../../scheduling/shapes.ts';
import type { Holds } from './holds.ts';

/** Waiting pods that are alike in all that decides their place. */
export interface PodGroup {
  /** Their hard rules. */
  shape: PodShape;
  /** With every preference first, then with ever less. The last is `shape`. */
  variants: readonly ShapeVariant[];
  /** For pods that are moved: the variant that holds where they run now. */
  met: ShapeVariant | undefined;
  pods: readonly [Pod, ...Pod[]];
  /** Why no node is bought for them, though they may use one that exists. */
  hold: Cause | undefined;
}

/** A group during one attempt at a plan: how many of its pods are placed, and which preferences it has given up. */
export class PendingGroup {
  readonly group: PodGroup;
  /** The index of the variant that is being tried. */
  level: number;
  #taken = 0;

  constructor(group: PodGroup, level: number) {
    this.group = group;
    this.level = level;
  }

  get shape(): PodShape {
    return this.shapeAt(this.level);
  }

  /** How many pods have no place yet. */
  get count(): number {
    return this.group.pods.length - this.#taken;
  }

  get unplaced(): readonly Pod[] {
    return this.group.pods.slice(this.#taken);
  }

  /** Its present shape and those that it may yet be relaxed to. */
  get shapes(): PodShape[] {
    return this.group.variants.slice(this.level).map(({ shape }) => shape);
  }

  shapeAt(level: number): PodShape {
    return this.group.variants[level]?.shape ?? this.group.shape;
  }

  /** Whether a variant gives up no preference that the pods meet where they run now. */
  keepsMetPreferences(level: number): boolean {
    const { met, variants } = this.group;
    return !met || (variants[level]?.givenUp ?? []).every((preference) => met.givenUp.includes(preference));
  }

  take(count: number): readonly Pod[] {
    this.#taken += count;
    return this.group.pods.slice(this.#taken - count, this.#taken);
  }

  /** Gives up the next preference, and says whether there was one. */
  relax(): boolean {
    if (this.level >= this.group.variants.length - 1) return false;
    this.level++;
    return true;
  }
}

export interface PodGroupContext {
  shapes: PodShapes;
  softTaintsExist: boolean;
  /** Absent when no pod is held back. */
  holdOf: Holds | undefined;
  metVariants: ReadonlyMap<Pod, ShapeVariant> | undefined;
}

/**
 * Groups pods and orders them for placing: by priority, then pods with no rules about other pods before those that
 * have some, then the largest first. The order of the input does not matter.
 */
export function podGroupsOf(pods: readonly Pod[], context: PodGroupContext): PodGroup[] {
  const { shapes, softTaintsExist, holdOf, metVariants } = context;
  const groups: PodGroup[] = [];
  for (const [shape, ofShape] of groupBy(pods, (pod) => shapes.ofSuccessor(pod))) {
    const variants = shapes.variantsOf(shape, softTaintsExist);
    const { problem } = shape.volumes;
    const byMet = metVariants?.size ? groupBy(ofShape, (pod) => metVariants.get(pod)) : [[undefined, ofShape] as const];
    for (const [met, alike] of byMet) {
      const add = (some: [Pod, ...Pod[]], hold: Cause | undefined): void => {
        groups.push({ shape, variants, met, pods: inStableOrder(some), hold });
      };
      if (problem) {
        add(alike, { code: 'VolumeUnavailable', message: `${problem}. No node helps until the claim is usable.` });
      } else if (!holdOf) add(alike, undefined);
      else for (const [hold, held] of groupBy(alike, holdOf)) add(held, hold);
    }
  }
  return groups
    .map((group) => ({
      group,
      priority: group.shape.priority,
      dependence: dependenceOf(group.variants[0]?.shape ?? group.shape),
      cpu: group.shape.requests.cpu ?? 0,
      memory: group.shape.requests.memory ?? 0,
    }))
    .sort(
      (a, b) =>
        b.priority - a.priority ||
        a.dependence - b.dependence ||
        b.cpu - a.cpu ||
        b.memory - a.memory ||
        Number(a.group.hold !== undefined) - Number(b.group.hold !== undefined) ||
        (a.group.met?.givenUp.length ?? 0) - (b.group.met?.givenUp.length ?? 0) ||
        (firstName(a.group) < firstName(b.group) ? -1 : 1),
    )
    .map(({ group }) => group);
}

/** Which workload's pods share a node decides what it costs to keep them apart, so the input's order must not. */
function inStableOrder(pods: [Pod, ...Pod[]]): PodGroup['pods'] {
  const owner = controllerOf(pods[0])?.name;
  const isOneWorkload = pods.every((pod) => controllerOf(pod)?.name === owner);
  return isOneWorkload ? pods : pods.sort((a, b) => (isBefore(a, b) ? -1 : 1));
}

export function hasAffinity({ topologyRules }: PodShape): boolean {
  return topologyRules.some(({ kind }) => kind === 'affinity');
}

function dependenceOf(shape: PodShape): number {
  if (shape.topologyRules.length === 0) return 0;
  return hasAffinity(shape) ? 2 : 1;
}

function isBefore(first: Pod, second: Pod): boolean {
  const [a, b] = [first.metadata, second.metadata];
  return a.name < b.name || (a.name === b.name && namespaceOf(first) < namespaceOf(second));
}

const firstName = memoize((group: PodGroup): string =>
  keyOf(group.pods.reduce((first, pod) => (isBefore(pod, first) ? pod : first))),
);
