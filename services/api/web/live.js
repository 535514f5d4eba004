// The list of posts: a first page from the index, then what arrives on the socket.

import { address, get } from "./api.js";
import { byId } from "./dom.js";
import { appendPosts, prependPosts, removePosts, showPosts } from "./posts.js";
import { apiFilters } from "./state.js";

const DRAW_EVERY_MS = 250;
const MOST_WAITING = 200;
const LONGEST_RETRY_MS = 10_000;

export class Feed {
  isPaused = false;
  /** Whether anything has arrived since the charts were drawn. */
  hasNews = false;
  #isOpen = false;
  #isLoading = false;
  #session = new AbortController();
  /** @type {import("./api.js").Tweet[]} */
  #waiting = [];
  /** @type {Set<string>} */
  #deleted = new Set();
  /** @type {string | null} */
  #cursor = null;

  constructor() {
    setInterval(() => this.#draw(), DRAW_EVERY_MS);
    byId("pause").addEventListener("click", () => {
      this.isPaused = !this.isPaused;
      byId("pause").textContent = this.isPaused ? "Resume" : "Pause";
      this.#showConnection();
    });
    // After a failure the button stays, to be pressed again.
    byId("more").addEventListener("click", () =>
      this.#load({ cursor: String(this.#cursor) }, appendPosts).catch(() => {}),
    );
  }

  /** Follows the filters that are now in the address. @param {number} retryMs @returns {Promise<void>} */
  async restart(retryMs = 500) {
    this.#session.abort();
    const { signal } = (this.#session = new AbortController());
    const socket = new WebSocket(address("live", apiFilters()).href.replace("http", "ws"));
    signal.addEventListener("abort", () => socket.close());
    socket.addEventListener("message", (event) => this.#receive(JSON.parse(event.data)), { signal });
    for (const name of ["open", "close"]) {
      socket.addEventListener(name, () => {
        if (signal.aborted) return;
        this.#isOpen = name === "open";
        this.#showConnection();
        if (this.#isOpen) retryMs = 500;
        else setTimeout(() => signal.aborted || this.#reconnect(retryMs), retryMs);
      });
    }
    [this.#waiting, this.#isLoading] = [[], true];
    await this.#load({}, showPosts).finally(() => (this.#isLoading &&= signal.aborted));
  }

  /** @param {number} waitedMs @returns {void} */
  #reconnect(waitedMs) {
    this.hasNews = true;
    // The charts report what is wrong.
    this.restart(Math.min(2 * waitedMs, LONGEST_RETRY_MS)).catch(() => {});
  }

  /** @param {Record<string, string>} paging @param {(tweets: import("./api.js").Tweet[]) => void} display @returns {Promise<void>} */
  async #load(paging, display) {
    const page = await get("tweets", { ...apiFilters(), ...paging, size: "30" }, this.#session.signal);
    display(page.tweets);
    this.#cursor = page.next_cursor;
    byId("more").hidden = !page.next_cursor;
    if (page.tweets[0]?.id.startsWith("demo:")) byId("demo").hidden = false;
  }

  /** @param {import("./api.js").Tweet & {type: string}} record @returns {void} */
  #receive(record) {
    this.hasNews = true;
    if (record.type === "delete") this.#deleted.add(record.id);
    if (record.type === "tweet" && this.#waiting.push(record) > MOST_WAITING) this.#waiting.shift();
  }

  /** A deleted post goes even while the list is paused. @returns {void} */
  #draw() {
    if (this.#isLoading) return;
    this.#waiting = this.#waiting.filter((tweet) => !this.#deleted.has(tweet.id));
    // Once posts have dropped off the end, the next page would no longer follow on.
    if (!this.isPaused && this.#waiting.length && prependPosts(this.#waiting.splice(0))) byId("more").hidden = true;
    if (this.#deleted.size) removePosts(this.#deleted);
    this.#deleted.clear();
  }

  /** @returns {void} */
  #showConnection() {
    const [text, mood] = !this.#isOpen
      ? ["Reconnecting…", "negative"]
      : this.isPaused
        ? ["Paused", "neutral"]
        : ["Live", "positive"];
    Object.assign(byId("connection"), { textContent: text, className: mood });
  }
}
