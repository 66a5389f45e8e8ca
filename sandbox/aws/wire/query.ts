import type { NormalizedSchema } from '@smithy/core/schema';
import { getOrCreate } from '../../../lib/model/values/collections.ts';
import { AwsError } from '../core/errors.ts';

/** Dotted parameter names as a tree: `Filter.1.Name=x` is Filter, then 1, then Name. */
interface ParameterNode {
  path: string;
  text?: string;
  children: Map<string, ParameterNode>;
}

/** Reads the parameters of an EC2 or IAM request into the SDK's input shape, guided by the SDK's schema for it. */
export function decodeQuery(parameters: URLSearchParams, schema: NormalizedSchema): Record<string, unknown> {
  const root: ParameterNode = { path: '', children: new Map() };
  for (const [path, text] of parameters) {
    if (path === 'Action' || path === 'Version') continue;
    let branch = root;
    for (const step of path.split('.'))
      branch = getOrCreate(branch.children, step, () => ({ path, children: new Map() }));
    branch.text = text;
  }
  return decodeStructure(root, schema);
}

function decodeStructure({ children }: ParameterNode, schema: NormalizedSchema): Record<string, unknown> {
  const members = new Map(
    [...schema.structIterator()].map(([name, member]) => [wireName(name, member), { name, member }]),
  );
  const fields: Record<string, unknown> = {};
  for (const [step, child] of children) {
    const known = members.get(step);
    if (!known) throw unknownParameter(child);
    fields[known.name] = decode(child, known.member);
  }
  return fields;
}

function decode(branch: ParameterNode, schema: NormalizedSchema): unknown {
  const { text, children } = branch;
  if (schema.isStructSchema()) return decodeStructure(branch, schema);
  if (schema.isListSchema()) {
    return Array.from(children.values(), (child, index) => {
      const item = children.get(String(index + 1));
      if (!item) throw unknownParameter(child);
      return decode(item, schema.getValueSchema());
    });
  }
  if (text === undefined || children.size > 0) throw unknownParameter(branch);
  if (schema.isNumericSchema()) return Number(text);
  if (schema.isTimestampSchema()) return new Date(text);
  return schema.isBooleanSchema() ? text === 'true' : text;
}

function wireName(name: string, member: NormalizedSchema): string {
  const { ec2QueryName, xmlName = name } = member.getMergedTraits();
  return typeof ec2QueryName === 'string' ? ec2QueryName : xmlName.charAt(0).toUpperCase() + xmlName.slice(1);
}

function unknownParameter({ path }: ParameterNode): AwsError {
  return new AwsError('UnknownParameter', `The parameter ${path} is not recognized`);
}
