import { builtinCatalog } from '../../../lib/model/catalog/builtin/index.ts';
import type { CapacityType, Catalog } from '../../../lib/model/catalog/catalog.ts';
import { MINUTE } from '../../../lib/model/values/duration.ts';
import type { Dice } from '../random.ts';

const TYPES = ['c5.large', 'm5.large', 'm5.xlarge', 'c5.2xlarge'];
const builtin = builtinCatalog();
export const CATALOG: Catalog = {
  ...builtin,
  instanceTypes: builtin.instanceTypes.filter(({ name }) => TYPES.includes(name)),
};

export const START = Date.UTC(2027, 0, 4, 9);
/** The hours of a provisioner that sleeps, counted from `START`. They are over before the shortest storm is. */
export const NAP = { fromMinute: 1, minutes: 2 };

/** Plain numbers, so that the invariants need none of the product's parsers. */
export type Ceilings = Partial<Record<'cpu' | 'memoryGiB' | 'nodes' | 'costPerHour', number>>;

export interface Pool {
  name: string;
  weight: number;
  capacityTypes: CapacityType[];
  limits: Ceilings;
  /** Its nodes are tainted, and take only the apps that ask for it. */
  isDedicated: boolean;
  graceMinutes?: number;
  consolidation?: 'WhenEmpty' | 'WhenEmptyOrUnderutilized';
  expiryMinutes?: number;
  surge: boolean;
  hasHeadroom: boolean;
  naps: boolean;
  deletionPolicy: 'Drain' | 'Budgeted';
  budgets: { nodes: string; reasons?: ('Empty' | 'Underutilized' | 'Drifted' | 'Expired')[] }[];
}

export interface App {
  name: string;
  replicas: number;
  cpu: number;
  memoryGiB: number;
  /** The dedicated pool that it must run on. */
  pool?: string;
  isOnePerNode: boolean;
  isProtected: boolean;
  /** Of its PodDisruptionBudget, if it has one. */
  maxUnavailable?: number;
}

/** A cluster and its account as one seed starts. */
export interface World {
  pools: Pool[];
  apps: App[];
  clusterLimits: Ceilings;
  steering: 'Nominate' | 'Bind' | 'Off';
  hasDaemonSet: boolean;
  hasWebhook: boolean;
  hasNeighbours: boolean;
  /** Whether it has an instance with no claim, and one from an earlier cluster of its name. */
  hasLeftovers: boolean;
  /** What calls for moves once the first nodes are up. Few worlds would see any by chance. */
  turningPoint?: 'every app shrinks' | 'template changed';
  /** How long faults and happenings go on. */
  stormMs: number;
}

export const DAEMON_CPU = 0.1;

export function generateWorld(dice: Dice): World {
  const world = generateAnyWorld(dice);
  if (dice.chance(0.65)) return world;
  return {
    ...world,
    turningPoint: dice.pick('every app shrinks', 'every app shrinks', 'template changed'),
    pools: world.pools.map((pool) => ({
      ...pool,
      consolidation: 'WhenEmptyOrUnderutilized',
      limits: dice.chance(0.3) ? pool.limits : {},
    })),
    apps: world.apps.slice(0, 2).map((app) => ({ ...app, replicas: app.replicas + 1 })),
    stormMs: Math.max(world.stormMs, 5 * MINUTE),
  };
}

function generateAnyWorld(dice: Dice): World {
  const pools = [generatePool(dice, 'main', false)];
  if (dice.chance(0.35)) pools.push(generatePool(dice, 'other', dice.chance(0.5)));
  const dedicated = pools.find(({ isDedicated }) => isDedicated);
  return {
    pools,
    apps: ['web', 'api', 'batch']
      .slice(0, dice.int(1, 3))
      .map((name, index) => generateApp(dice, name, index === 1 ? dedicated?.name : undefined)),
    clusterLimits: dice.chance(0.2) ? generateCeilings(dice) : {},
    steering: dice.pick('Nominate', 'Nominate', 'Bind', 'Off'),
    hasDaemonSet: dice.chance(0.3),
    hasWebhook: dice.chance(0.85),
    hasNeighbours: dice.chance(0.5),
    hasLeftovers: dice.chance(0.1),
    stormMs: dice.pick(3, 4, 6, 12) * MINUTE,
  };
}

function generatePool(dice: Dice, name: string, isDedicated: boolean): Pool {
  return {
    name,
    weight: dice.pick(0, 10),
    capacityTypes: dice.pick<CapacityType[]>(['on-demand'], ['spot', 'on-demand'], ['spot']),
    limits: dice.chance(0.55) ? generateCeilings(dice) : {},
    isDedicated,
    graceMinutes: dice.chance(0.2) ? 2 : undefined,
    consolidation: dice.pick(undefined, 'WhenEmpty', 'WhenEmptyOrUnderutilized', 'WhenEmptyOrUnderutilized'),
    expiryMinutes: dice.chance(0.1) ? 4 : undefined,
    surge: dice.chance(0.4),
    hasHeadroom: dice.chance(0.08),
    naps: dice.chance(0.06),
    deletionPolicy: dice.chance(0.15) ? 'Budgeted' : 'Drain',
    budgets: dice.pick<Pool['budgets']>(
      [{ nodes: '1' }],
      [{ nodes: '2' }],
      [{ nodes: '34%' }],
      [{ nodes: '100%' }, { nodes: '0', reasons: [dice.pick('Empty', 'Underutilized', 'Drifted')] }],
    ),
  };
}

/** Near what the apps need, so that a node bought twice goes over. */
function generateCeilings(dice: Dice): Ceilings {
  return dice.pick<Ceilings>(
    { nodes: dice.int(1, 4) },
    { cpu: dice.pick(4, 8, 12, 16) },
    { memoryGiB: dice.pick(16, 32, 48) },
    { costPerHour: dice.pick(0.2, 0.4, 0.7) },
    { nodes: dice.int(2, 4), cpu: dice.pick(8, 16) },
  );
}

function generateApp(dice: Dice, name: string, pool: string | undefined): App {
  const isOnePerNode = dice.chance(0.3);
  return {
    name,
    replicas: dice.int(1, isOnePerNode ? 3 : 4),
    cpu: dice.pick(0.5, 1, 1.5, 3),
    memoryGiB: dice.pick(0.5, 1, 4),
    pool,
    isOnePerNode,
    isProtected: dice.chance(0.15),
    maxUnavailable: dice.pick(undefined, undefined, undefined, 1, 1, 0),
  };
}
