import { distance } from 'fastest-levenshtein';

/** The known name that `word` is most likely a misspelling of. */
function nearestName(word: string, known: Iterable<string>): string | undefined {
  const candidates = [...known]
    .filter((name) => Math.abs(name.length - word.length) <= 3)
    .map((name) => ({ name, edits: distance(word.toLowerCase(), name.toLowerCase()) }))
    .filter(({ name, edits }) => edits <= Math.min(3, Math.ceil(name.length / 3)));
  return candidates.sort((a, b) => a.edits - b.edits)[0]?.name;
}

/** `; did you mean NAME?`, or nothing if no name is near. */
export function suggestion(word: string, known: Iterable<string>): string {
  const name = nearestName(word, known);
  return name === undefined ? '' : `; did you mean ${name}?`;
}
