import { SECOND } from '../../model/values/duration.ts';

const QUIET_FOR_MS = SECOND;
const REDRAW_EVERY_MS = 200;
const LINE_EVERY_MS = 5 * SECOND;
const ERASE_LINE = '\r\x1b[K';

interface Output {
  isTTY?: boolean;
  columns?: number;
  write(text: string): unknown;
}

/** Says how far long work has come: in one line that a terminal redraws and erases, or in a line now and then. */
export async function withProgress<T>(output: Output, describe: () => string, work: Promise<T>): Promise<T> {
  const redraws = output.isTTY === true && process.env.TERM !== 'dumb';
  let hasShown = false;
  const show = (): void => {
    hasShown = true;
    output.write(redraws ? ERASE_LINE + describe().slice(0, (output.columns || 80) - 1) : `${describe()}\n`);
    timer = setTimeout(show, redraws ? REDRAW_EVERY_MS : LINE_EVERY_MS);
  };
  let timer = setTimeout(show, redraws ? QUIET_FOR_MS : LINE_EVERY_MS);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    if (redraws && hasShown) output.write(ERASE_LINE);
  }
}
