import { FAILSAFE_SCHEMA, load, type State, YAMLException } from 'js-yaml';
import { RE2JS, RE2Set } from 're2js';
import { getOrCreate } from '../../model/values/collections.ts';
import { messageOf } from '../../model/values/errors.ts';

/** The priority expander's configuration, ready to use. */
export interface Priorities {
  /** The highest priority with a pattern that matches anywhere in a node group's id, if there is one. */
  priorityOf(groupId: string): number | undefined;
}

export type ParsedPriorities = { kind: 'good'; priorities: Priorities } | { kind: 'invalid'; cause: string };

interface PriorityRule {
  priority: number;
  pattern: string;
}

const MAX_CHARACTERS = 100_000;
const MAX_PATTERNS = 2000;
/** For all compiled patterns together. A short pattern with counted repeats can compile to thousands. */
const MAX_INSTRUCTIONS = 100_000;

class InvalidPriorities extends Error {
  override name = 'InvalidPriorities';
}

function readPriority(key: unknown): number {
  if (typeof key !== 'string') throw new InvalidPriorities('a priority is not an integer');
  const text = key.trim();
  if (/^[+-]?\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidPriorities(`the priority ${JSON.stringify(text)} is not an integer`);
}

function readPatterns(list: unknown, priority: number): string[] {
  if (list === null || list === '') return [];
  if (!Array.isArray(list)) throw new InvalidPriorities(`priority ${priority} must hold a list of patterns`);
  return list.map((item: unknown, index) => {
    if (typeof item === 'string') return item;
    throw new InvalidPriorities(`entry ${index + 1} of priority ${priority} is not a pattern; put it in quotes`);
  });
}

/** The top-level mapping's keys and values in turn. They are taken from the parser's events, to keep repeated keys. */
function readKeysAndValues(text: string): unknown[] {
  const childrenOf = new Map<unknown, unknown[]>();
  const open: unknown[][] = [];
  const listener = (event: string, { result }: State): void => {
    if (event === 'open') return void open.push([]);
    const children = open.pop();
    if (children && !childrenOf.has(result)) childrenOf.set(result, children);
    open.at(-1)?.push(result);
  };
  // The failsafe schema keeps every scalar as written, so `10` equals `"10"` and the pattern `1.10` stays text.
  const root = load(text, { schema: FAILSAFE_SCHEMA, json: true, listener }) ?? {};
  if (typeof root !== 'object' || Array.isArray(root)) {
    throw new InvalidPriorities('it must map priorities to lists of patterns');
  }
  return childrenOf.get(root) ?? [];
}

function readRules(text: string): PriorityRule[] {
  if (text.length > MAX_CHARACTERS) throw new InvalidPriorities(`it is longer than ${MAX_CHARACTERS} characters`);
  const nodes = readKeysAndValues(text);
  const rules: PriorityRule[] = [];
  for (let index = 0; index + 1 < nodes.length; index += 2) {
    const priority = readPriority(nodes[index]);
    for (const pattern of readPatterns(nodes[index + 1], priority)) rules.push({ priority, pattern });
    if (rules.length > MAX_PATTERNS) throw new InvalidPriorities(`it has more than ${MAX_PATTERNS} patterns`);
  }
  return rules;
}

function instructionsOf({ priority, pattern }: PriorityRule): number {
  try {
    return RE2JS.compile(pattern).programSize();
  } catch (cause) {
    const problem = `the pattern ${JSON.stringify(pattern)} of priority ${priority} is not RE2: ${messageOf(cause)}`;
    throw new InvalidPriorities(problem, { cause });
  }
}

/** All patterns become one automaton, so an id is read once however many there are. */
function compile(rules: readonly PriorityRule[]): Priorities {
  const patterns = new RE2Set();
  let instructions = 0;
  for (const rule of rules) {
    instructions += instructionsOf(rule);
    if (instructions > MAX_INSTRUCTIONS) throw new InvalidPriorities('its patterns are too complex');
    patterns.add(rule.pattern);
  }
  patterns.compile();
  const known = new Map<string, number>();
  const highest = (groupId: string): number =>
    Math.max(...patterns.match(groupId).map((index) => rules[index]?.priority ?? -Infinity));
  return {
    priorityOf(groupId) {
      const priority = getOrCreate(known, groupId, () => highest(groupId));
      return priority === -Infinity ? undefined : priority;
    },
  };
}

/** Reads Cluster Autoscaler's format. A priority that appears twice keeps the patterns of both. */
export function parsePriorities(text: string): ParsedPriorities {
  try {
    const rules = readRules(text);
    return rules.length ? { kind: 'good', priorities: compile(rules) } : { kind: 'invalid', cause: 'it is empty' };
  } catch (error) {
    if (error instanceof InvalidPriorities) return { kind: 'invalid', cause: error.message };
    if (error instanceof YAMLException) {
      // The error for a second document has no position.
      const where = error.mark ? ` at line ${Math.min(error.mark.line + 1, text.trimEnd().split('\n').length)}` : '';
      return { kind: 'invalid', cause: `it is not valid YAML: ${error.reason}${where}` };
    }
    throw error;
  }
}
