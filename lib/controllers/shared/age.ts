/** The time since a timestamp. Without one, what it would mark has only just happened or has yet to. */
export function ageMs(time: string | undefined, now: number): number {
  return time ? now - Date.parse(time) : 0;
}
