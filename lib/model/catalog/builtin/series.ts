/* AWS's published figures for the general, compute and memory families, and their Linux list prices in us-east-1. */

/** Baseline network bandwidth and maximum EBS bandwidth in Mbit/s, then interfaces and addresses where unusual. */
export type NetworkSpecs = readonly [
  networkMbps: number,
  ebsMbps: number,
  interfaces?: number,
  ipv4PerInterface?: number,
];

/** Families that share a processor and a ladder of sizes. Within a family, price and memory follow the vCPU count. */
export interface Series {
  cpuManufacturer: 'intel' | 'amd' | 'aws';
  clockMHz: number;
  encryptsInTransit: boolean;
  /** By vCPU count. */
  sizes: Readonly<Record<number, NetworkSpecs>>;
  /** The price of the `large` size, by family. */
  largePrices: Readonly<Record<string, number>>;
  /** For the families with a `d` in their name. */
  nvmeGB?: (cpu: number) => number;
}

type NetworkSpecsByCpu = Series['sizes'];

const SMALL_5: NetworkSpecsByCpu = { 2: [750, 4750], 4: [1250, 4750], 8: [2500, 4750], 16: [5000, 4750] };
const INTEL_5: NetworkSpecsByCpu = {
  ...SMALL_5,
  32: [10000, 6800],
  48: [12000, 9500],
  64: [20000, 13600],
  96: [25000, 19000],
};
const COMPUTE_5: NetworkSpecsByCpu = {
  ...SMALL_5,
  36: [12000, 9500],
  48: [12000, 9500],
  72: [25000, 19000],
  96: [25000, 19000],
};
const GRAVITON_2: NetworkSpecsByCpu = {
  1: [500, 4750],
  ...SMALL_5,
  32: [12000, 9500],
  48: [20000, 14250],
  64: [25000, 19000],
};

/** From the sixth generation on, bandwidth is a fixed share per vCPU, up to that of the whole host. */
function proportionalBandwidth(cpus: readonly number[], networkMbpsPerCpu: number): NetworkSpecsByCpu {
  const size = (cpu: number): NetworkSpecs => [
    Math.min(Math.floor(cpu * networkMbpsPerCpu), 50000),
    Math.min(Math.max(cpu * 312.5, 10000), 40000),
  ];
  return Object.fromEntries(cpus.map((cpu) => [cpu, size(cpu)]));
}

const UP_TO_64 = [2, 4, 8, 16, 32, 48, 64];
const GRAVITON_3: NetworkSpecsByCpu = { 1: [520, 10000], ...proportionalBandwidth(UP_TO_64, 468.75) };

function nitroSsdGB(cpu: number): number {
  return cpu === 8 ? 474 : Math.floor(cpu * 59.375);
}

// biome-ignore format: a table
export const SERIES: readonly Series[] = [
  {
    cpuManufacturer: 'intel', clockMHz: 3100, encryptsInTransit: false, sizes: INTEL_5, nvmeGB: (cpu) => cpu * 37.5,
    largePrices: { m5: 0.096, r5: 0.126, m5d: 0.113, r5d: 0.144 },
  },
  {
    cpuManufacturer: 'intel', clockMHz: 3400, encryptsInTransit: false, sizes: COMPUTE_5,
    largePrices: { c5: 0.085 },
  },
  {
    cpuManufacturer: 'amd', clockMHz: 3300, encryptsInTransit: true,
    sizes: {
      2: [750, 3170], 4: [1250, 3170], 8: [2500, 3170], 16: [5000, 3170],
      32: [10000, 3170], 48: [12000, 4750], 64: [20000, 6300], 96: [20000, 9500],
    },
    largePrices: { c5a: 0.077 },
  },
  {
    cpuManufacturer: 'intel', clockMHz: 3500, encryptsInTransit: true, sizes: proportionalBandwidth([...UP_TO_64, 96, 128], 390.625),
    nvmeGB: nitroSsdGB,
    largePrices: { c6i: 0.085, m6i: 0.096, r6i: 0.126, c6id: 0.1008, m6id: 0.11865, r6id: 0.1512 },
  },
  {
    cpuManufacturer: 'amd', clockMHz: 3600, encryptsInTransit: true, sizes: proportionalBandwidth([...UP_TO_64, 96, 128, 192], 390.625),
    largePrices: { c6a: 0.0765, m6a: 0.0864, r6a: 0.1134 },
  },
  {
    cpuManufacturer: 'aws', clockMHz: 2500, encryptsInTransit: false, sizes: GRAVITON_2, nvmeGB: nitroSsdGB,
    largePrices: { c6g: 0.068, m6g: 0.077, r6g: 0.1008, m6gd: 0.0904 },
  },
  {
    cpuManufacturer: 'intel', clockMHz: 3200, encryptsInTransit: true, sizes: proportionalBandwidth([...UP_TO_64, 96, 192], 390.625),
    largePrices: { c7i: 0.08925, m7i: 0.1008, r7i: 0.1323 },
  },
  {
    cpuManufacturer: 'intel', clockMHz: 3200, encryptsInTransit: true, sizes: proportionalBandwidth(UP_TO_64, 195.3125),
    largePrices: { 'c7i-flex': 0.08479, 'm7i-flex': 0.09576 },
  },
  {
    cpuManufacturer: 'amd', clockMHz: 3700, encryptsInTransit: true,
    sizes: proportionalBandwidth([1, ...UP_TO_64, 96, 128, 192], 390.625),
    largePrices: { c7a: 0.10264, m7a: 0.11592, r7a: 0.15215 },
  },
  {
    cpuManufacturer: 'aws', clockMHz: 2600, encryptsInTransit: true, sizes: GRAVITON_3, nvmeGB: nitroSsdGB,
    largePrices: { c7g: 0.0725, m7g: 0.0816, r7g: 0.1071, m7gd: 0.1068 },
  },
  {
    cpuManufacturer: 'intel', clockMHz: 3900, encryptsInTransit: true,
    sizes: {
      2: [937, 10000, 3, 20], 4: [1875, 10000, 4, 30], 8: [3750, 10000, 4, 30], 16: [7500, 10000, 8, 50],
      32: [15000, 10000, 10, 50], 48: [22500, 15000, 12, 50], 64: [30000, 20000, 16, 64],
      96: [40000, 30000, 16, 64], 128: [50000, 40000, 24, 64], 192: [75000, 60000, 24, 64],
    },
    largePrices: { c8i: 0.09371, m8i: 0.10584, r8i: 0.13892 },
  },
  {
    cpuManufacturer: 'amd', clockMHz: 4500, encryptsInTransit: true,
    sizes: {
      1: [520, 10000], 2: [937, 10000, 3, 20], 4: [1875, 10000, 4, 20], 8: [3750, 10000, 4, 40],
      16: [7500, 10000, 8, 40], 32: [15000, 10000, 10, 40], 48: [22500, 15000, 12, 64], 64: [30000, 20000, 16, 64],
      96: [40000, 30000, 16, 64], 192: [75000, 60000, 24, 64],
    },
    largePrices: { c8a: 0.10777, m8a: 0.12172, r8a: 0.15976 },
  },
  {
    cpuManufacturer: 'aws', clockMHz: 2800, encryptsInTransit: true,
    sizes: { ...GRAVITON_3, 96: [40000, 30000], 192: [50000, 40000] },
    largePrices: { c8g: 0.07976, m8g: 0.08976, r8g: 0.11782 },
  },
];
