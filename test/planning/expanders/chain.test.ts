import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../../lib/model/values/random.ts';
import { expand } from '../../../lib/planning/expanders/chain.ts';
import { parsePriorities } from '../../../lib/planning/expanders/priorities.ts';

const GROUPS = [
  { id: 'a.spot', nodes: 4, pods: 10, waste: 0.1 + 0.2 },
  { id: 'b.spot', nodes: 2, pods: 10, waste: 0.9 },
  { id: 'c.on-demand', nodes: 1, pods: 8, waste: 0.3 },
];

function chosen(chain, { priorities = undefined, seed = 1, groups = GROUPS } = {}) {
  const context = {
    priorities: priorities && parsePriorities(priorities).priorities,
    estimate: (group) => group,
    random: seededRandom(seed),
  };
  return expand(chain, groups, context)
    .map(({ id }) => id[0])
    .join('');
}

describe('expand', () => {
  it.each([
    [['price'], undefined, 'abc'],
    [['price', 'least-nodes'], undefined, 'abc'],
    [['least-nodes'], undefined, 'c'],
    [['most-pods', 'price'], undefined, 'ab'],
    [['least-waste', 'price'], undefined, 'ac'],
    [['most-pods', 'least-nodes'], undefined, 'b'],
    [['least-nodes', 'most-pods'], undefined, 'c'],
    [['priority', 'price'], undefined, 'abc'],
    [['priority', 'price'], '10: [nothing]', 'abc'],
    [['priority', 'price'], '-10: [spot]', 'ab'],
    [['priority', 'price'], '1: [".*"]\n2: [demand]', 'c'],
    [['priority', 'least-waste'], '10: [spot]', 'a'],
  ])('%j with priorities %j keeps %s', (chain, priorities, expected) => {
    expect(chosen(chain, { priorities })).toBe(expected);
  });

  it.each([
    [['random'], ['a', 'b', 'c']],
    [['priority'], ['a', 'b']],
  ])('%j settles a tie by the seed, not by the order', (chain, tied) => {
    const draws = (groups) =>
      Array.from({ length: 30 }, (_, seed) => chosen(chain, { priorities: '1: [spot]', seed, groups }));
    expect(new Set(draws(GROUPS))).toEqual(new Set(tied));
    expect(draws(GROUPS.toReversed())).toEqual(draws(GROUPS));
  });

  it('chooses nothing from nothing', () => {
    expect(chosen(['least-waste'], { groups: [] })).toBe('');
  });
});
