import stringWidth from 'string-width';
import { sumBy } from '../../model/values/collections.ts';
import { printable } from '../../model/values/text.ts';
import type { Terminal } from './terminal.ts';

export interface Column<Row> {
  title: string;
  /** Plain text. The table makes it printable. */
  text(row: Row): string;
  /** Colours a cell after it is cut to size. */
  paint?(text: string, row: Row): string;
  align?: 'right';
  /** On a narrow terminal it may be cut down to this many columns. */
  shrinksTo?: number;
  /** If that is not enough, columns that have this are left out, the lowest first. */
  dropOrder?: number;
}

interface SizedColumn<Row> extends Column<Row> {
  width: number;
}

const GAP = '  ';

/** A heading and a line for each row, none wider than the terminal. */
export function renderTable<Row>(columns: readonly Column<Row>[], rows: readonly Row[], terminal: Terminal): string {
  const textOf = (column: Column<Row>, row: Row): string => printable(column.text(row));
  const natural = columns.map((column) => ({
    ...column,
    width: rows.reduce((widest, row) => Math.max(widest, stringWidth(textOf(column, row))), column.title.length),
  }));
  const visible = fitColumns(natural, terminal.columns);
  const line = (cell: (column: SizedColumn<Row>) => string): string => visible.map(cell).join(GAP).trimEnd();
  const heading = line((column) => fitCell(column.title, column));
  const body = rows.map((row) =>
    line((column) => fitCell(textOf(column, row), column, (text) => column.paint?.(text, row) ?? text)),
  );
  return [terminal.colors.dim(heading), ...body].join('\n');
}

function fitColumns<Row>(columns: readonly SizedColumn<Row>[], maxWidth: number): SizedColumn<Row>[] {
  const minWidth = ({ width, shrinksTo = width }: SizedColumn<Row>): number => Math.min(width, shrinksTo);
  const excess = (kept: SizedColumn<Row>[], widthOf: typeof minWidth): number =>
    sumBy(kept, widthOf) + GAP.length * (kept.length - 1) - maxWidth;

  let kept = columns.map((column) => ({ ...column }));
  const droppable = kept.filter(({ dropOrder }) => dropOrder !== undefined);
  for (const column of droppable.sort((a, b) => (a.dropOrder ?? 0) - (b.dropOrder ?? 0))) {
    if (excess(kept, minWidth) > 0) kept = kept.filter((other) => other !== column);
  }
  for (let over = excess(kept, ({ width }) => width); over > 0; over--) {
    const shrinkable = kept.filter((column) => column.width > minWidth(column));
    const [widest] = (shrinkable.length > 0 ? shrinkable : [...kept]).sort((a, b) => b.width - a.width);
    if (widest) widest.width--;
  }
  return kept;
}

function fitCell<Row>(
  text: string,
  { width, align }: SizedColumn<Row>,
  paint = (cell: string): string => cell,
): string {
  const characters = [...text];
  const isCut = stringWidth(text) > width;
  if (isCut) characters.length = Math.min(characters.length, width - 1);
  while (isCut && stringWidth(characters.join('')) >= width) characters.pop();
  const shown = isCut ? `${characters.join('')}…` : text;
  const padding = ' '.repeat(width - stringWidth(shown));
  return align === 'right' ? padding + paint(shown) : paint(shown) + padding;
}
