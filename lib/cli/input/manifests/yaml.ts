import { FAILSAFE_SCHEMA, type LoadOptions, loadAll, type State, Type } from 'js-yaml';
import { FOREIGN_TAGS } from '../../../model/values/yaml-tags.ts';
import { LIMITS } from './limits.ts';
import { type Path, textAt, valueAt } from './values.ts';

/*
 * The library is js-yaml because cluster dumps are large: `yaml` needs 13 times the CPU and 4 times the memory for one.
 *
 * A bare word becomes a number or a boolean only if that prints as the same word again. So `1.10`, `007` and `no` stay
 * text, nothing that was typed is lost, and the field's schema decides later what was meant.
 */

function scalar(tag: string, resolve: (word: string) => boolean, construct: (word: string) => unknown): Type {
  // js-yaml passes null for an empty node, whose text is the empty string.
  return new Type(`tag:yaml.org,2002:${tag}`, { kind: 'scalar', resolve: (word) => resolve(word ?? ''), construct });
}

const isPlainNumber = (word: string): boolean => /^-?\d/.test(word) && String(Number(word)) === word;

const schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      'null',
      (word) => /^(~|null|Null|NULL|)$/.test(word),
      () => null,
    ),
    scalar(
      'bool',
      (word) => word === 'true' || word === 'false',
      (word) => word === 'true',
    ),
    scalar('int', isPlainNumber, Number),
    scalar('merge', (word) => word === '<<', String),
  ],
  explicit: [scalar('float', () => true, String), scalar('binary', () => true, String), ...FOREIGN_TAGS],
});

const options: LoadOptions & { maxDepth: number; maxTotalMergeKeys: number } = {
  schema,
  maxDepth: LIMITS.depth,
  maxTotalMergeKeys: LIMITS.aliasedValues,
};

/** Inside brackets, the braces of an unquoted `${NAME}` would be syntax. The parser gets these in their place. */
const [OPENING_MASK, CLOSING_MASK] = ['\uF8F0', '\uF8F1'];
const PLACEHOLDER = /\$\{(\w{1,200}(?::?[-=][\w./-]{0,200})?)\}/g;

function load(text: string, { listener, json }: Pick<LoadOptions, 'listener' | 'json'> = {}): unknown[] {
  if (!text.includes('${')) return loadAll(text, undefined, { ...options, json, listener });
  return loadAll(text.replace(PLACEHOLDER, `$$${OPENING_MASK}$1${CLOSING_MASK}`), undefined, {
    ...options,
    json,
    listener(event, state) {
      if (event === 'close' && typeof state.result === 'string') {
        state.result = state.result.replaceAll(OPENING_MASK, '{').replaceAll(CLOSING_MASK, '}');
      }
      listener?.call(this, event, state);
    },
  });
}

/** Throws if a mapping has a key twice. */
export function parseYaml(text: string): unknown[] {
  return load(text);
}

interface ParsedNode {
  line: number;
  /** The index of its document. */
  document: number;
  value?: unknown;
  /** A list's items, or a mapping's keys and values in turn. */
  children: ParsedNode[];
}

/** The documents, in which the last of a repeated key wins, and how each list and mapping in them was written. */
function parseNodes(text: string): { documents: unknown[]; nodes: Map<unknown, ParsedNode> } {
  const nodes = new Map<unknown, ParsedNode>();
  const open: ParsedNode[] = [];
  let document = -1;
  const listener = (event: string, state: State): void => {
    if (event === 'open') {
      if (open.length === 0) document++;
      return void open.push({ line: state.line + 1, document, children: [] });
    }
    const node = open.pop();
    if (!node) return;
    node.value = state.result;
    open.at(-1)?.children.push(node);
    // The parser wraps some nodes twice, and an alias repeats one. The first to close is the one that is written out.
    if (typeof node.value === 'object' && node.value !== null && !nodes.has(node.value)) nodes.set(node.value, node);
  };
  return { documents: load(text, { json: true, listener }), nodes };
}

export interface RepeatedKey {
  key: string;
  line: number;
  /** The mapping that has it twice, and the document that this is in. */
  mapping: unknown;
  document: unknown;
}

/** Reads as kubectl does, for which the last of a repeated key wins. */
export function parseYamlWithRepeats(text: string): { documents: unknown[]; repeats: RepeatedKey[] } {
  const { documents, nodes } = parseNodes(text);
  const repeats: RepeatedKey[] = [];
  for (const [mapping, { children, document }] of nodes) {
    if (Array.isArray(mapping)) continue;
    const seen = new Set<string>();
    for (const { value, line } of children.filter((_, i) => i % 2 === 0)) {
      const key = textAt(value, []);
      if (key === undefined || key === '<<') continue;
      if (seen.has(key)) repeats.push({ key, line, mapping, document: documents[document] });
      seen.add(key);
    }
  }
  return { documents, repeats: repeats.sort((a, b) => a.line - b.line) };
}

/**
 * Finds the line of a field, or of the nearest one around it that is written. A path starts with the document's
 * index. This reads the text again, so that only input with something to report pays for it.
 */
export function lineFinder(text: string): (path: Path) => number | undefined {
  const { documents, nodes } = parseNodes(text);
  return ([index = 0, ...path]) => {
    let value = valueAt(documents, [index]);
    let line = nodes.get(value)?.children[0]?.line;
    for (const step of path) {
      const children = nodes.get(value)?.children ?? [];
      const isKey = (child: ParsedNode, i: number): boolean => i % 2 === 0 && textAt(child.value, []) === step;
      line = (typeof step === 'number' ? children[step] : children.findLast(isKey))?.line ?? line;
      value = valueAt(value, [step]);
    }
    return line;
  };
}
