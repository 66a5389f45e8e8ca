import { RE2JS, RE2Set } from 're2js';
import { type Document, isAlias, isMap, isScalar, isSeq, parseDocument } from 'yaml';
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
  const text = String(key).trim();
  if (/^[+-]?\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidPriorities(`the priority ${JSON.stringify(text)} is not an integer`);
}

function readPatterns(list: unknown, priority: number, document: Document): string[] {
  const resolve = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
  const resolved = resolve(list);
  if (isScalar(resolved) && resolved.value === '') return [];
  if (!isSeq(resolved)) throw new InvalidPriorities(`priority ${priority} must hold a list of patterns`);
  return resolved.items.map(resolve).map((item, index) => {
    // A forgotten `-` would otherwise be the empty pattern, which matches every group.
    if (isScalar(item) && (item.value !== '' || item.type !== 'PLAIN')) return String(item.value);
    throw new InvalidPriorities(`entry ${index + 1} of priority ${priority} is not a pattern; put it in quotes`);
  });
}

function readRules(text: string): PriorityRule[] {
  if (text.length > MAX_CHARACTERS) throw new InvalidPriorities(`it is longer than ${MAX_CHARACTERS} characters`);
  // The failsafe schema keeps every scalar as written, so `10` equals `"10"` and the pattern `1.10` stays text.
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false });
  const [error] = document.errors;
  if (error) throw new InvalidPriorities(`it is not valid YAML: ${error.message.split(/:?\n/)[0]}`);
  if (document.contents === null) return [];
  if (!isMap(document.contents)) throw new InvalidPriorities('it must map priorities to lists of patterns');
  const rules: PriorityRule[] = [];
  for (const { key, value } of document.contents.items) {
    const priority = readPriority(key);
    for (const pattern of readPatterns(value, priority, document)) rules.push({ priority, pattern });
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
    throw error;
  }
}
