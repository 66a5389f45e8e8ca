import { getOrCreate } from '../../model/values/collections.ts';
import type { BinType, Shape, ShapeCount } from './model.ts';

/* Finds which shapes are similar, in size and in the bins that they may use, so that later steps can group them. */

const SIZE_CLASSES_PER_DOUBLING = 1.5;
/** Size classes are hashed into this range. A collision only makes two shapes look more alike than they are. */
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

/** Sets the `eligibility`, `excludedShare` and `sizeClass` of each shape. */
export function classify(binTypes: readonly BinType[], items: readonly ShapeCount[]): void {
  const classes = new Map<string, number>();
  const traitsOf = (set: number): Pick<Shape, 'eligibility' | 'excludedShare'> => {
    let allowed = 0;
    let bins = 0;
    let signature = '';
    for (let i = 0; i < binTypes.length; i++) {
      const binMasks = binTypes[i]!.binMasks[set]!;
      allowed += bitCount(binMasks);
      bins += binTypes[i]!.bins.length;
      signature += binMasks === 0 ? '-' : '+';
    }
    return { eligibility: getOrCreate(classes, signature, () => classes.size), excludedShare: 1 - allowed / bins };
  };

  const traitsBySet: ReturnType<typeof traitsOf>[] = [];
  for (let i = 0; i < items.length; i++) {
    const { shape } = items[i]!;
    traitsBySet[shape.binSet] ??= traitsOf(shape.binSet);
    const { eligibility, excludedShare } = traitsBySet[shape.binSet]!;
    shape.eligibility = eligibility;
    shape.excludedShare = excludedShare;
    shape.sizeClass = sizeClassOf(shape.size);
  }
}
