import { describe, expect, it } from 'vitest';
import type { ExpanderName } from '../../../lib/model/api/settings.ts';
import { builtinCatalog } from '../../../lib/model/catalog/builtin/index.ts';
import type { Plan } from '../../../lib/model/plan.ts';
import { LABEL } from '../../../lib/model/values/names.ts';
import { onlyTypes, pods, provisioner } from '../../support/builders.ts';
import {
  among,
  CATALOG,
  catalogOf,
  instanceType,
  NOW,
  optionsOf,
  planFor,
  typesOf,
  type World,
} from '../support/world.ts';

const TEN_PODS = pods(10, { requests: { cpu: '1', memory: '1Gi' } });

function planWith(expanders: ExpanderName[], world: World = {}) {
  const plan = planFor({ pods: TEN_PODS, ...world, settings: { ...world.settings, expanders } });
  return { ...plan, types: typesOf(plan), families: [...new Set(typesOf(plan).map((type) => type.split('.')[0]))] };
}

const groupsOf = ({ nodes }: Plan) => [...new Set(nodes.map(({ instanceType, zone }) => `${instanceType} ${zone}`))];
const shortOf = (instanceType: string) => ({
  instanceType,
  cause: 'Capacity' as const,
  code: 'InsufficientInstanceCapacity',
  at: new Date(NOW - 1000).toISOString(),
  until: new Date(NOW + 60_000).toISOString(),
});

describe('each expander', () => {
  /** Ten pods of one CPU take one `big`, two `snug` with little to spare, or four `cheap`. */
  const catalog = catalogOf(
    instanceType('big', 32, 8, 0.05),
    instanceType('snug', 6, 2, 0.06),
    instanceType('cheap', 4, 8, 0.02),
  );

  it.each<[ExpanderName, string[]]>([
    ['price', Array(4).fill('cheap.4')],
    ['least-waste', ['snug.6', 'snug.6']],
    ['least-nodes', ['big.32']],
  ])('%s buys %j', (expander, types) => {
    expect(planWith([expander], { catalog })).toMatchObject({ types, unschedulable: [] });
  });

  it('price mixes types where that is cheapest', () => {
    expect(planWith(['price']).types).toEqual(['c.4', 'c.8']);
  });

  it('most-pods buys the type that serves every pod, though it is dear', () => {
    const waiting = [...TEN_PODS, ...pods(1, { requests: { cpu: '12' } })];
    expect(planWith(['most-pods'], { catalog, pods: waiting })).toMatchObject({ types: ['big.32'], unschedulable: [] });
  });

  it('random buys from one group, the same each time and in whatever order the catalog comes', () => {
    const plan = planWith(['random']);
    expect(plan.unschedulable).toEqual([]);
    expect(groupsOf(plan)).toHaveLength(1);
    expect(groupsOf(planWith(['random'], { catalog: catalogOf(...CATALOG.instanceTypes.toReversed()) }))).toEqual(
      groupsOf(plan),
    );
  });

  it.each<ExpanderName>(['priority', 'price', 'least-waste', 'most-pods', 'least-nodes', 'random'])(
    '%s goes on to other groups for the pods that its choice cannot serve',
    (expander) => {
      const picky = ['c', 'm', 'r'].flatMap((family) =>
        pods(1, { nodeSelector: { [LABEL.instanceType]: `${family}.2` } }),
      );
      const plan = planWith([expander], { pods: [...TEN_PODS, ...picky], priorities: "10: ['\\.16\\.']" });
      expect(plan.unschedulable).toEqual([]);
    },
  );
});

describe('a chain', () => {
  const priorities = "10: ['\\.r\\.[24]\\.', '\\.m\\.4\\.']";

  it.each<[ExpanderName[], string[]]>([
    [['least-nodes', 'price'], ['c.16']],
    [['least-nodes', 'least-waste'], ['c.16']],
    [
      ['price', 'least-nodes'],
      ['c.4', 'c.8'],
    ],
    [
      ['price', 'priority'],
      ['c.4', 'c.8'],
    ],
    [['priority', 'least-nodes', 'price'], Array(4).fill('m.4')],
    [['least-nodes', 'priority', 'price'], ['c.16']],
  ])('%j narrows from left to right', (chain, types) => {
    expect(planWith(chain, { priorities }).types).toEqual(types);
  });

  it('lets a later priority settle a tie', () => {
    expect(planWith(['least-nodes', 'priority', 'price'], { priorities: "1: ['\\.r\\.']" }).types).toEqual(['r.16']);
  });

  it('chooses only among the heaviest provisioners', () => {
    const provisioners = [provisioner(), provisioner({ name: 'heavy', weight: 10, requirements: [onlyTypes('r.4')] })];
    for (const chain of [['priority', 'price'], ['least-nodes']] as ExpanderName[][]) {
      expect(planWith(chain, { provisioners, priorities: "1: ['^default']" }).families).toEqual(['r']);
    }
  });
});

describe('priority', () => {
  const rThenM = "20: ['\\.r\\.']\n10: ['\\.m\\.']";
  const byPriority = (priorities: string | undefined, world?: World) =>
    planWith(['priority', 'price'], { priorities, ...world });

  it.each([
    ['the highest match wins over price', rThenM, 'r'],
    ['a catch-all in a low tier never beats it', "1: ['.*']\n5: ['\\.r\\.']", 'r'],
    ['a tie within a tier goes to the next expander', "5: ['\\.r\\.', '\\.m\\.']", 'm'],
    ['a negative priority beats no match', "-5: ['\\.r\\.']", 'r'],
    ['a tier that matches nothing is skipped', "99: [nothing]\n5: ['\\.m\\.']", 'm'],
    ['all groups pass if nothing matches', '5: [nothing]', 'c'],
    ['it makes no choice with no configuration', undefined, 'c'],
  ])('%s', (_, priorities, family) => {
    expect(byPriority(priorities)).toMatchObject({ families: [family], unschedulable: [] });
  });

  it('leaves a tie to chance when no expander follows', () => {
    const plan = planWith(['priority'], { priorities: rThenM, settings: { spreadPremium: 0 } });
    expect(plan.families).toEqual(['r']);
    expect(groupsOf(plan)).toHaveLength(1);
  });

  it('ignores a bad configuration, and says why', () => {
    const plan = byPriority("20: ['\\.r\\.', '(']");
    expect(plan.families).toEqual(['c']);
    expect(plan.warnings).toEqual([expect.stringContaining('the pattern "(" of priority 20 is not RE2')]);
  });

  it('matches the zone and the capacity type too', () => {
    const provisioners = [provisioner({ requirements: [among(LABEL.capacityType, 'spot', 'on-demand')] })];
    const { nodes } = byPriority("5: ['\\.on-demand\\.zone-c$']", { provisioners });
    expect(new Set(nodes.map(({ capacityType, zone }) => `${capacityType} ${zone}`))).toEqual(
      new Set(['on-demand zone-c']),
    );
  });

  it('holds for every alternative', () => {
    const options = optionsOf(byPriority(rThenM)).flat();
    expect(options).toContain('r.16');
    expect(options.filter((type) => !type.startsWith('r.'))).toEqual([]);
  });

  it('falls to the next tier when one has no capacity, and at last to the unmatched groups', () => {
    const shortOfFamilies = (...families: string[]) =>
      families.flatMap((family) => [2, 4, 8, 16].map((cpus) => shortOf(`${family}.${cpus}`)));
    expect(byPriority(rThenM, { shortages: shortOfFamilies('r') }).families).toEqual(['m']);
    expect(byPriority(rThenM, { shortages: shortOfFamilies('r', 'm') }).families).toEqual(['c']);
  });

  it('uses up a limit and then the next tier, in one plan', () => {
    const provisioners = [
      provisioner({ name: 'reserved', requirements: [onlyTypes('r.8')], limits: { cpu: '8' } }),
      provisioner(),
    ];
    const plan = byPriority("5: ['^reserved\\.']", { provisioners });
    expect(plan).toMatchObject({ types: ['c.4', 'r.8'], unschedulable: [] });
  });

  it('names the groups that nothing matches', () => {
    const provisioners = [provisioner({ requirements: [onlyTypes('c.2', 'm.2'), among(LABEL.zone, 'zone-a')] })];
    expect(byPriority(rThenM, { provisioners }).unmatchedGroups).toEqual(['default.c.2.on-demand.zone-a']);
  });
});

describe('price, on spot', () => {
  const provisioners = [provisioner({ requirements: [among(LABEL.capacityType, 'spot')] })];

  it.each([1, 60, 2000])('leaves every node for %i pods several types to fall back on', (count) => {
    const waiting = pods(count, { requests: { cpu: '1', memory: '3Gi' } });
    const world = { catalog: builtinCatalog(), provisioners, pods: waiting };
    for (const { options } of planWith(['price'], world).nodes) expect(options.length).toBeGreaterThanOrEqual(5);
    const { nodes, unschedulable } = planWith(['price'], { ...world, settings: { spreadPremium: 0 } });
    expect(unschedulable).toEqual([]);
    for (const { options } of nodes) {
      expect(options.length).toBeGreaterThanOrEqual(5);
      expect(
        options.flatMap(({ pricePerHourByZone }) => Object.keys(pricePerHourByZone)).length,
      ).toBeGreaterThanOrEqual(15);
    }
  });
});
