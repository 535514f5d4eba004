import { MOODS } from "./api.js";
import { byId, empty, filterButton, html, show, svg } from "./dom.js";
import * as format from "./format.js";
import { change } from "./state.js";

/** @typedef {import("./api.js").Bucket} Bucket */

const HEIGHT = 250;
const AXIS = { left: 38, bottom: 22, top: 8 };
const TICK_WIDTH = 140;
const TIP_WIDTH = 190;

/** @param {import("./api.js").Summary} summary @returns {void} */
export function drawDonut({ total, sentiment }) {
  if (!total) return show("donut", empty("Nothing to count."));
  const moods = MOODS.filter((mood) => mood !== "unscored" || sentiment[mood]);
  let turned = 0;
  const slices = moods.map((mood) => {
    const share = (100 * sentiment[mood]) / total;
    const slice = { cx: 50, cy: 50, r: 42, pathLength: 100, transform: `rotate(${3.6 * turned - 90} 50 50)` };
    turned += share;
    const dashes = `${share < 100 ? Math.max(0, share - 0.6) : 100} 100`;
    return svg("circle", {
      ...slice,
      class: mood,
      "stroke-dasharray": dashes,
      "data-filter": "sentiment",
      "data-value": mood,
    });
  });
  const largest = moods.reduce((best, mood) => (sentiment[mood] > sentiment[best] ? mood : best));
  const middle = [
    svg("text", { x: 50, y: 52 }, format.percent(sentiment[largest], total)),
    svg("text", { x: 50, y: 63 }, largest),
  ];
  const keys = moods.map((mood) => {
    const figures = [format.whole(sentiment[mood]), format.percent(sentiment[mood], total)];
    return filterButton(
      "sentiment",
      mood,
      `plain key ${mood}`,
      html("span", {}, mood),
      ...figures.map((figure) => html("span", { class: "number" }, figure)),
    );
  });
  show("donut", svg("svg", { viewBox: "0 0 100 100", "aria-hidden": "true" }, ...slices, ...middle), ...keys);
}

/** @param {string} id @param {(number | null)[]} values @returns {void} */
export function drawTrend(id, values) {
  const highest = Math.max(1, ...values.map(Number));
  const points = values.flatMap((value, index) => (value === null ? [] : [`${index} ${1 - value / highest}`]));
  if (points.length < 2) return show(id);
  const box = {
    viewBox: `0 0 ${values.length - 1} 1`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `Trend, at most ${format.short(highest)}`,
  };
  show(id, svg("svg", box, svg("path", { d: `M${points.join("L")}` })));
}

/** A round step that covers `highest` in four or fewer. @param {number} highest @returns {number} */
function stepFor(highest) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(highest / 4)));
  return power * ([1, 2, 5].find((factor) => 4 * factor * power >= highest) ?? 10);
}

/** @param {import("./api.js").Timeline} timeline @returns {void} */
export function drawTimeline({ interval, buckets, undated }) {
  const highest = Math.max(0, ...buckets.map((bucket) => bucket.total));
  const leftOut = undated ? ` · ${format.whole(undated)} undated` : "";
  byId("interval").textContent = highest ? `Bars of ${interval}${leftOut} · drag to zoom` : "";
  if (!highest) return show("timeline", empty(undated ? "These posts have no dates." : "No posts in this range."));

  const width = byId("timeline").clientWidth;
  const slot = (width - AXIS.left) / buckets.length;
  const step = stepFor(highest);
  const top = step * Math.ceil(highest / step);
  const y = (/** @type {number} */ count) => HEIGHT - AXIS.bottom - ((HEIGHT - AXIS.bottom - AXIS.top) * count) / top;
  const label = "Posts over time. The arrow keys move, Shift widens the choice, and Enter zooms in.";
  const chart = svg("svg", { width, height: HEIGHT, tabindex: 0, role: "application", "aria-label": label });
  for (let count = 0; count <= top; count += step) {
    chart.append(svg("line", { x1: AXIS.left, x2: width, y1: y(count), y2: y(count) }));
    chart.append(svg("text", { x: AXIS.left - 8, y: y(count) + 4, "text-anchor": "end" }, format.short(count)));
  }
  const gap = Math.min(slot / 5, 6);
  buckets.forEach((bucket, index) => {
    const x = AXIS.left + index * slot;
    let below = 0;
    for (const mood of MOODS.filter((mood) => bucket.sentiment[mood])) {
      const above = below + bucket.sentiment[mood];
      chart.append(
        svg("rect", { class: mood, x: x + gap / 2, width: slot - gap, y: y(above), height: y(below) - y(above) }),
      );
      below = above;
    }
    if (index % Math.ceil(TICK_WIDTH / slot) === 0 && x + 0.7 * TICK_WIDTH < width) {
      chart.append(svg("text", { x, y: HEIGHT - 4 }, format.tick(bucket.start, interval)));
    }
  });
  show("timeline", chart, letChoose(chart, buckets, slot));
}

/**
 * Lets the pointer or the keys choose buckets to zoom in on. Gives the box that describes the choice.
 * @param {SVGElement} chart @param {Bucket[]} buckets @param {number} slot @returns {HTMLElement}
 */
function letChoose(chart, buckets, slot) {
  const shade = chart.appendChild(svg("rect", { class: "selection", y: 0, height: HEIGHT - AXIS.bottom, width: 0 }));
  const tip = html("div", { class: "tip", role: "status", hidden: "" });
  let [anchor, cursor, isDragging] = [0, 0, false];
  const chosen = () => buckets.slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1);
  const zoom = () => change({ from: chosen()[0].start, to: buckets[Math.max(anchor, cursor)].end });
  const hide = () => {
    [tip.hidden, isDragging] = [true, false];
    shade.setAttribute("width", "0");
  };
  const moveTo = (/** @type {number} */ index, /** @type {boolean} */ widens) => {
    cursor = Math.max(0, Math.min(buckets.length - 1, index));
    if (!widens) anchor = cursor;
    shade.setAttribute("x", String(AXIS.left + Math.min(anchor, cursor) * slot));
    shade.setAttribute("width", String(chosen().length * slot));
    const row = (/** @type {import("./api.js").Mood} */ mood) => {
      const count = chosen().reduce((sum, bucket) => sum + bucket.sentiment[mood], 0);
      return html("div", { class: `key ${mood}` }, html("span", {}, mood), format.whole(count));
    };
    tip.replaceChildren(html("strong", {}, format.moment(chosen()[0].start)), ...MOODS.map(row));
    const left = AXIS.left + (cursor + 0.5) * slot;
    tip.style.left = `${Math.max(0, cursor < buckets.length / 2 ? left + 16 : left - TIP_WIDTH - 16)}px`;
    tip.hidden = false;
  };
  const under = (/** @type {PointerEvent} */ event) =>
    Math.floor((event.clientX - chart.getBoundingClientRect().left - AXIS.left) / slot);

  chart.addEventListener("pointermove", (event) => moveTo(under(event), isDragging));
  chart.addEventListener("pointerdown", (event) => {
    isDragging = event.button === 0;
    chart.setPointerCapture(event.pointerId);
    moveTo(under(event), false);
  });
  chart.addEventListener("pointerup", () => isDragging && zoom());
  for (const name of ["pointerleave", "pointercancel", "blur"]) chart.addEventListener(name, hide);
  chart.addEventListener("keydown", (event) => {
    const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -buckets.length, End: buckets.length }[event.key];
    if (steps) event.preventDefault();
    if (steps) moveTo(cursor + steps, event.shiftKey);
    else if (event.key === "Enter") zoom();
    else if (event.key === "Escape") hide();
  });
  return tip;
}

/** Drawing again now would take the chart from under the user's hand. @returns {boolean} */
export function isTimelineInUse() {
  return byId("timeline").matches(":hover, :focus-within");
}
