/** Such as `1 node` or `1,200 nodes`. */
export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

/** Text as one line for a terminal. Control codes and changes of direction are spelt out, so they cannot act. */
export function printable(text: string): string {
  const spelt = (code: string): string => `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, spelt);
}
