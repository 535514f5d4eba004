// Drives the dashboard in Chromium, and the live feed with the real STOMP client.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Client } from "@stomp/stompjs";
import axe from "axe-core";
import { chromium } from "playwright-core";
import WebSocket from "ws";

const TOKEN = "test-token";
const HOSTILE = '<img src=x onerror="window.owned=1"><script>window.owned=1</script> 😀 hello from London';
const binary = join(process.env.TWEETPULSE_BINARIES ?? join(import.meta.dirname, "../../target/debug"), "tweetpulse");
const folder = mkdtempSync(join(tmpdir(), "tweetpulse-"));
let server, address, browser, page;
const errors = [];

async function startServer(listen) {
  server = spawn(binary, ["run", "--listen", listen, "--data-dir", folder, "--token", TOKEN], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  address = /http:\S+/.exec(await once(server.stdout, "data"))[0];
}

async function push(...posts) {
  const body = JSON.stringify(posts.map((post) => ({ lang: "en", ...post })));
  const reply = await fetch(`${address}/api/v1/ingest`, {
    method: "POST",
    body,
    headers: { authorization: `Bearer ${TOKEN}` },
  });
  assert.equal(reply.status, 200);
}

const total = (count) => page.locator("#total", { hasText: new RegExp(`^${count}$`) }).waitFor();
const post = (text) => page.locator("article", { hasText: text });

before(async () => {
  await startServer("127.0.0.1:0");
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath });
  page = await browser.newPage({
    viewport: { width: 1440, height: 900 },
    httpCredentials: { username: "any", password: TOKEN },
  });
  page.on("pageerror", (error) => errors.push(error.message));
  page.on(
    "request",
    (request) => request.url().startsWith(address) || request.url().startsWith("data:") || errors.push(request.url()),
  );
});

after(async () => {
  await browser?.close();
  server.kill();
  await once(server, "exit");
  rmSync(folder, { recursive: true });
});

test("an empty instance says what to do, and opens on old data once there is some", async () => {
  await page.goto(address);
  await page.getByText("No posts yet").waitFor();
  const texts = [
    "I love this wonderful library #books",
    "This train is awful and I hate it #rail",
    "The meeting in Manchester is on Monday #rail",
  ];
  await push(
    ...Array.from({ length: 30 }, (_, n) => ({
      text: texts[n % 3],
      author: `user${n % 4}`,
      likes: n,
      created_at: `2021-03-${10 + (n >> 1)}T1${n % 2}:00:00Z`,
    })),
  );
  await total(30);
  await page.locator("#timeline rect.negative").first().waitFor();
});

test("search and clicks filter, and the address holds the state", async () => {
  await page.getByRole("searchbox").fill("train OR meeting");
  await page.keyboard.press("Enter");
  await total(20);
  await page
    .locator("#donut")
    .getByRole("button", { name: /negative/i })
    .click();
  await total(10);
  assert.equal(new URL(page.url()).search, "?q=train+OR+meeting&sentiment=negative");
  await page.reload();
  await total(10);
  await page.goBack();
  await total(20);
  await post("meeting").first().getByRole("button", { name: "Manchester" }).click();
  await total(10);

  await page.goto(`${address}/?q=(oops`);
  await page.getByRole("alert").getByText("a bracket is not closed at position 1").waitFor();
});

test("the timeline zooms by dragging and by keyboard", async () => {
  await page.goto(address);
  const chart = page.locator("#timeline svg");
  const { x, y, width } = await chart.boundingBox();
  await page.mouse.move(x + 5, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + 50);
  await page.mouse.up();
  await page.waitForURL(/from=2021-03-10.*to=2021-03-1[678]/);
  await page.getByRole("button", { name: "All time" }).click();
  await total(30);
  await page.locator("#board[aria-busy=false]").waitFor();
  await chart.press("End");
  await chart.press("Enter");
  await page.waitForURL(/from=2021-03-24/);
});

test("export follows the filters", async () => {
  await page.goto(address);
  await page.locator("#hashtags").getByRole("button", { name: "#books" }).click();
  await page.getByText("Export").click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "CSV" }).click(),
  ]);
  assert.equal(
    readFileSync(await download.path(), "utf8")
      .trim()
      .split("\n").length,
    11,
  );
});

test("posts arrive live as text, wait while paused, and go when deleted", async () => {
  await page.goto(address);
  await page.getByText("Live", { exact: true }).waitFor();
  await push({ text: HOSTILE, author: "<b>bold</b>", url: "javascript:alert(1)", id: "hash:1" });
  assert.equal(await post("onerror").locator(".text").textContent(), HOSTILE);
  assert.equal(await post("onerror").locator("mark").last().textContent(), "London");
  assert.equal(await page.locator("main img, main script, main b, article a").count(), 0);
  assert.equal(await page.evaluate("window.owned"), undefined);

  await page.getByRole("button", { name: "Pause" }).click();
  await push({ text: "held back" }, { type: "delete", id: "hash:1" });
  await post("onerror").waitFor({ state: "detached" });
  assert.equal(await post("held back").count(), 0);
  await page.getByRole("button", { name: "Resume" }).click();
  await post("held back").waitFor();
});

test("axe finds nothing serious, light or dark, on a desktop or a phone", async () => {
  for (const [colorScheme, width] of [
    ["light", 1440],
    ["dark", 1440],
    ["light", 375],
  ]) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize({ width, height: 900 });
    await page.goto(`${address}/?lang=en`);
    await page.locator("#board[aria-busy=false]").waitFor();
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate("axe.run()");
    assert.deepEqual(
      violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .map(({ id, nodes }) => [id, nodes[0].html]),
      [],
    );
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width);
  }
});

test("the page says when the server is gone, and recovers", async () => {
  server.kill();
  await once(server, "exit");
  await page.getByText("Reconnecting…").waitFor();
  await startServer(new URL(address).host);
  await page.getByText("Live", { exact: true }).waitFor();
});

test("Swagger UI works, and nothing so far has thrown or left this server", async () => {
  await page.goto(`${address}/docs`);
  await page.getByText("The most reposted authors").waitFor();
  assert.deepEqual(errors, []);
});

test("@stomp/stompjs subscribes with the token, through a filter", async () => {
  const webSocketFactory = () =>
    new WebSocket(`${address.replace("http", "ws")}/api/v1/live?q=stomp`, ["v12.stomp", "v11.stomp"]);
  const client = new Client({
    webSocketFactory,
    connectHeaders: { passcode: TOKEN },
    heartbeatIncoming: 1000,
    reconnectDelay: 0,
  });
  const message = await new Promise((resolve, reject) => {
    client.onWebSocketClose = reject;
    client.onConnect = () => client.subscribe("/topic/processed-tweets", resolve, { receipt: "subscribed" });
    client.onUnhandledReceipt = () =>
      (client.onHeartbeatReceived = () => push({ text: "left out" }, { text: "stomp 😀 é" }));
    client.activate();
  });
  client.onHeartbeatReceived = () => {};
  assert.equal(JSON.parse(message.body).text, "stomp 😀 é");
  await client.deactivate();
});
