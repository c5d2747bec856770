import parseDuration from 'parse-duration';
import { getOrCompute, RecentMap } from './memo.ts';

export const DAY_MS = 86_400_000;

/** Go's syntax, which every other Kubernetes field uses. */
export const DURATION = /^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h)){1,4})$/;

export const DATE_OR_TIME =
  /^[0-9]{4}-[0-9]{2}-[0-9]{2}(T([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9]))?$/;

/** The plan of every node reads the same few durations of its pool. */
const durations = new RecentMap<number | undefined>(256);

export function parseDurationMs(text: string): number | undefined {
  return DURATION.test(text) ? getOrCompute(durations, text, () => parseDuration(text) ?? undefined) : undefined;
}

/** An RFC 3339 time, or a date as the start of that day in UTC. */
export function parseTimeMs(text: string): number | undefined {
  if (!DATE_OR_TIME.test(text)) return undefined;
  // Date.parse reads 30 February as a day in March.
  const day = text.slice(0, 10);
  const dayMs = Date.parse(day);
  return Number.isNaN(dayMs) || !formatTime(dayMs).startsWith(day) ? undefined : Date.parse(text);
}

/** Whole seconds, as metav1.Time has it. */
export function formatTime(timeMs: number): string {
  return `${new Date(timeMs).toISOString().slice(0, 19)}Z`;
}

/** A timestamp of an API object, or 0 if it is missing or unreadable. The model types say Date, but it is parsed JSON. */
export function timestampMs(time: Date | string | undefined): number {
  return Math.max(new Date(time ?? 0).getTime() || 0, 0);
}

/** The first of these times that is still to come. */
export function soonestMs(timesMs: readonly (number | undefined)[], nowMs: number): number | undefined {
  let soonest: number | undefined;
  for (const atMs of timesMs) if (atMs !== undefined && atMs > nowMs && atMs < (soonest ?? Infinity)) soonest = atMs;
  return soonest;
}
