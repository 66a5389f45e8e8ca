import { CsvError, parse } from 'csv-parse/sync';
import { InputError } from '../input/manifests/diagnostics.ts';
import type { Source } from '../input/manifests/sources.ts';

const DELIMITERS = [',', ';', '\t', '|'] as const;
export type Delimiter = (typeof DELIMITERS)[number];

/** A spreadsheet may have a title and notes above its header. */
const HEADER_WITHIN_ROWS = 20;

export interface CsvRow<Column extends string> {
  line: number;
  /** Trimmed. A cell that the row or the file lacks is empty. */
  cell(column: Column): string;
  /** A value to the right of the header's last name, which shows that a delimiter was meant as part of a value. */
  surplus: string | undefined;
}

export interface CsvTable<Column extends string> {
  delimiter: Delimiter;
  rows: CsvRow<Column>[];
}

interface Layout<Column extends string> {
  required: readonly Column[];
  optional: readonly Column[];
  maxRows: number;
}

interface CsvRecord {
  line: number;
  cells: string[];
}

/** The rows below the header. Its names may come in any order, case and spacing, among others that are ignored. */
export function readCsv<Column extends string>(source: Source, layout: Layout<Column>): CsvTable<Column> {
  const { required, optional, maxRows } = layout;
  const isHeader = ({ cells }: CsvRecord): boolean =>
    required.every((column) => cells.some((cell) => plainName(cell) === plainName(column)));
  const delimiter = DELIMITERS.find((each) => firstRecords(source, each).some(isHeader));
  const records = delimiter ? allRecords(source, delimiter, HEADER_WITHIN_ROWS + maxRows + 1) : [];
  const header = records.find(isHeader);
  if (!delimiter || !header) {
    throw new InputError([
      `${source.name}:1: has no header that names the columns ${required.join(', ')}. ` +
        `It must be a CSV file whose first line is like ${[...required, ...optional].join(',')}`,
    ]);
  }

  const names = header.cells.map(plainName);
  const positions = new Map([...required, ...optional].map((column) => [column, names.indexOf(plainName(column))]));
  for (const [column, position] of positions) {
    if (names.lastIndexOf(plainName(column)) === position) continue;
    throw new InputError([`${source.name}:${header.line}: has two columns named ${column}`]);
  }
  const body = records.slice(records.indexOf(header) + 1);
  if (body.length > maxRows) {
    throw new InputError([`${source.name}: has more than ${maxRows.toLocaleString('en-US')} rows, the limit`]);
  }
  const width = header.cells.findLastIndex(Boolean) + 1;
  const rows = body
    // Files that were joined repeat their header.
    .filter((record) => !isHeader(record) && !isComment(record))
    .map(({ line, cells }) => ({
      line,
      cell: (column: Column) => cells[positions.get(column) ?? -1] ?? '',
      surplus: cells.slice(width).find(Boolean),
    }));
  return { delimiter, rows };
}

/**
 * A number as a spreadsheet writes it, or undefined. `Ambiguous` is for `1,800` and `1.800` where the delimiter does not
 * tell whether the mark stands before decimals or between thousands.
 */
export function parseNumber(cell: string, delimiter: Delimiter): number | 'Ambiguous' | undefined {
  const text = cell.replace(/(?<=\d)[\s'’](?=\d{3}(\D|$))/g, '');
  if (delimiter !== ',' && /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/.test(text)) return 'Ambiguous';
  if (/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text)) return Number(text);
  if (/^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text)) return Number(text.replaceAll(',', ''));
  if (/^[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?(e[-+]?\d+)?$/i.test(text)) {
    return Number(text.replaceAll('.', '').replace(',', '.'));
  }
  return undefined;
}

/** It takes the space to tell a comment from a spreadsheet's `#N/A`, which must be refused. */
function isComment({ cells: [first = ''] }: CsvRecord): boolean {
  return /^#(\s|$)/.test(first);
}

function plainName(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

/** Read with the wrong delimiter, quotes are out of place, so this is lenient. */
function firstRecords({ text }: Source, delimiter: Delimiter): CsvRecord[] {
  return recordsOf(text.slice(0, 65_536), { delimiter, to: HEADER_WITHIN_ROWS, skip_records_with_error: true });
}

function allRecords({ name, text }: Source, delimiter: Delimiter, most: number): CsvRecord[] {
  const records: CsvRecord[] = [];
  try {
    return recordsOf(text, { delimiter, to: most }, records);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The parser names the line on which it gave up, which for an open quote is the last.
    const isQuoteOpen = error.code === 'CSV_QUOTE_NOT_CLOSED';
    const line = isQuoteOpen ? (records.at(-1)?.line ?? 0) + 1 : error.lines;
    throw new InputError([`${name}:${line}: ${isQuoteOpen ? 'a quote is opened and never closed' : error.message}`]);
  }
}

function recordsOf(
  text: string,
  options: { delimiter: Delimiter; to: number; skip_records_with_error?: boolean },
  records: CsvRecord[] = [],
): CsvRecord[] {
  parse(text, {
    ...options,
    record_delimiter: ['\r\n', '\n', '\r'],
    trim: true,
    relax_quotes: true,
    relax_column_count: true,
    skip_empty_lines: true,
    skip_records_with_empty_values: true,
    on_record(cells, { lines }) {
      records.push({ line: lines, cells: cells.map((cell) => cell.trim()) });
      return cells;
    },
  });
  return records;
}
