import { lazy } from "../support/lazy.js";

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const MONTH = `(?:${MONTHS.join("|")})[a-z]{0,6}`;
const WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?";
const ORDINAL = String.raw`\d\d?(?:st|nd|rd|th)?`;
const NUMBERS = String.raw`\d{4}-\d\d-\d\d|\d{4}/\d\d?/\d\d?|\d\d?/\d\d?/\d{4}|\d\d?\.\d\d?\.\d{4}`;
export const DAY = String.raw`\b${WEEKDAY}(?:${NUMBERS}|${MONTH} ${ORDINAL},? \d{4}|${ORDINAL} ${MONTH} \d{4})`;
const TIME = String.raw`(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d| GMT)?)?`;

export const dayPattern = lazy(() => new RegExp(DAY, "g"));
export const dayAndTimePattern = lazy(() => new RegExp(DAY + TIME, "g"));

function isoDay(year: unknown, month: unknown, day: unknown): string {
  return [year, month, day].map((part) => String(part).padStart(2, "0")).join("-");
}

/** What a text that `dayPattern` found can mean, as `2027-01-31`. Some write the day first, and some the month. */
export function daysMeantBy(text: string): string[] {
  const [first = "", second, third] = text.match(/\d+/g) ?? [];
  const month = MONTHS.findIndex((name) => text.includes(name)) + 1;
  if (month > 0) return [isoDay(second, month, first)];
  if (first.length === 4) return [isoDay(first, second, third)];
  return [isoDay(third, first, second), isoDay(third, second, first)];
}

export function localDay(time: Date): string {
  return isoDay(time.getFullYear(), time.getMonth() + 1, time.getDate());
}

export function utcDay(time: Date): string {
  return time.toISOString().slice(0, 10);
}
