import { Document, visit } from 'yaml';
import type { ProvisionerSpec } from '../../../model/api/provisioner.ts';
import { API_VERSION } from '../../../model/values/names.ts';
import { printable } from '../../../model/values/text.ts';
import type { Conversion } from './convert.ts';

/** kubectl reads YAML 1.1, in which bare words such as `no` and `y` are booleans. */
const STYLE = { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 } as const;

/** Converted resources as a YAML stream for `kubectl apply`, templates first. */
export function yamlOf({ nodeTemplates, provisioners }: Conversion): string {
  const objects = [
    ...nodeTemplates.map(({ object }) => ({ kind: 'NodeTemplate', ...object })),
    ...provisioners.map(({ object }) => ({ kind: 'Provisioner', ...object, spec: withoutEmptyFields(object.spec) })),
  ];
  return objects.map((object) => documentOf({ apiVersion: API_VERSION, ...object })).join('---\n');
}

function documentOf(object: object): string {
  const document = new Document(object, STYLE);
  visit(document, {
    Scalar(_, scalar) {
      const { value } = scalar;
      // The API server takes a quantity as an integer or as text.
      if (typeof value === 'number' && !Number.isInteger(value)) scalar.value = String(value);
      if (typeof value === 'string' && escaped(value) !== value) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return escaped(document.toString(STYLE));
}

/** Between double quotes, YAML reads these escapes back as the control codes that they stand for. */
function escaped(text: string): string {
  return text.replace(/[^\n\t]+/g, printable);
}

/** Karpenter's defaults stay written out. Empty fields go, and so do settings that Karpenter does not have. */
function withoutEmptyFields({ deletionPolicy: _policy, weight, disruption, ...rest }: ProvisionerSpec): object {
  const { surge: _surge, ...sharedDisruption } = disruption;
  const filled = Object.entries(rest).filter(([, value]) => Object.keys(value).length > 0);
  return { ...Object.fromEntries(filled), ...(weight > 0 && { weight }), disruption: sharedDisruption };
}
