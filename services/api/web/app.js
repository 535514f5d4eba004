// Loads each panel by itself, and keeps them all current.

import { get } from "./api.js";
import { drawDonut, drawTimeline, drawTrend, isTimelineInUse } from "./charts.js";
import { cloudList, showControls, wireControls } from "./controls.js";
import { byId } from "./dom.js";
import * as format from "./format.js";
import { drawCloud, drawRanking } from "./lists.js";
import { Feed } from "./live.js";
import { updateAges } from "./posts.js";
import { apiFilters, chosenFilters, setting } from "./state.js";

const REFRESH_MS = 3000;
/** However large the index, an open page keeps the server busy for at most this share of the time. */
const BUSY_SHARE = 0.1;

const feed = new Feed();
let loading = new AbortController();
let restUntil = 0;
let refreshesOwed = 0;
/** @type {import("./api.js").Timeline | undefined} */
let lastTimeline;

/** @param {import("./api.js").Summary} summary @returns {void} */
function showSummary(summary) {
  const { total, sentiment, first, last } = summary;
  const isBlank = !total && !Object.keys(chosenFilters()).length;
  [byId("welcome").hidden, byId("board").hidden] = [!isBlank, isBlank];
  const scored = total - sentiment.unscored;
  const net = Math.round((100 * (sentiment.positive - sentiment.negative)) / scored);
  byId("total").textContent = format.whole(total);
  byId("span").textContent = first && last ? format.days(first, last) : "";
  byId("net").textContent = scored ? (net > 0 ? "+" : net < 0 ? "−" : "") + Math.abs(net) : "–";
  byId("net").className = net > 0 ? "positive" : net < 0 ? "negative" : "";
  byId("likes").textContent = format.short(summary.avg_likes);
  byId("reposts").textContent = format.short(summary.avg_reposts);
  drawDonut(summary);
}

/** @param {import("./api.js").Timeline} timeline @param {boolean} isAskedFor @returns {void} */
function showTimeline(timeline, isAskedFor) {
  lastTimeline = timeline;
  if (byId("timeline").clientWidth && (isAskedFor || !isTimelineInUse())) drawTimeline(timeline);
  drawTrend(
    "likes-trend",
    timeline.buckets.map((bucket) => bucket.avg_likes),
  );
  drawTrend(
    "reposts-trend",
    timeline.buckets.map((bucket) => bucket.avg_reposts),
  );
}

/** @param {boolean} isAskedFor by the user, rather than by the clock @returns {Promise<void>} */
async function load(isAskedFor) {
  loading.abort();
  const { signal } = (loading = new AbortController());
  const [started, cloud] = [Date.now(), cloudList()];
  const stats = (/** @type {string} */ path, more = {}) => get(`stats/${path}`, { ...apiFilters(), ...more }, signal);
  restUntil = Infinity;
  byId("board").ariaBusy = String(isAskedFor);
  const outcomes = await Promise.allSettled([
    stats("summary").then(showSummary),
    stats("timeline").then((timeline) => showTimeline(timeline, isAskedFor)),
    isAskedFor && feed.restart(),
    stats(`top/${cloud}`, { size: "40" }).then(({ items }) => drawCloud(cloud, items)),
    stats("top/hashtags", { size: "8" }).then(({ items }) => drawRanking("hashtag", "#", items)),
    stats("top/authors", { size: "8" }).then(({ items }) => drawRanking("author", "@", items)),
  ]);
  if (signal.aborted) return;
  const failure = outcomes.find((outcome) => outcome.status === "rejected");
  Object.assign(byId("problem"), { hidden: !failure, textContent: failure?.reason.message ?? "" });
  byId("board").ariaBusy = "false";
  restUntil = started + (Date.now() - started) / BUSY_SHARE;
}

/** @returns {Promise<void>} */
async function showStatus() {
  /** @type {import("./api.js").Status | undefined} */
  const status = await get("status", {}).catch(() => undefined);
  const queued = status ? status.lag["tweets-processor"] + status.lag["tweets-collector"] : 0;
  const alarms = [
    !status && "The server is not answering",
    status?.index_is_up === false && "The index is down",
    status?.dead_letters && `${format.whole(status.dead_letters)} dead letters`,
  ];
  const facts = [
    status?.last_stored_at && `Last post stored ${format.ago(status.last_stored_at)}`,
    status && (queued > 100 ? `${format.whole(queued)} queued` : "Up to date"),
  ];
  byId("status").textContent = [...alarms, ...facts].filter(Boolean).join(" · ");
  byId("status").className = alarms.some(Boolean) ? "alarm negative" : "";
  feed.hasNews ||= queued > 0;
}

/** @returns {Promise<void>} */
async function tick() {
  if (!document.hidden) {
    await showStatus();
    updateAges();
    // A post reaches the socket before the index, so the charts are drawn once more after the last one.
    if (feed.hasNews || !byId("problem").hidden || setting("from").startsWith("now"))
      [refreshesOwed, feed.hasNews] = [2, false];
    if (refreshesOwed && !feed.isPaused && Date.now() > restUntil) {
      refreshesOwed -= 1;
      await load(false);
    }
  }
  setTimeout(tick, REFRESH_MS);
}

/** @returns {void} */
function follow() {
  showControls();
  load(true);
}

wireControls();
addEventListener("popstate", follow);
let timelineWidth = 0;
new ResizeObserver(([{ contentRect }]) => {
  if (lastTimeline && contentRect.width && contentRect.width !== timelineWidth) drawTimeline(lastTimeline);
  timelineWidth = contentRect.width;
}).observe(byId("timeline"));
follow();
tick();
