import { z } from 'zod';
import { formatBytes, parseQuantity, type Quantity, quantitySchema } from './quantity.ts';

/** Amounts by resource name: `cpu` in millicores, all else in whole units (bytes, pods, devices). Absent means 0. */
export type Resources = Readonly<Record<string, number>>;

export const resourceListSchema = z.record(z.string(), quantitySchema);

/** Amounts by resource name, as Kubernetes writes them. */
export type ResourceList = z.infer<typeof resourceListSchema>;

export function parseAmount(resource: string, quantity: Quantity): number {
  return parseQuantity(quantity, resource === 'cpu' ? 3 : 0);
}

export function formatAmount(resource: string, amount: number): string {
  if (resource === 'cpu') return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  const inBytes = resource === 'memory' || resource === 'ephemeral-storage' || resource.startsWith('hugepages-');
  return inBytes ? formatBytes(amount) : String(amount);
}

export function parseResources(list: ResourceList = {}): Resources {
  return Object.fromEntries(Object.entries(list).map(([name, quantity]) => [name, parseAmount(name, quantity)]));
}

export function formatResources(resources: Resources): Record<string, string> {
  return Object.fromEntries(Object.entries(resources).map(([name, amount]) => [name, formatAmount(name, amount)]));
}

function combine(all: readonly Resources[], merge: (a: number, b: number) => number): Resources {
  const result: Record<string, number> = {};
  for (const resources of all) {
    for (const name in resources) result[name] = merge(result[name] ?? 0, resources[name] ?? 0);
  }
  return result;
}

export function sumResources(all: readonly Resources[]): Resources {
  return combine(all, (a, b) => a + b);
}

export function maxResources(all: readonly Resources[]): Resources {
  return combine(all, Math.max);
}

/** What is left of each resource in `total`, never below zero. */
export function subtractResources(total: Resources, used: Resources): Resources {
  return Object.fromEntries(
    Object.entries(total).map(([name, amount]) => [name, Math.max(0, amount - (used[name] ?? 0))]),
  );
}

/** The resources of which `wanted` asks more than `room` has. */
export function lacking(wanted: Resources, room: Resources): string[] {
  return Object.keys(wanted).filter((name) => (wanted[name] ?? 0) > (room[name] ?? 0));
}

/** CPU and memory as one figure, in millicores, at the 4 GiB for each CPU that general-purpose types have. */
export function bulkOf({ cpu = 0, memory = 0 }: Resources): number {
  return cpu + (memory * 1000) / 2 ** 32;
}
