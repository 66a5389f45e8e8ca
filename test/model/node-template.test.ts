import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { nodeTemplateSpecSchema } from '../../lib/model/api/node-template.ts';
import { describeIssues } from '../../lib/model/values/errors.ts';
import { hasSharedData, sharedPath } from '../support/shared-data.ts';
import { documentsIn } from '../support/yaml.ts';
import { ACCEPTED, REFUSED, specWith } from './node-template-cases.ts';

function errorFor(spec: unknown) {
  const { error } = nodeTemplateSpecSchema.safeParse(spec);
  return error && describeIssues(error);
}

describe('a NodeTemplate', () => {
  it.each(ACCEPTED)('may have %s', (_, changes) => {
    expect(errorFor(specWith(changes))).toBeUndefined();
  });

  it.each(REFUSED)('may not have %s', (_, changes, complaint) => {
    expect(errorFor(specWith(changes))).toMatch(complaint);
  });

  it.skipIf(!hasSharedData)(
    "may be any of Karpenter's examples but those for AL2 and Windows (needs shared data)",
    () => {
      const folder = sharedPath('data/karpenter-examples/v1');
      const refused = readdirSync(folder).filter((file) =>
        documentsIn(readFileSync(`${folder}/${file}`, 'utf8')).some(
          (object) => object?.kind === 'EC2NodeClass' && errorFor(object.spec),
        ),
      );
      expect(refused.filter((file) => !file.startsWith('windows-'))).toEqual(['al2-custom-ami.yaml']);
      expect(refused).toContain('windows-2022.yaml');
    },
  );
});
