import { YAMLException } from 'js-yaml';
import { messageOf } from '../../../model/values/errors.ts';
import { GROUP } from '../../../model/values/names.ts';
import { MIB } from '../../../model/values/quantity.ts';
import { LIMITS } from './limits.ts';
import { type Path, quote, textAt } from './values.ts';
import { lineFinder, parseYaml, parseYamlWithRepeats, type RepeatedKey } from './yaml.ts';

export interface Document {
  value: unknown;
  lineOf(path: Path): number | undefined;
}

export type ParsedFile =
  | { kind: 'read'; documents: Document[]; repeats?: RepeatedKey[] }
  | { kind: 'template' }
  | { kind: 'unreadable'; cause: string; line?: number };

/** Past this size, a second reading to find a line would take longer than anyone waits for an error. */
const MAX_REPARSE_LENGTH = 32 * MIB;

/** `JSON.parse` would turn 1.10 into 1.1. Programs do not write such numbers, so large files are not searched. */
const LOSSY_NUMBER = /[:,[]\s*-?\d{1,40}(\.\d{0,40}0|(\.\d+)?[eE][+-]?\d+|\d{15})\s*[,\]}]/;

/** Where one JSON object ends and the next begins, as `jq` and repeated `kubectl get` write them. */
const NEXT_JSON_OBJECT = /(?<=\}\r?\n)(?=\{)/;

const TOO_DEEP = `is nested deeper than ${LIMITS.depth} levels, the limit`;
const TOO_MANY_ALIASES = `its aliases stand for more than ${LIMITS.aliasedValues} values, the limit`;

const PLAIN_REASONS: [RegExp, string][] = [
  [/^nesting exceeded/, TOO_DEEP],
  [/^merge keys exceeded/, TOO_MANY_ALIASES],
  [
    /null byte|non-printable/,
    'holds control characters, so it is not text in UTF-8, or in UTF-16 with a byte order mark',
  ],
];

/** Likely causes of a syntax error, by what is written near it. */
const HINTS: [RegExp, string][] = [
  [/\u00a0/, 'a no-break space near here, as web pages leave them, must be a plain space'],
  [/^```/m, 'remove the ``` lines around it'],
  [/^\s*\/\//m, 'a comment starts with #'],
  [/[[{].*[^"']\$\{|[[{]\$\{/, 'inside brackets, a placeholder needs quotes'],
];

const TEMPLATE_ACTION = /(^|[:-])[ \t]*\{\{-?\s*[.$a-z/]/m;

/** The documents in a YAML stream, or in one or more JSON values. */
export function readDocuments(written: string): ParsedFile {
  // Joining files with `cat` leaves their byte order marks at the start of a line.
  const text = written.includes('\uFEFF') ? written.replace(/^\uFEFF/gm, '') : written;
  const json = /^\s*(\{\s*"|\[)/.test(text) ? readJson(text) : undefined;
  if (json && (json.kind === 'read' || text.length > MAX_REPARSE_LENGTH)) return json;
  return readYaml(text);
}

function readJson(text: string): ParsedFile {
  try {
    const documents: Document[] = [];
    let offset = 0;
    for (const part of /\}\r?\n\{/.test(text) ? text.split(NEXT_JSON_OBJECT) : [text]) {
      const start = offset;
      const find = lazyLineFinder(part);
      const parsed: unknown = JSON.parse(part);
      const value = part.length < MIB && LOSSY_NUMBER.test(part) ? parseYaml(part)[0] : parsed;
      const lineOf = (path: Path): number | undefined => {
        const line = find([0, ...path]);
        return line && line + text.slice(0, start).split('\n').length - 1;
      };
      documents.push({ value, lineOf });
      offset += part.length;
    }
    return checkLimits(documents, text);
  } catch (error) {
    return { kind: 'unreadable', cause: `is not valid JSON: ${messageOf(error)}` };
  }
}

function readYaml(text: string): ParsedFile {
  try {
    const find = lazyLineFinder(text);
    const { documents: values, repeats } = parseAllowingRepeats(text);
    const documents = values.map((value, index) => ({ value, lineOf: (path: Path) => find([index, ...path]) }));
    const result = checkLimits(documents, text);
    if (result.kind !== 'read') return result;
    return repeats.flatMap((repeat) => repeatedKeyError(repeat) ?? [])[0] ?? { ...result, repeats };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return syntaxError(error, text);
  }
}

function parseAllowingRepeats(text: string): ReturnType<typeof parseYamlWithRepeats> {
  try {
    return { documents: parseYaml(text), repeats: [] };
  } catch (error) {
    if (error instanceof YAMLException && error.reason === 'duplicated mapping key') return parseYamlWithRepeats(text);
    throw error;
  }
}

/** Helm charts often repeat a label, and kubectl takes that. But a whole object or a limit must not be lost this way. */
function repeatedKeyError({ key, line, mapping, document }: RepeatedKey): ParsedFile | undefined {
  const twice = `the key ${quote(key)} is given twice`;
  if (mapping === document)
    return { kind: 'unreadable', cause: `${twice}, or a --- is missing between two objects`, line };
  const isOwn = textAt(document, ['apiVersion'])?.startsWith(`${GROUP}/`);
  return isOwn ? { kind: 'unreadable', cause: twice, line } : undefined;
}

function syntaxError({ reason, mark: { line, position, column } }: YAMLException, text: string): ParsedFile {
  const plain = PLAIN_REASONS.find(([pattern]) => pattern.test(reason))?.[1];
  if (!plain && TEMPLATE_ACTION.test(text)) return { kind: 'template' };
  const written = text
    .slice(position - Math.min(column, 60), position + 100)
    .replace(/\n.*/s, '')
    .trim();
  const near = written && `, at ${quote(written)}`;
  const hint = HINTS.find(([pattern]) => pattern.test(text.slice(Math.max(0, position - 200), position + 100)))?.[1];
  const cause = `${plain ?? `is not valid YAML or JSON: ${reason}`}${near}${hint ? `; ${hint}` : ''}`;
  return { kind: 'unreadable', cause, line: line + 1 };
}

function lazyLineFinder(text: string): (path: Path) => number | undefined {
  let find: ReturnType<typeof lineFinder> | undefined;
  return (path) => {
    if (text.length > MAX_REPARSE_LENGTH) return undefined;
    try {
      find ??= lineFinder(text);
    } catch {
      // JSON allows a few characters that YAML does not. The message then goes without a line.
      find = () => undefined;
    }
    return find(path);
  };
}

/** Aliases share their value, so a small file may stand for a huge or endless one. Nothing else walks it before this. */
function checkLimits(documents: Document[], text: string): ParsedFile {
  let remainingValues = text.length + LIMITS.aliasedValues;
  const findViolation = (value: unknown, depth: number): ParsedFile | undefined => {
    if (--remainingValues < 0) {
      return { kind: 'unreadable', cause: TOO_MANY_ALIASES };
    }
    if (typeof value !== 'object' || value === null) return undefined;
    if (depth > LIMITS.depth) return { kind: 'unreadable', cause: TOO_DEEP };
    // An unquoted {{ .Values.name }} is valid YAML: a mapping whose key is a mapping.
    if ('[object Object]' in value) return { kind: 'template' };
    for (const child of Array.isArray(value) ? value : Object.values(value)) {
      const found = findViolation(child, depth + 1);
      if (found) return found;
    }
    return undefined;
  };
  return (
    findViolation(
      documents.map(({ value }) => value),
      0,
    ) ?? { kind: 'read', documents }
  );
}
