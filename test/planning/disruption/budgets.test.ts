import { describe, expect, it } from 'vitest';
import type { Budget } from '../../../lib/model/api/provisioner.ts';
import { clusterNodesOf } from '../../../lib/planning/cluster/nodes.ts';
import { allowanceOf, budgetProblems } from '../../../lib/planning/disruption/rules/budgets.ts';
import { clusterOf, disrupt, moveRecord, pool, type RunningOptions, running } from './support.ts';

const nodes = (count: number, options?: RunningOptions, prefix = 'n') =>
  Array.from({ length: count }, (_, i) => running(`${prefix}${i}`, 'c.2', [], options));

/** It skips the schema, as a decision must not rely on that. */
function withBudgets(budgets: Budget[]) {
  const { metadata, spec } = pool();
  return { metadata, spec: { ...spec, disruption: { ...spec.disruption, budgets } } };
}

function allowance(budgets: Budget[], members = nodes(11), at = '2026-03-02T08:30:00Z') {
  return allowanceOf(withBudgets(budgets), clusterNodesOf(...clusterOf(members)), 'Drifted', Date.parse(at));
}

const officeHours = { nodes: '0', schedule: '0 9 * * 1-5', duration: '8h', timeZone: 'Europe/Berlin' };

it.each<[Budget[], number]>([
  [[{ nodes: '3' }], 3],
  [[{ nodes: '10%' }], 2],
  [[{ nodes: '0%' }], 0],
  [[{ nodes: '100%' }], 11],
  [[{ nodes: '50%' }, { nodes: '4' }, { nodes: '9' }], 4],
  [[{ nodes: '5' }, { nodes: '1', reasons: ['Empty', 'Drifted'] }], 1],
  [[{ nodes: '5' }, { nodes: '1', reasons: ['Empty'] }], 5],
  [[{ nodes: '1', reasons: [] }], 1],
  [[], Infinity],
])('of 11 nodes, %j lets %d drift', (budgets, allowed) => {
  expect(allowance(budgets).nodes).toBe(allowed);
});

it.each<[string, RunningOptions, number]>([
  ['draining', { status: { phase: 'Draining' } }, 1],
  ['in a move', { status: moveRecord() }, 1],
  ['NotReady', { ready: false }, 1],
  ['both', { ready: false, status: moveRecord() }, 1],
  ['called off', { status: moveRecord({ stage: 'CalledOff' }) }, 3],
  ['still starting', { ready: false, status: { phase: 'Registered' } }, 3],
  ["another provisioner's", { ready: false, spec: { provisioner: 'other' } }, 3],
])('with two nodes %s, a budget of 3 leaves its due', (_, options, left) => {
  expect(allowance([{ nodes: '3' }], [...nodes(5), ...nodes(2, options, 'x')]).nodes).toBe(left);
});

it.each([
  ['2026-03-27T07:59:59Z', 5],
  ['2026-03-27T08:00:00Z', 0],
  ['2026-03-27T16:00:00Z', 5],
  ['2026-03-28T10:00:00Z', 5],
  ['2026-03-30T07:00:00Z', 0],
  ['2026-03-30T15:00:00Z', 5],
])("follows Berlin's office hours across the change of clocks: at %s it allows %d", (at, allowed) => {
  expect(allowance([{ nodes: '5' }, officeHours], nodes(1), at).nodes).toBe(allowed);
});

it('names the budget that is in the way, and when it ends', () => {
  expect(allowance([{ nodes: '5' }, officeHours]).message).toBe(
    'No node may leave until 2026-03-02 17:00 Europe/Berlin, by budgets[1] of provisioner default.',
  );
});

describe.each<[Partial<Budget>, RegExp]>([
  [{ schedule: '0 25 * * *', duration: '1h' }, /schedule "0 25 \* \* \*" is not a cron/],
  [{ schedule: '0 0 30 2 *', duration: '1h' }, /never comes/],
  [{ schedule: '@daily' }, /needs a duration/],
  [{ duration: '1h' }, /schedule is missing/],
  [{ schedule: '@daily', duration: '1h', timeZone: 'Mars/Olympus' }, /not an IANA time zone/],
  [{ nodes: 'many' }, /not a count or a percentage/],
  [{ nodes: '150%' }, /not a count or a percentage/],
])('the bad budget %j', (fields, problem) => {
  const provisioner = withBudgets([{ nodes: '100%' }, { nodes: '5', ...fields }]);

  it('permits nothing, and is named', () => {
    const { moves, blocked, warnings } = disrupt(nodes(1), { provisioners: [provisioner] });
    expect(moves).toEqual([]);
    for (const text of [blocked[0]?.message, warnings[0], budgetProblems(provisioner)[0]]) {
      expect(text).toMatch(problem);
      expect(text).toContain('budgets[1]');
    }
  });
});
