import { Type } from 'js-yaml';

/** Makes js-yaml ignore other tools' tags, such as CloudFormation's `!Ref`, as kubectl and nodeadm do. */
export const FOREIGN_TAGS = (['scalar', 'sequence', 'mapping'] as const).map(
  (kind) => new Type('!', { kind, multi: true }),
);
