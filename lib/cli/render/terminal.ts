import picocolors from 'picocolors';
import wrapAnsi from 'wrap-ansi';

/** Where text is going. A pipe has endless `columns`, so that its lines stay whole for `grep`. */
export interface Terminal {
  columns: number;
  colors: ReturnType<typeof picocolors.createColors>;
}

const MIN_COLUMNS = 40;

export function terminalOf(stream: { isTTY?: boolean; columns?: number }, env = process.env): Terminal {
  const isTerminal = stream.isTTY === true;
  const isForced = env.FORCE_COLOR !== undefined && !['0', 'false'].includes(env.FORCE_COLOR);
  const hasColor = !env.NO_COLOR && (isForced || (isTerminal && env.TERM !== 'dumb'));
  const columns = Number(env.COLUMNS) || (isTerminal ? stream.columns || 80 : Number.POSITIVE_INFINITY);
  return { columns: Math.max(MIN_COLUMNS, columns), colors: picocolors.createColors(hasColor) };
}

/** Prose that fits the terminal. It starts with `lead`, and its later lines are indented as far. */
export function wrap(text: string, { columns }: Terminal, lead = ''): string {
  const lines = Number.isFinite(columns) ? wrapAnsi(text, columns - lead.length, { hard: true }).split('\n') : [text];
  return lead + lines.join(`\n${' '.repeat(lead.length)}`);
}
