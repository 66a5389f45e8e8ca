import { CORE_SCHEMA, loadAll, Type } from 'js-yaml';

const TRUE = /^(y|yes|true|on)$/i;
const FALSE = /^(n|no|false|off)$/i;

const boolean = new Type('tag:yaml.org,2002:bool', {
  kind: 'scalar',
  resolve: (word) => TRUE.test(word) || FALSE.test(word),
  construct: (word) => TRUE.test(word),
});

/** The documents of a YAML stream as kubectl and nodeadm read them: a bare `no` or `Off` is a boolean. */
export const documentsIn = (text) => loadAll(text, undefined, { schema: CORE_SCHEMA.extend({ implicit: [boolean] }) });
