import { printable } from '../../model/values/text.ts';

/** Indented JSON. It parses to the same value, but escapes the control codes that `JSON.stringify` lets through. */
export function renderJson(value: unknown): string {
  return `${JSON.stringify(value, undefined, 2).replace(/[^\n -~]+/g, printable)}\n`;
}
