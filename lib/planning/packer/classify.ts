import { getOrCreate } from '../../model/values/collections.ts';
import type { Offer, Part, Shape } from './model.ts';

const SIZE_CLASSES_PER_DOUBLING = 1.5;
/** Should two size classes get the same number, they are only treated as more alike than they are. */
export const SIZE_CLASSES = 1_000_003;

function bitCount(bits: number): number {
  return bits === 0 ? 0 : 1 + bitCount(bits & (bits - 1));
}

function sizeClassOf(size: readonly number[]): number {
  let sizeClass = 0;
  for (let d = 0; d < size.length; d++) {
    sizeClass = (sizeClass * 101 + Math.floor(Math.log2(1 + size[d]!) * SIZE_CLASSES_PER_DOUBLING)) % SIZE_CLASSES;
  }
  return sizeClass;
}

/** Sets the `family`, `narrowness` and `sizeClass` of each shape, by which later steps treat like shapes as one. */
export function classify(offers: readonly Offer[], parts: readonly Part[]): void {
  const families = new Map<string, number>();
  const traitsOf = (set: number): Pick<Shape, 'family' | 'narrowness'> => {
    let admitting = 0;
    let bins = 0;
    let signature = '';
    for (let i = 0; i < offers.length; i++) {
      const sites = offers[i]!.sites[set]!;
      admitting += bitCount(sites);
      bins += offers[i]!.bins.length;
      signature += sites === 0 ? '-' : '+';
    }
    return { family: getOrCreate(families, signature, () => families.size), narrowness: 1 - admitting / bins };
  };

  const traitsBySet: ReturnType<typeof traitsOf>[] = [];
  for (let i = 0; i < parts.length; i++) {
    const { shape } = parts[i]!;
    traitsBySet[shape.binSet] ??= traitsOf(shape.binSet);
    const { family, narrowness } = traitsBySet[shape.binSet]!;
    shape.family = family;
    shape.narrowness = narrowness;
    shape.sizeClass = sizeClassOf(shape.size);
  }
}
