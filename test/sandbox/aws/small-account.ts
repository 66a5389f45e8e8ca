import { onTestFinished } from 'vitest';
import type { Catalog } from '../../../lib/model/catalog/catalog.ts';
import { seededRandom } from '../../../lib/model/values/random.ts';
import { Account } from '../../../sandbox/aws/account.ts';
import type { Conditions } from '../../../sandbox/aws/core/behavior.ts';
import { VirtualClock } from '../../../sandbox/time/virtual-clock.ts';

const zones = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const common = { memoryMiB: 8192, networkInterfaces: 3, ipv4PerInterface: 10, accelerators: {}, labels: {}, zones };
const smallCatalog: Catalog = {
  region: 'us-east-1',
  zones,
  instanceTypes: [
    { ...common, name: 'c5.large', cpu: 2, arch: 'amd64', onDemandPrice: 0.085, spotPrices: { 'us-east-1a': 0.08 } },
    { ...common, name: 'm5.large', cpu: 2, arch: 'amd64', onDemandPrice: 0.096 },
    { ...common, name: 'm5.xlarge', cpu: 4, arch: 'amd64', onDemandPrice: 0.192, zones: ['us-east-1a'] },
    { ...common, name: 'm6g.large', cpu: 2, arch: 'arm64', onDemandPrice: 0.077 },
  ],
};

export function newAccount(conditions: Partial<Conditions> = {}, catalog = smallCatalog, seed = 1) {
  const clock = new VirtualClock(Date.UTC(2026, 11, 25));
  const random = seededRandom(seed);
  const account = new Account({ catalog, clock, random, conditions: { maxVisibilityDelayMs: 0, ...conditions } });
  onTestFinished(() => account.close());
  return { account, clock };
}
