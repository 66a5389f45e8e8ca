import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';
import { printable } from '../../model/values/text.ts';

/** kubectl reads `2024_01` as a number, so it needs quotes. js-yaml knows the other such words, like `no` and `Off`. */
const numberWithUnderscores = new Type('!number', {
  kind: 'scalar',
  resolve: (word) => /^[-+.]?\d\S*_/.test(word),
});
const STYLE = { schema: DEFAULT_SCHEMA.extend({ implicit: [numberWithUnderscores] }), noRefs: true, lineWidth: -1 };

/** Objects as a YAML stream for `kubectl apply`. */
export function renderYaml(objects: readonly object[]): string {
  const documents = objects.map((object) => {
    // js-yaml leaves bidirectional controls unescaped. YAML reads our escapes for them only between double quotes.
    const forceQuotes = /\p{Bidi_Control}/u.test(JSON.stringify(object));
    return dump(object, { ...STYLE, quotingType: '"', forceQuotes });
  });
  return documents.join('---\n').replace(/[^\n\t]+/g, printable);
}
