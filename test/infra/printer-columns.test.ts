import { expect, it } from 'vitest';
import { z } from 'zod';
import { customResourceDefinitions } from '../../infra/kubernetes/crds.ts';
import { valueAt } from '../../lib/cli/input/manifests/values.ts';

const versionSchema = z.object({
  additionalPrinterColumns: z.array(z.object({ name: z.string(), type: z.string(), jsonPath: z.string() })),
  schema: z.object({ openAPIV3Schema: z.unknown() }),
});

const columns = customResourceDefinitions().flatMap((definition) => {
  const { additionalPrinterColumns, schema } = versionSchema.parse(valueAt(definition, ['spec', 'versions', 0]));
  return additionalPrinterColumns
    .filter(({ jsonPath }) => !jsonPath.startsWith('.metadata.'))
    .map((column) => ({ ...column, resource: definition.metadata.name, root: schema.openAPIV3Schema }));
});

// The API server accepts any path, and prints an empty cell for one that leads nowhere or to another type.
it.each(columns)('column $name of $resource shows a field that exists', ({ jsonPath, type, root }) => {
  const steps = jsonPath
    .replace(/\[\?.*\]/, '.[]')
    .slice(1)
    .split('.');
  const field = steps.reduce(
    (schema, step) =>
      step === '[]'
        ? valueAt(schema, ['items'])
        : (valueAt(schema, ['properties', step]) ?? valueAt(schema, ['additionalProperties'])),
    root,
  );
  expect(field).toMatchObject(type === 'string' ? expect.any(Object) : { type });
});
