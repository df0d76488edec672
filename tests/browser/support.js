// The real program and a real browser, with search, sites and a chat model played on loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const QUESTION = "What causes the ocean tides?";
export const FACT = "Ocean tides are caused by the gravitational pull of the Moon on the water.";
export const OTHER_FACT = "The Sun also causes ocean tides, which are less than half as high as lunar ones.";
export const NO_MODEL = { IBID_LLM_URL: "", IBID_LLM_MODEL: "" };
const DEFAULT_PROVIDERS = ["TAVILY", "WIKIPEDIA", "OPENALEX", "ARXIV", "HACKERNEWS", "STACKEXCHANGE"];
export const PHONE = { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true };

export const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

export const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());
export const shown = (page, selector) => page.locator(selector).filter({ visible: true });
export const says = (page, words) => shown(page, ".answer > .prose").filter({ hasText: words }).waitFor();
export const islandTookOver = (page) => page.locator("leptos-island .answer").waitFor({ state: "attached" });
export const press = (page, name) => shown(page, "button, summary, a").filter({ has: page.getByText(name, { exact: true }) }).or(shown(page, "button, summary, a").and(page.getByText(name, { exact: true }))).last().click({ noWaitAfter: true });
export const answered = (page, turn = 0) => page.getByRole("button", { name: "Retry" }).nth(turn).waitFor();

export function article(title, body) {
  const gap = '<div style="height: 3000px"></div>';
  return `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><title>${title}</title><main><h1>${title}</h1>${gap}${body}${gap}</main>`;
}

export async function eventually(what, holds) {
  for (let tries = 0; tries < 2400; tries++) {
    if (await holds()) return;
    await sleep(50);
  }
  assert.fail(`it never happened that ${what}`);
}

const token = (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`;

// The model says only what a test tells it to, so "before the end" needs no clock.
class Web {
  pages = { "/moon": article("Tides", `<p>${FACT}</p>`), "/sun": article("The Sun", `<p>${OTHER_FACT}</p>`) };
  // By path: bytes, or a promise of them.
  files = {};
  videos = [];
  searchStatus = 200;
  searches = 0;
  holdsSearch = () => false;
  call = null;
  models = [];
  // By words of the prompt.
  replies = {};
  rewriting = "Sorry.";
  suggestions = "Sorry.";

  async start() {
    this.server = createServer((request, response) => this.reply(request, response)).listen(0, "127.0.0.1");
    await once(this.server, "listening");
    this.url = `http://127.0.0.1:${this.server.address().port}`;
    return this;
  }

  reply(request, response) {
    const path = request.url.split("?")[0];
    if (path === "/search") {
      this.searches++;
      if (this.holdsSearch(request.url)) return;
      const pages = Object.keys(this.pages).map((page) => ({ url: this.url + page }));
      response.writeHead(this.searchStatus).end(JSON.stringify({ results: [...pages, ...this.videos] }));
    } else if (this.files[path]) {
      Promise.resolve(this.files[path]).then((bytes) => response.end(bytes));
    } else if (path === "/v1/models") {
      response.end(JSON.stringify({ object: "list", data: this.models.map((id) => ({ id })) }));
    } else if (path === "/api/version") {
      response.end('{"version":"0.24.0"}');
    } else if (path === "/api/pull") {
      this.pull = response;
      response.write('{"status":"pulling a","digest":"sha256:a","total":2000000000,"completed":500000000}\n');
    } else if (path === "/v1/chat/completions") {
      this.chat(request, response.writeHead(200, { "content-type": "text/event-stream" }));
    } else {
      response.writeHead(this.pages[path] ? 200 : 404, { "content-type": "text/html" }).end(this.pages[path]);
    }
  }

  // Rewritings, suggestions and trials are given at once. An answer waits for the test.
  async chat(request, response) {
    const prompt = await text(request);
    const asides = { "Rewrite the last": this.rewriting, "Suggest three": this.suggestions, "Say OK.": "OK" };
    const [, aside] = Object.entries({ ...asides, ...this.replies }).find(([words]) => prompt.includes(words)) ?? [];
    if (aside !== undefined) return response.end(`${token(aside)}data: [DONE]\n\n`);
    [this.call, this.prompt] = [response, prompt];
    response.on("close", () => this.call === response && (this.call = null));
  }

  async say(content) {
    await eventually("the model was called", () => this.call);
    this.call.write(token(content));
  }

  async finish(content = "") {
    await this.say(content);
    this.call.end("data: [DONE]\n\n");
    this.call = null;
  }
}

async function startIbid(t, web, settings) {
  const folder = mkdtempSync(join(tmpdir(), "ibid-"));
  writeFileSync(join(folder, "ibid.toml"), "");
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("IBID_") || name === "IBID_MODELS_DIR");
  const env = {
    ...Object.fromEntries(inherited),
    HF_ENDPOINT: web.url,
    ...Object.fromEntries(DEFAULT_PROVIDERS.map((name) => [`IBID_${name}_URL`, `${web.url}/unused`])),
    IBID_DATA_DIR: folder,
    IBID_LISTEN: "127.0.0.1:0",
    IBID_SEARCH: "searxng",
    IBID_SEARXNG_URL: web.url,
    IBID_FETCH_ALLOW: "127.0.0.0/8",
    IBID_LLM_URL: `${web.url}/v1`,
    IBID_LLM_MODEL: "scripted",
    IBID_LLM_LOCAL_URLS: `${web.url}/v1`,
    IBID_LLM_TOKEN_TIMEOUT: "300",
    IBID_SECOND_OPINION_TIMEOUT: "300",
    ...settings,
  };
  let program;
  t.after(() => {
    program.kill("SIGKILL");
    rmSync(folder, { recursive: true });
  });
  const serve = async () => {
    program = spawn(process.env.IBID_PROGRAM, ["serve"], { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
    for await (const line of createInterface(program.stderr)) {
      const url = line.split("serving on ")[1];
      if (url) return eventually("ibid was ready", async () => (await fetch(`${url}readyz`)).ok).then(() => url);
    }
    assert.fail("ibid did not start");
  };
  const url = await serve();
  env.IBID_LISTEN = new URL(url).host;
  const killAndRestart = async () => {
    program.kill("SIGKILL");
    await once(program, "exit");
    await serve();
  };
  const run = (words, input) => execFileSync(process.env.IBID_PROGRAM, words, { cwd: folder, env, input, stdio: "pipe" });
  return { url, folder, run, killAndRestart };
}

// Call `assertClean` last: it fails on any console error, and on any request by ibid's page to another site.
export async function open(t, { settings = {}, proxy, ...options } = {}) {
  const web = await new Web().start();
  t.after(() => web.server.close().closeAllConnections());
  const { url: own, folder, run, killAndRestart } = await startIbid(t, web, settings);
  const url = proxy ? await proxy(t, folder, own) : own;
  const args = ["--no-proxy-server", "--disable-background-networking", "--host-resolver-rules=MAP lan.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
  t.after(() => browser.close());
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 60_000));
  const faults = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  await page.goto(url);

  const ask = async (question = QUESTION) => {
    await page.getByLabel("Question", { exact: true }).fill(question);
    await page.keyboard.press("Enter");
    await page.waitForURL(/\/threads\/\w+/, { waitUntil: "commit" });
  };
  const follow = async (action) => (await Promise.all([page.context().waitForEvent("page"), action()]))[0];
  return { web, url, page, ask, follow, run, killAndRestart, assertClean: () => assert.deepEqual(faults, []) };
}

// The browser scrolls to a text fragment only if it has found the words.
export async function assertOpenedAt(source, selector) {
  await source.waitForLoadState();
  await eventually("the words came into view", () =>
    source.locator(selector).evaluate((element) => scrollY > 0 && Math.abs(element.getBoundingClientRect().top) < innerHeight),
  );
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run({ preload: false })");
  assert.deepEqual(violations.map(({ id, nodes }) => [page.url(), id, nodes.map((node) => node.html.slice(0, 200))]), []);
}
