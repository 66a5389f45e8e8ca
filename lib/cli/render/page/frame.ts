import { createHash } from 'node:crypto';
import { SCRIPT, STYLE } from './assets.ts';
import { html, Markup } from './markup.ts';

export const MOST_SHOWN_AT_FIRST = 8;

/** A page that loads nothing, and that runs no script but its own. */
export function page(title: string, body: Markup): string {
  const scriptHash = createHash('sha256').update(SCRIPT).digest('base64');
  return html`<!doctype html>
    <html lang="en">
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
    <title>${title}</title>
    <style>${new Markup(STYLE)}</style>
    <h1>${title}</h1>
    ${body}
    </html>
  `.source;
}

/** One of the totals at the top of a page. */
export function figure(title: string, value: string | number, detail: string, tone = ''): Markup {
  return html`<div class="${tone}"><dt>${title}</dt><dd>${value.toLocaleString('en-US')}<small>${detail}</small></dd></div>`;
}

/** A long section folds away all but its first items, so that the nodes stay near the top. */
export function section(
  title: string,
  items: readonly Markup[],
  container = (some: readonly Markup[]): Markup => html`${some}`,
): Markup {
  if (items.length === 0) return html``;
  const rest = items.slice(MOST_SHOWN_AT_FIRST);
  return html`<section>
    <h2>${title}</h2>
    ${container(items.slice(0, MOST_SHOWN_AT_FIRST))}
    ${rest.length > 0 && html`<details><summary>${rest.length} more</summary>${container(rest)}</details>`}
  </section>`;
}

export function table(
  title: string,
  titles: readonly string[],
  rows: readonly (readonly (string | number)[])[],
): Markup {
  const heading = html`<tr>${titles.map((text) => html`<th>${text}</th>`)}</tr>`;
  return section(
    title,
    rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`),
    (some) => html`<div class="card"><table>${heading}${some}</table></div>`,
  );
}
