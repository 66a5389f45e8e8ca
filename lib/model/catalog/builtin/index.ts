import type { Catalog, InstanceType } from '../catalog.ts';
import { type Hardware, instanceTypeOf } from '../hardware.ts';
import { IRREGULAR_FAMILIES, type IrregularFamily } from './irregular.ts';
import { SERIES, type Series } from './series.ts';

const ZONE_IDS = { 'us-east-1a': 'use1-az1', 'us-east-1b': 'use1-az2', 'us-east-1c': 'use1-az4' };
const ZONES = Object.keys(ZONE_IDS);
const MEMORY_MIB_PER_CPU: Record<string, number> = { c: 2048, m: 4096, r: 8192 };
const SIZE_NAMES: Record<number, string> = { 1: 'medium', 2: 'large', 4: 'xlarge' };

/** The common families in us-east-1, for work without an account. It knows no spot prices. */
export function builtinCatalog(): Catalog {
  return {
    region: 'us-east-1',
    zones: [...ZONES],
    zoneIds: { ...ZONE_IDS },
    instanceTypes: [...SERIES.flatMap(expandSeries), ...Object.entries(IRREGULAR_FAMILIES).flatMap(expandIrregular)],
    notice: 'Prices are a snapshot of us-east-1 list prices from July 2026; `dovetail catalog` fetches current ones.',
  };
}

function expandSeries({ sizes, largePrices, nvmeGB, ...processor }: Series): InstanceType[] {
  return Object.entries(largePrices).flatMap(([family, largePrice]) =>
    Object.entries(sizes).map(([count, [networkMbps, ebsMbps, interfaces, addresses]]) => {
      const cpu = Number(count);
      const [usualInterfaces, usualAddresses] = usualNetworking(cpu);
      return offered((largePrice * cpu) / 2, {
        ...processor,
        name: `${family}.${SIZE_NAMES[cpu] ?? `${cpu / 4}xlarge`}`,
        cpu,
        memoryMiB: cpu * (MEMORY_MIB_PER_CPU[family.charAt(0)] ?? 0),
        networkInterfaces: interfaces ?? usualInterfaces,
        ipv4PerInterface: addresses ?? usualAddresses,
        networkMbps,
        ebsMbps,
        localNvmeGB: family.endsWith('d') ? nvmeGB?.(cpu) : undefined,
      });
    }),
  );
}

function usualNetworking(cpu: number): [interfaces: number, ipv4PerInterface: number] {
  if (cpu >= 64) return [15, 50];
  if (cpu >= 16) return [8, 30];
  if (cpu >= 4) return [4, 15];
  return cpu === 2 ? [3, 10] : [2, 4];
}

function expandIrregular([family, { sizes, gpu, neuron, ...processor }]: [string, IrregularFamily]): InstanceType[] {
  return Object.entries(sizes).map(([size, figures]) => {
    const [cpu, memoryGiB, networkInterfaces, ipv4PerInterface, networkMbps, ebsMbps, price, nvmeGB, count = 0] =
      figures;
    return offered(price, {
      ...processor,
      name: `${family}.${size}`,
      cpu,
      memoryMiB: memoryGiB * 1024,
      networkInterfaces,
      ipv4PerInterface,
      networkMbps,
      ebsMbps,
      localNvmeGB: nvmeGB || undefined,
      gpus: gpu && { ...gpu, manufacturer: 'nvidia', count },
      accelerators: neuron && { name: neuron.name, manufacturer: 'aws', count, neuronCores: count * neuron.cores },
    });
  });
}

function offered(price: number, hardware: Omit<Hardware, 'arch'>): InstanceType {
  return instanceTypeOf(
    { ...hardware, arch: hardware.cpuManufacturer === 'aws' ? 'arm64' : 'amd64', hypervisor: 'nitro' },
    { zones: [...ZONES], onDemandPrice: Number(price.toFixed(5)) },
  );
}
