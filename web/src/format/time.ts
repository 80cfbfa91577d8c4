import { computed, signal } from "@preact/signals";
import { sum } from "../collections";
import { duration, type Maybe, unknown } from "./numbers";

/** The policy's, which calendars and bills follow too. */
export const zone = signal("UTC");

/** The server's time, in Unix seconds. Zero until it is known. */
export const now = signal(0);

function inZone(options: Intl.DateTimeFormatOptions) {
  const format = computed(() => new Intl.DateTimeFormat("en-GB", { ...options, timeZone: zone.value }));
  return (time: Maybe) => (time == null ? unknown : format.value.format(time * 1000));
}

export const clock = inZone({ hour: "2-digit", minute: "2-digit" });
export const clockWithSeconds = inZone({ timeStyle: "medium" });
export const day = inZone({ day: "numeric", month: "short" });
export const date = inZone({ day: "numeric", month: "short", year: "numeric" });
export const exactly = inZone({ dateStyle: "full", timeStyle: "long" });

export function moment(time: Maybe): string {
  if (time == null) return unknown;
  const halfAYear = 182 * 86400;
  return `${Math.abs(time - now.value) < halfAYear ? day(time) : date(time)}, ${clock(time)}`;
}

export const span = (from: number, until: number) => `${moment(from)} to ${moment(until)}`;

/** Beyond a minute it leaves out the seconds, which would be out of date at once. */
export const roughly = (seconds: number) => duration(seconds < 60 ? seconds : seconds - (seconds % 60));

/** For a promise, which must not be rounded down. */
export function atMost(seconds: number): string {
  const unit = seconds < 60 ? 1 : seconds < 86400 ? 60 : 3600;
  return duration(Math.ceil(seconds / unit) * unit);
}

/** Likewise: the first whole minute that is no earlier. */
export const noLaterThan = (time: number) => moment(Math.ceil(time / 60) * 60);

export const since = (time: number) => roughly(now.value - time);

export const fromNow = (time: number) => (time > now.value ? `in ${roughly(time - now.value)}` : `${since(time)} ago`);

/** The time at which the policy's clocks show "2027-03-01T09:00". */
export function timeAt(shown: string): number {
  const asIfUtc = Date.parse(`${shown}Z`);
  const offsetAt = (time: number) =>
    Date.parse(`${new Date(time).toLocaleString("sv", { timeZone: zone.value }).replace(" ", "T")}Z`) - time;
  // The first offset may be that of the other side of a change of the clocks.
  return (asIfUtc - offsetAt(asIfUtc - offsetAt(asIfUtc))) / 1000;
}

const secondsIn: Partial<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86400, w: 604800 };

/** Of "90m" or "1h 30m". The server reads more forms, and has the last word. */
export function secondsOf(length: string): number | undefined {
  const part = /(\d+(?:\.\d+)?) *(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?![a-z]) */g;
  const parts = [...length.matchAll(part)];
  if (parts.length === 0 || length.replace(part, "").trim() !== "") return undefined;
  return sum(parts, ([, count, unit = ""]) => Number(count) * (secondsIn[unit.charAt(0)] ?? 0));
}

/** "March 2027" for "2027-03". */
export const monthName = (month: string) =>
  new Date(`${month}-01T00:00Z`).toLocaleDateString("en-GB", { month: "long", year: "numeric", timeZone: "UTC" });
