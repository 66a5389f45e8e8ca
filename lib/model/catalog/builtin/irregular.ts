/* AWS's published figures for the families whose sizes follow no rule, and their Linux list prices in us-east-1. */

import type { Hardware } from '../hardware.ts';

type SizeRow = readonly [
  cpu: number,
  memoryGiB: number,
  interfaces: number,
  ipv4PerInterface: number,
  networkMbps: number,
  ebsMbps: number,
  price: number,
  nvmeGB?: number,
  devices?: number,
];

export interface IrregularFamily extends Pick<Hardware, 'cpuManufacturer' | 'clockMHz' | 'encryptsInTransit'> {
  gpu?: { name: string; memoryMiB: number };
  neuron?: { name: string; cores: number };
  sizes: Readonly<Record<string, SizeRow>>;
}

/** Burstable sizes are priced by memory. */
function burstable(pricePerGiB: number, interfacesOfSmall: number): IrregularFamily['sizes'] {
  return {
    micro: [2, 1, 2, 2, 64, 2085, pricePerGiB],
    small: [2, 2, interfacesOfSmall, 4, 128, 2085, 2 * pricePerGiB],
    medium: [2, 4, 3, 6, 256, 2085, 4 * pricePerGiB],
    large: [2, 8, 3, 12, 512, 2780, 8 * pricePerGiB],
    xlarge: [4, 16, 4, 15, 1024, 2780, 16 * pricePerGiB],
    '2xlarge': [8, 32, 4, 15, 2048, 2780, 32 * pricePerGiB],
  };
}

// biome-ignore format: a table
export const IRREGULAR_FAMILIES: Readonly<Record<string, IrregularFamily>> = {
  t3: { cpuManufacturer: 'intel', clockMHz: 2500, encryptsInTransit: false, sizes: burstable(0.0104, 3) },
  t3a: { cpuManufacturer: 'amd', clockMHz: 2200, encryptsInTransit: false, sizes: burstable(0.0094, 2) },
  t4g: { cpuManufacturer: 'aws', clockMHz: 2500, encryptsInTransit: false, sizes: burstable(0.0084, 3) },
  g4dn: {
    cpuManufacturer: 'intel', clockMHz: 2500, encryptsInTransit: true, gpu: { name: 't4', memoryMiB: 16384 },
    sizes: {
      xlarge:     [  4,   16,  3, 10,   5000,  3500,  0.526,    125, 1],
      '2xlarge':  [  8,   32,  3, 10,  10000,  3500,  0.752,    225, 1],
      '4xlarge':  [ 16,   64,  3, 10,  20000,  4750,  1.204,    225, 1],
      '8xlarge':  [ 32,  128,  4, 15,  50000,  9500,  2.176,    900, 1],
      '12xlarge': [ 48,  192,  8, 30,  50000,  9500,  3.912,    900, 4],
      '16xlarge': [ 64,  256,  4, 15,  50000,  9500,  4.352,    900, 1],
    },
  },
  g5: {
    cpuManufacturer: 'amd', clockMHz: 3300, encryptsInTransit: true, gpu: { name: 'a10g', memoryMiB: 22888 },
    sizes: {
      xlarge:     [  4,   16,  4, 15,   2500,  3500,  1.006,    250, 1],
      '2xlarge':  [  8,   32,  4, 15,   5000,  3500,  1.212,    450, 1],
      '4xlarge':  [ 16,   64,  8, 30,  10000,  4750,  1.624,    600, 1],
      '8xlarge':  [ 32,  128,  8, 30,  25000, 16000,  2.448,    900, 1],
      '12xlarge': [ 48,  192, 15, 50,  40000, 16000,  5.672,   3800, 4],
      '16xlarge': [ 64,  256,  8, 30,  25000, 16000,  4.096,   1900, 1],
      '24xlarge': [ 96,  384, 15, 50,  50000, 19000,  8.144,   3800, 4],
      '48xlarge': [192,  768,  7, 50, 100000, 19000, 16.288,   7600, 8],
    },
  },
  g6: {
    cpuManufacturer: 'amd', clockMHz: 3400, encryptsInTransit: true, gpu: { name: 'l4', memoryMiB: 22888 },
    sizes: {
      xlarge:     [  4,   16,  4, 15,   2500,  5000,  0.8048,   250, 1],
      '2xlarge':  [  8,   32,  4, 15,   5000,  5000,  0.9776,   450, 1],
      '4xlarge':  [ 16,   64,  8, 30,  10000,  8000,  1.3232,   600, 1],
      '8xlarge':  [ 32,  128,  8, 30,  25000, 16000,  2.0144,   900, 1],
      '12xlarge': [ 48,  192,  8, 30,  40000, 20000,  4.6016,  3760, 4],
      '16xlarge': [ 64,  256, 15, 50,  25000, 20000,  3.3968,  1880, 1],
      '24xlarge': [ 96,  384, 15, 50,  50000, 30000,  6.6752,  3760, 4],
      '48xlarge': [192,  768, 15, 50, 100000, 60000, 13.3504,  7520, 8],
    },
  },
  p4d: {
    cpuManufacturer: 'intel', clockMHz: 3000, encryptsInTransit: true, gpu: { name: 'a100', memoryMiB: 40960 },
    sizes: {
      '24xlarge': [ 96, 1152, 15, 50, 400000, 19000, 21.95764, 8000, 8],
    },
  },
  inf2: {
    cpuManufacturer: 'amd', clockMHz: 3600, encryptsInTransit: true, neuron: { name: 'inferentia2', cores: 2 },
    sizes: {
      xlarge:     [  4,   16,  4, 15,   2083, 10000,  0.7582,     0, 1],
      '8xlarge':  [ 32,  128,  8, 30,  16667, 10000,  1.96786,    0, 1],
      '24xlarge': [ 96,  384, 15, 50,  50000, 30000,  6.49063,    0, 6],
      '48xlarge': [192,  768, 15, 50, 100000, 60000, 12.98127,    0, 12],
    },
  },
};
