import { MOODS } from "./api.js";
import { empty, filterButton, html, show } from "./dom.js";
import * as format from "./format.js";
import { setting } from "./state.js";

/** @typedef {import("./api.js").TopItem} TopItem */

/** How far one side must lead the other, as a share of the posts, to colour a word. */
const LEAN = 0.15;

/** @param {TopItem} item @returns {string} */
function describe({ key, count, sentiment }) {
  return `${key}: ${format.whole(count)} posts, ${format.percent(sentiment.negative, count)} negative, ${format.percent(sentiment.positive, count)} positive`;
}

/** @param {"terms" | "entities"} list @param {TopItem[]} items @returns {void} */
export function drawCloud(list, items) {
  if (!items.length) return show("cloud", empty(`No ${list} here.`));
  const [most, least] = [items[0].count, items[items.length - 1].count];
  const words = items.map((item) => {
    const lean = (item.sentiment.positive - item.sentiment.negative) / item.count;
    const classes = `plain ${Math.abs(lean) < LEAN ? "neutral" : lean > 0 ? "positive" : "negative"}`;
    // A term narrows the search that there is. The brackets keep it out of any OR.
    const search = setting("q").includes(" OR ") ? `(${setting("q")})` : setting("q");
    const word =
      list === "terms"
        ? filterButton("q", `${search} ${item.key}`.trim(), classes, item.key)
        : filterButton("entity", item.key, classes, item.key);
    word.style.fontSize = `${12 + 14 * ((item.count - least) / (most - least || 1)) ** 0.7}px`;
    word.title = describe(item);
    return word;
  });
  words.sort((a, b) => String(a.textContent).localeCompare(String(b.textContent)));
  show("cloud", html("div", { class: "cloud" }, ...words));
}

/** @param {"hashtag" | "author"} filter @param {string} sign @param {TopItem[]} items @returns {void} */
export function drawRanking(filter, sign, items) {
  const rows = items.map((item) => {
    const split = html("span", { class: "split" });
    split.style.width = `${(100 * item.count) / items[0].count}%`;
    for (const mood of MOODS.filter((mood) => item.sentiment[mood])) {
      split.appendChild(html("span", { class: mood })).style.flexGrow = String(item.sentiment[mood]);
    }
    const name = html("span", { class: "name" }, sign + item.key);
    const button = filterButton(
      filter,
      item.key,
      "plain",
      name,
      html("span", { class: "number" }, format.whole(item.count)),
      split,
    );
    button.title = describe(item);
    return html("li", {}, button);
  });
  show(`${filter}s`, rows.length ? html("ol", {}, ...rows) : empty(`No ${filter}s here.`));
}
