import type { Command } from 'commander';
import { CloudError } from '../controllers/ports/cloud.ts';
import { ClusterError } from '../controllers/ports/cluster.ts';
import { UserError } from '../model/values/errors.ts';
import { printable } from '../model/values/text.ts';

/**
 * Runs the command that the arguments name. It sets `process.exitCode` rather than exiting, and so should commands:
 * `process.exit` cuts off output that a pipe has not taken yet.
 */
export async function run(program: Command): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) stream.on('error', onWriteError);
  for (const command of [program, ...program.commands]) {
    command.configureOutput({ outputError: (message, write) => write(printableLines(message)) });
  }
  try {
    await program.parseAsync();
  } catch (error) {
    process.stderr.write(printableLines(`error: ${describe(error)}\n`));
    process.exitCode = 1;
  }
}

function describe(error: unknown): string {
  if (error instanceof UserError || error instanceof ClusterError || error instanceof CloudError) return error.message;
  return `Dovetail did not expect this; please report it.\n${error instanceof Error ? error.stack : String(error)}`;
}

/** A reader that has seen enough, such as `head`, closes the pipe. That is no fault. */
function onWriteError(this: NodeJS.WriteStream, error: NodeJS.ErrnoException): void {
  if (error.code === 'EPIPE') return;
  if (this === process.stdout) process.stderr.write(`error: cannot write the output: ${error.message}\n`);
  process.exitCode = 1;
}

function printableLines(text: string): string {
  return text.split('\n').map(printable).join('\n');
}
