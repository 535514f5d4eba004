import { byId, empty, filterButton, html, show } from "./dom.js";
import * as format from "./format.js";

/** @typedef {import("./api.js").Tweet} Tweet */

const MOST_LIVE_POSTS = 200;

/** @type {Map<string, {tweet: Tweet, node: HTMLElement}>} */
const shown = new Map();

/** @param {string} text @returns {(Node | string)[]} */
function withTags(text) {
  const parts = text.split(/((?<![\p{L}\p{N}/])#[\p{L}\p{N}\p{M}_]+)/u);
  return parts.map((part, index) =>
    index % 2 ? filterButton("hashtag", part.slice(1).toLowerCase(), "plain tag", part) : part,
  );
}

/** @param {Tweet} tweet @returns {(Node | string)[]} */
function withEntities({ text, entities = [] }) {
  // Offsets count code points, and a string's own indexes do not.
  const points = [...text];
  let done = 0;
  const parts = entities.flatMap(({ start, end, type, text: name }) => {
    const before = points.slice(done, start).join("");
    done = end;
    return [
      ...withTags(before),
      filterButton(
        "entity",
        name,
        "plain",
        html("mark", { class: type, title: type }, points.slice(start, end).join("")),
      ),
    ];
  });
  return [...parts, ...withTags(points.slice(done).join(""))];
}

/** @param {Tweet} tweet @returns {HTMLElement} */
function article(tweet) {
  const { author, created_at: time, sentiment, url } = tweet;
  const mood = sentiment?.label ?? "unscored";
  const who = author?.handle
    ? filterButton("author", author.handle, "plain author", `@${author.handle}`)
    : html("span", { class: "author" }, author?.name);
  const when = time ? html("time", { datetime: time, title: format.moment(time) }, format.ago(time)) : "undated";
  const link =
    url && /^https?:\/\//.test(url) ? html("a", { href: url, target: "_blank", rel: "noreferrer" }, when) : when;
  const label = filterButton("sentiment", mood, `plain key ${mood}`, html("span", {}, mood));
  label.title = sentiment ? `${format.percent(sentiment.confidence, 1)} sure` : "The model does not know this language";
  const original = tweet.referenced?.author_handle;
  const repost =
    tweet.kind === "repost" && html("p", { class: "hint" }, original ? `Repost of @${original}` : "Repost");
  const meta = html("div", { class: "meta" }, who, html("span", { class: "hint" }, link), label);
  return html("article", {}, meta, repost, html("p", { class: "text", dir: "auto" }, ...withEntities(tweet)));
}

/** @param {Tweet} tweet @returns {HTMLElement} */
function remember(tweet) {
  const node = article(tweet);
  shown.get(tweet.id)?.node.remove();
  shown.set(tweet.id, { tweet, node });
  return node;
}

/** @param {Tweet[]} tweets @returns {void} */
export function showPosts(tweets) {
  shown.clear();
  show(
    "posts",
    ...(tweets.length ? tweets.map(remember) : [empty("No posts match. Try fewer words, or a longer time.")]),
  );
}

/** @param {Tweet[]} tweets @returns {void} */
export function appendPosts(tweets) {
  byId("posts").append(...tweets.map(remember));
}

/** @param {Tweet[]} tweets oldest first @returns {boolean} whether older posts were dropped to make room */
export function prependPosts(tweets) {
  const list = byId("posts");
  for (const node of tweets.slice(-MOST_LIVE_POSTS).map(remember)) {
    node.classList.add("fresh");
    list.querySelector(".empty")?.remove();
    list.prepend(node);
  }
  const dropped = new Set([...list.children].slice(MOST_LIVE_POSTS));
  forget(({ node }) => dropped.has(node));
  return dropped.size > 0;
}

/** Reposts carry the text, so they go too. @param {Set<string>} ids @returns {void} */
export function removePosts(ids) {
  forget(({ tweet }) => ids.has(tweet.id) || (tweet.kind === "repost" && ids.has(tweet.referenced?.id ?? "")));
}

/** @param {(post: {tweet: Tweet, node: HTMLElement}) => boolean} goes @returns {void} */
function forget(goes) {
  for (const post of [...shown.values()].filter(goes)) {
    post.node.remove();
    shown.delete(post.tweet.id);
  }
}

/** @returns {void} */
export function updateAges() {
  for (const time of byId("posts").querySelectorAll("time")) time.textContent = format.ago(time.dateTime);
}
