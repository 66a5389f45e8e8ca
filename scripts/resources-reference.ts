import { CUSTOM_KINDS, resourceSchema } from '../infra/kubernetes/crds.ts';
import type { StructuralSchema } from '../infra/kubernetes/structural-schema.ts';
import { API_VERSION } from '../lib/model/values/names.ts';

const INTRODUCTION = `# Resources

<!-- Generated from the schemas in lib/model/api by \`npm run docs\`. -->

All are cluster-scoped, in \`${API_VERSION}\`. \`kubectl explain\` shows the same descriptions.

A quantity is an integer or a string, such as \`2\`, \`250m\` or \`4Ti\`. Put a fraction in quotes: \`"2.5"\`.
`;

const code = (value: unknown): string => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;

function typeOf(schema: StructuralSchema): string {
  if (schema['x-kubernetes-int-or-string']) return 'quantity';
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (schema.additionalProperties) return `map of ${typeOf(schema.additionalProperties)}`;
  if (schema.format === 'date-time') return 'time';
  return rangeOf(schema) ?? schema.type ?? 'any';
}

/** The bounds of a 32-bit integer say nothing about a field. */
function rangeOf({ minimum, maximum }: StructuralSchema): string | undefined {
  if (minimum === undefined || maximum === undefined || minimum === -(2 ** 31)) return undefined;
  return maximum === 2 ** 31 - 1 ? `${minimum} or more` : `${minimum} to ${maximum}`;
}

function notesOn(schema: StructuralSchema): string {
  const rules = [schema, schema.items].flatMap((part) => part?.['x-kubernetes-validations'] ?? []);
  const checks = rules.length ? `Checked: ${rules.map(({ message }) => message).join('; ')}.` : '';
  return [schema.description, checks].filter(Boolean).join(' ').replaceAll('|', '\\|');
}

function rowsOf({ properties = {}, required = [] }: StructuralSchema, prefix = ''): string[] {
  return Object.entries(properties).flatMap(([name, field]) => {
    const path = `${prefix}${name}`;
    const fallback = [undefined, '{}', '[]'].includes(JSON.stringify(field.default)) ? '' : code(field.default);
    const row = `| ${code(path)} | ${typeOf(field)} | ${required.includes(name) ? 'required' : fallback} | ${notesOn(field)} |`;
    // Conditions are Kubernetes' own, and the same everywhere.
    if (name === 'conditions') return row;
    return [row, ...(field.items ? rowsOf(field.items, `${path}[].`) : rowsOf(field, `${path}.`))];
  });
}

/** The text of docs/resources.md. */
export function resourcesReference(): string {
  const sections = CUSTOM_KINDS.flatMap((kind) => {
    const { description, properties } = resourceSchema(kind);
    const tables = ['spec', 'status'].map((part) => {
      const rows = rowsOf(properties?.[part] ?? {});
      return [`### ${kind} ${part}\n`, '| Field | Type | Default | Meaning |', '|---|---|---|---|', ...rows, ''].join(
        '\n',
      );
    });
    return [`## ${kind}\n\n${description}\n`, ...tables];
  });
  return [INTRODUCTION, ...sections].join('\n');
}
