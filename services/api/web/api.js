/** @typedef {"negative" | "neutral" | "positive" | "unscored"} Mood */
/** @typedef {Record<Mood, number>} Moods */
/** @typedef {{total: number, sentiment: Moods, avg_likes: number | null, avg_reposts: number | null}} Totals */
/** @typedef {Totals & {first: string | null, last: string | null}} Summary */
/** @typedef {Totals & {start: string, end: string}} Bucket */
/** @typedef {{interval: string, buckets: Bucket[], undated: number}} Timeline */
/** @typedef {{key: string, count: number, sentiment: Moods}} TopItem */
/** @typedef {{text: string, type: string, start: number, end: number}} Entity */
/** @typedef {{lag: Record<string, number>, dead_letters: number, last_stored_at: string | null, index_is_up: boolean}} Status */
/**
 * @typedef {object} Tweet
 * @property {string} id
 * @property {string} text
 * @property {string} kind
 * @property {string} observed_at
 * @property {string} [created_at]
 * @property {string} [url]
 * @property {string} [lang]
 * @property {{handle?: string, name?: string}} [author]
 * @property {{id?: string, author_handle?: string}} [referenced]
 * @property {{label: Mood, confidence: number}} [sentiment]
 * @property {Entity[]} [entities]
 */

/** @type {Mood[]} */
export const MOODS = ["negative", "neutral", "positive", "unscored"];

/** @param {string} path @param {Record<string, string>} parameters @returns {URL} */
export function address(path, parameters) {
  // Not from `location.href`, which may hold a password that `fetch` would refuse.
  return new URL(`api/v1/${path}?${new URLSearchParams(parameters)}`, location.origin + location.pathname);
}

/**
 * Its errors have messages that are fit to show.
 * @param {string} path @param {Record<string, string>} parameters @param {AbortSignal} [signal] @returns {Promise<any>}
 */
export async function get(path, parameters, signal) {
  const response = await fetch(address(path, parameters), { signal }).catch(() => {
    throw new Error("Tweetpulse cannot be reached. This page keeps trying.");
  });
  const body = await response.json().catch(() => ({}));
  signal?.throwIfAborted();
  if (!response.ok)
    throw new Error(
      String(body.detail ?? `The server answered ${response.status}.`).replace(/^q: /, "Check the search: "),
    );
  return body;
}
