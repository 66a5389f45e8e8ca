import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf } from '../../../model/values/errors.ts';
import { formatBytes, MIB } from '../../../model/values/quantity.ts';
import { type Diagnostics, InputError } from './diagnostics.ts';
import { LIMITS } from './limits.ts';
import { textAt, valueAt } from './values.ts';

/** The text of one file, or of standard input. */
export interface Source {
  name: string;
  text: string;
  /** Found in a folder rather than named, so it may be no manifest at all. */
  discovered?: boolean;
}

interface FoundFile {
  path: string;
  bytes: number;
  discovered: boolean;
}

const STANDARD_INPUT = '-';
const MANIFEST_NAME = /\.(ya?ml|json)$/i;

/** Reads files, folders with their subfolders, and `-`. A file that is reached twice is read once. */
export async function readSources(
  paths: readonly string[],
  diagnostics: Diagnostics,
  maxBytes: number = LIMITS.bytes,
): Promise<Source[]> {
  const files = new Map<string, FoundFile>();
  for (const path of paths) {
    try {
      for await (const file of filesAt(path, diagnostics)) {
        files.set(resolve(file.path), file);
        if (files.size > LIMITS.files)
          throw new InputError([`${path}: holds more than ${LIMITS.files} files, the limit`]);
      }
    } catch (error) {
      reportUnreadable(path, error, diagnostics);
    }
  }
  const sources: Source[] = [];
  let remainingBytes = maxBytes;
  for (const { path, bytes, discovered } of files.values()) {
    const name = path === STANDARD_INPUT ? 'standard input' : path;
    if (bytes > remainingBytes) throw tooLarge(name, maxBytes);
    try {
      const stream = path === STANDARD_INPUT ? process.stdin : createReadStream(path, { highWaterMark: MIB });
      const content = await readUpTo(stream, remainingBytes);
      if (!content) throw tooLarge(name, maxBytes);
      remainingBytes -= content.length;
      // UTF-8, unless a byte order mark says UTF-16, which is how Windows PowerShell writes redirected output.
      sources.push({ name, text: legacyHookDecode(content), discovered });
    } catch (error) {
      reportUnreadable(name, error, diagnostics);
    }
  }
  return sources;
}

async function* filesAt(path: string, diagnostics: Diagnostics): AsyncGenerator<FoundFile> {
  const stats = path === STANDARD_INPUT ? undefined : await stat(path);
  if (stats?.isDirectory()) yield* filesIn(path, diagnostics);
  else yield { path, bytes: stats?.size ?? 0, discovered: false };
}

async function* filesIn(folder: string, diagnostics: Diagnostics): AsyncGenerator<FoundFile> {
  const entries = (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
  const isChart = entries.some(({ name }) => name === 'Chart.yaml');
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (isChart && entry.name === 'templates') {
      diagnostics.warn(
        () => `${path}: skipped, since it holds Helm templates; pipe helm template into -f - to count them`,
      );
    } else if (entry.isDirectory()) {
      yield* filesIn(path, diagnostics);
    } else if (MANIFEST_NAME.test(entry.name)) {
      const stats = await stat(path).catch(() => undefined);
      if (stats?.isFile()) yield { path, bytes: stats.size, discovered: true };
      else diagnostics.warn(() => `${path}: skipped, since it does not lead to a file`);
    }
  }
}

/** Undefined if there is more. A pipe does not tell its size beforehand. */
async function readUpTo(stream: AsyncIterable<Buffer>, remainingBytes: number): Promise<Buffer | undefined> {
  const parts: Buffer[] = [];
  let bytes = 0;
  for await (const part of stream) {
    bytes += part.length;
    if (bytes > remainingBytes) return undefined;
    parts.push(part);
  }
  return Buffer.concat(parts);
}

function tooLarge(name: string, maxBytes: number): InputError {
  return new InputError([`${name}: the input is larger than ${formatBytes(maxBytes)}, the limit`]);
}

function reportUnreadable(name: string, error: unknown, diagnostics: Diagnostics): void {
  if (error instanceof InputError) throw error;
  const cause = getSystemErrorMap().get(Number(valueAt(error, ['errno'])))?.[1] ?? messageOf(error);
  diagnostics.problem(() => `${textAt(error, ['path']) ?? name}: cannot be read: ${cause}`);
}
