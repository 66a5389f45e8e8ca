/* Reading and changing data whose shape is not known yet. */

export type Path = readonly PropertyKey[];
export type JsonObject = Record<PropertyKey, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isCollection(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null;
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce(
    (value, step) => (isCollection(value) && Object.hasOwn(value, step) ? value[step] : undefined),
    root,
  );
}

export function textAt(root: unknown, path: Path): string | undefined {
  const value = valueAt(root, path);
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

export function listAt(root: unknown, path: Path): unknown[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value : [];
}

/** Sets a field in place, or removes it if `value` is undefined. */
export function setAt(root: unknown, path: Path, value: unknown): void {
  const parent = valueAt(root, path.slice(0, -1));
  const step = path.at(-1);
  if (!isCollection(parent) || step === undefined) return;
  if (value === undefined) delete parent[step];
  else parent[step] = value;
}

/** A deep copy in which, unlike in `structuredClone`'s, two uses of one YAML anchor no longer share an object. */
export function copyOf(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value));
}

/** The paths of the fields that have a value in `before` and are absent from `after`. */
export function lostFields(before: unknown, after: unknown, path: Path = []): Path[] {
  if (before === null || before === undefined) return [];
  if (after === undefined) return isCollection(before) && Object.keys(before).length === 0 ? [] : [path];
  if (!isCollection(before)) return [];
  const entries = Array.isArray(before) ? [...before.entries()] : Object.entries(before);
  return entries.flatMap(([step, value]) => lostFields(value, valueAt(after, [step]), [...path, step]));
}

/** A value as an error quotes it. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > 80 ? `${text.slice(0, 77)}...` : text;
}
