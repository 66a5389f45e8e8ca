import { printable } from '../../../model/values/text.ts';

/** HTML that is safe to put in a page as it is. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

type Content = string | number | false | Markup | readonly Content[];

/** A template tag that escapes everything put into it except `Markup`, so names stay text. Quote every attribute. */
export function html(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  const literal = (part: string): string => part.replace(/\n\s*/g, '\n');
  return new Markup(parts.map((part, index) => literal(part) + sourceOf(contents[index] ?? false)).join(''));
}

function sourceOf(content: Content): string {
  if (content === false) return '';
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(sourceOf).join('');
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
