function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** RFC 7386. What the patch leaves alone is shared with `target`; `undefined` counts as absent, as it does in JSON. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (Array.isArray(patch)) return patch.map((item) => mergePatch(undefined, item));
  if (!isRecord(patch)) return patch;
  const base = isRecord(target) ? target : {};
  let merged = base;
  for (const field of Object.keys(patch)) {
    const value = patch[field];
    if (value === undefined || field === '__proto__') continue;
    const before = Object.hasOwn(base, field) ? base[field] : undefined;
    const after = value === null ? undefined : mergePatch(before, value);
    if (after === before) continue;
    if (merged === target) merged = { ...base };
    if (after === undefined) delete merged[field];
    else merged[field] = after;
  }
  return merged;
}
