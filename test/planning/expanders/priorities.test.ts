import { describe, expect, it } from 'vitest';
import { parsePriorities } from '../../../lib/planning/expanders/priorities.ts';

const GROUP = 'default.m5.large.spot.us-east-1a';

describe('parsePriorities', () => {
  it.each([
    ['matches anywhere in the id', '10: [m5\\.large]', 10],
    ['honours anchors', '10: [^m5]\n5: [1a$]', 5],
    ['gives no priority without a match', '10: [c5]', undefined],
    ['compares keys as numbers, quoted or not', '"9": [m5]\n10: [m5]', 10],
    ['takes negative keys', '"-30": [m5]\n-2: [spot]\n"-10": [large]', -2],
    ['takes zero', '0: [m5]', 0],
    ['never lets a low catch-all win', '1: [".*"]\n50: [spot]', 50],
    ['keeps both lists of a repeated key', '10: [m5]\n"10": [c5]', 10],
    ['keeps the first list of a key repeated as written', '10:\n  - m5\n5: [c5]\n10:\n  - c5\n', 10],
    ['reads JSON', '{"10": ["m5"], "5": ["spot"]}', 10],
    ['reads between document markers', '---\n10:\n- m5\n...\n', 10],
    ['keeps a pattern that looks like a number', '10: [1.0]\n5: [5]', 5],
    ['confines a flag to its pattern', '5: ["(?i)M5"]\n10: [SPOT]', 5],
    ['follows aliases', '5: &cheap [m5]\n10: *cheap', 10],
    ['passes over an empty tier', '20:\n10: [m5]', 10],
    ['reads CRLF and comments', '# spot first\r\n10:\r\n  - .*spot.*\r\n', 10],
    ['does not backtrack', `10: ["${'(.*)*'.repeat(20)}x"]`, undefined],
  ])('%s', (_, text, priority) => {
    expect(parsePriorities(text).priorities.priorityOf(GROUP)).toBe(priority);
  });

  it.each([
    ['nothing', '', 'it is empty'],
    ['only comments', '# later\n', 'it is empty'],
    ['no patterns', '10: []', 'it is empty'],
    ['broken YAML', '10: [a', /not valid YAML: .* at line 1/],
    ['two documents', '10: [a]\n---\n5: [b]', 'not valid YAML'],
    ['a list', '- m5', 'must map priorities'],
    ['a word as key', 'high: [m5]', '"high" is not an integer'],
    ['a fraction as key', '1.5: [m5]', '"1.5" is not an integer'],
    ['a bare pattern', '10: m5', 'priority 10 must hold a list'],
    ['a nested list', '10:\n  - [cm]', 'entry 1 of priority 10 is not a pattern'],
    ['a blank entry', '10:\n  - m5\n  -\n', 'entry 2 of priority 10 is not a pattern'],
    ['a glob', '10: ["*spot*"]', 'the pattern "*spot*" of priority 10 is not RE2'],
    ['a look-ahead', '10: ["(?!spot)"]', 'is not RE2'],
    ['too much text', `10: [${'a'.repeat(100_000)}]`, 'longer than'],
    ['too many patterns', `10: [${'a,'.repeat(2001)}]`, 'more than 2000 patterns'],
    ['too many repeats', `10: [${'".{1000}",'.repeat(200)}]`, 'too complex'],
  ])('refuses %s', (_, text, cause) => {
    const parsed = parsePriorities(text);
    expect(parsed.kind).toBe('invalid');
    expect(parsed.cause).toMatch(cause);
  });
});
