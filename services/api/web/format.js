const WHOLE = new Intl.NumberFormat();
const SHORT = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const RELATIVE = new Intl.RelativeTimeFormat(undefined, { style: "short" });

/** @param {number} number @returns {string} */
export const whole = (number) => WHOLE.format(number);

/** @param {number | null} number @returns {string} */
export const short = (number) => (number === null ? "–" : SHORT.format(number));

/** @param {number} part @param {number} total @returns {string} */
export const percent = (part, total) => `${Math.round((100 * part) / (total || 1))}%`;

/** Text that is no time, such as `now-2h`, stays as it is. @param {string} time @returns {string} */
export const moment = (time) => (/^\d{4}-.*T/.test(time) && Date.parse(time) ? MOMENT.format(new Date(time)) : time);

/** @param {string} first @param {string} last @returns {string} */
export const days = (first, last) => DAY.formatRange(new Date(first), new Date(last));

/** @param {string} time @returns {string} */
export function ago(time) {
  const minutes = Math.round((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return RELATIVE.format(-minutes, "minute");
  return minutes < 48 * 60 ? RELATIVE.format(-Math.round(minutes / 60), "hour") : DAY.format(new Date(time));
}

/** @param {string} time @param {string} interval such as `30m` @returns {string} */
export function tick(time, interval) {
  /** @type {Intl.DateTimeFormatOptions} */
  let parts = { day: "numeric", month: "short", hour: "numeric", minute: "2-digit" };
  if (/[dw]$/.test(interval)) parts = { day: "numeric", month: "short", year: "numeric" };
  if (/[My]$/.test(interval)) parts = { month: "short", year: "numeric" };
  return new Date(time).toLocaleString(undefined, parts);
}

/** The value for a `datetime-local` field. @param {string} time @returns {string} */
export function localField(time) {
  const date = new Date(time);
  return /^\d/.test(time) && date.getTime()
    ? new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16)
    : "";
}
