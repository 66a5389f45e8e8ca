import { dump } from 'js-yaml';
import { printable } from '../../model/values/text.ts';

/**
 * Objects as a YAML stream for `kubectl apply`. js-yaml quotes words such as `no` and `Off`, which are booleans in the
 * YAML 1.1 that kubectl reads.
 */
export function renderYaml(objects: readonly object[]): string {
  return objects
    .map((object) =>
      dump(object, { noRefs: true, lineWidth: -1, quotingType: '"', forceQuotes: needsEscapes(object) }).replace(
        /[^\n\t]+/g,
        printable,
      ),
    )
    .join('---\n');
}

/** js-yaml leaves bidirectional controls unescaped. YAML reads our escapes for them only between double quotes. */
function needsEscapes(object: object): boolean {
  return /\p{Bidi_Control}/u.test(JSON.stringify(object));
}
