import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { CORE_SCHEMA, load, Type } from 'js-yaml';

/* Reads serverless.yml as the Serverless CLI does, for the variable sources that the file uses. */

const INTRINSICS = ['Ref', 'GetAtt', 'Sub', 'If', 'Not', 'And', 'Equals', 'Join', 'Split'];

/** CloudFormation's short forms: `!Sub x` stands for `{ 'Fn::Sub': x }`. */
const SHORT_FORMS = INTRINSICS.flatMap((name) => {
  const key = name === 'Ref' ? name : `Fn::${name}`;
  const construct = (value: unknown): object => ({ [key]: value });
  return (['scalar', 'sequence'] as const).map((kind) => new Type(`!${name}`, { kind, construct }));
});

/** It leaves alone CloudFormation's own `${Name}` and `${AWS::Region}`. */
const VARIABLE = /\$\{((?:param:|self:|opt:|env:|file\()[^}]*)\}/g;

export interface CommandLine {
  params: Readonly<Record<string, string>>;
  options: Readonly<Record<string, string>>;
}

/** The environment counts as empty, so that nothing of the user's reaches the sandbox. */
export function readConfiguration(path: string, { params, options }: CommandLine): unknown {
  const root = readYaml(path);

  function lookUp(term: string): unknown {
    const [, source, address = ''] = /^(param|self|opt|env):(.*)$/.exec(term) ?? /^(file)\((.*)\)$/.exec(term) ?? [];
    if (source === 'param') return params[address];
    if (source === 'opt') return options[address];
    if (source === 'env') return undefined;
    if (source === 'file') return expand(readYaml(resolve(dirname(path), address)));
    if (source === 'self') return expand(address.split('.').reduce((node, key) => Object(node)[key], root));
    return load(term);
  }

  function valueOfVariable(terms: string): unknown {
    for (const term of terms.split(',')) {
      const value = lookUp(term.trim());
      if (value !== undefined) return value;
    }
    throw new Error(`${path}: nothing gives a value to \${${terms}}`);
  }

  function expand(node: unknown): unknown {
    if (typeof node === 'string') {
      const [first] = node.matchAll(VARIABLE);
      if (first?.[0] === node) return valueOfVariable(first[1] ?? '');
      return node.replace(VARIABLE, (_, terms: string) => String(valueOfVariable(terms)));
    }
    if (Array.isArray(node)) return node.map(expand);
    if (typeof node !== 'object' || node === null) return node;
    return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, expand(value)]));
  }

  return expand(root);
}

function readYaml(path: string): unknown {
  return load(readFileSync(path, 'utf8'), { schema: CORE_SCHEMA.extend(SHORT_FORMS) });
}
