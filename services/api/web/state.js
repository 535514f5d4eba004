// The page's whole state is in its address, so that any view can be shared, reloaded or gone back to.

const FILTERS = [
  "q",
  "from",
  "to",
  "sentiment",
  "lang",
  "platform",
  "kind",
  "author",
  "hashtag",
  "entity",
  "min_followers",
  "min_following",
];

/** @param {string} name @returns {string} */
export function setting(name) {
  return new URLSearchParams(location.search).get(name) ?? "";
}

/** @returns {Record<string, string>} */
export function chosenFilters() {
  return Object.fromEntries(FILTERS.map((name) => [name, setting(name)]).filter(([, value]) => value));
}

/** @returns {Record<string, string>} */
export function apiFilters() {
  return { ...chosenFilters(), tz: Intl.DateTimeFormat().resolvedOptions().timeZone };
}

/** An empty value removes its setting. @param {Record<string, string>} changes @returns {void} */
export function change(changes) {
  const settings = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) settings.set(name, value);
    else settings.delete(name);
  }
  history.pushState(null, "", settings.size ? `?${settings}` : location.pathname);
  dispatchEvent(new PopStateEvent("popstate"));
}
