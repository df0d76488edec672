import assert from "node:assert/strict";
import { test } from "node:test";
import { NO_MODEL, PHONE, QUESTION, answered, article, assertOpenedAt, eventually, islandTookOver, open, says, shown } from "./support.js";

test("a citation finds its own row among like ones, and code with runs of spaces", async (t) => {
  const { web, url, page, follow } = await open(t);
  const row = (port, attributes = "") => `<tr ${attributes} style="height: 2000px"><td style="vertical-align: top">2021<td style="vertical-align: top">${port}<td style="vertical-align: top">open`;
  const cases = [
    ["Was the port of Quillon open?", "In 2021 the port of Quillon was open [1].", `<table><tr><th>Year<th>Port<th>State${row("Dover")}${row("Hull")}${row("Quillon", "id=fact")}</table>`],
    ["What is the logger's timeout set to?", "The logger timeout is 30 seconds [1].", "<h2>Logger timeout</h2><pre id=fact>logger_timeout    =   30   # seconds</pre>"],
  ];
  for (const [index, [question, reply, body]] of cases.entries()) {
    web.pages = { [`/page${index}`]: article("1", body) };
    await page.goto(`${url}search?q=${encodeURIComponent(question)}`, { waitUntil: "commit" });
    await web.finish(reply);
    await answered(page);
    await assertOpenedAt(await follow(() => page.locator(".chip").first().click()), "#fact");
  }
});

test("a follow-up in mid-answer leaves the first answer growing to its end", async (t) => {
  const { web, page, ask, assertClean } = await open(t);
  await ask();
  await web.say("The Moon pulls on the water [1]. And");
  await says(page, "pulls on the water");
  const first = web.call;
  web.call = null;
  await page.getByLabel("Follow-up").fill("What about the Sun?");
  await page.getByRole("button", { name: "Ask" }).click({ noWaitAfter: true });
  await web.say("The Sun also causes ocean tides [1]. So");
  await says(page, "The Sun also");
  await says(page, "pulls on the water");
  const second = web.call;
  web.call = first;
  await web.finish(" the sea rises.");
  await says(page, "the sea rises");
  await answered(page);
  web.call = second;
  await web.finish(" it is.");
  await answered(page, 1);
  assert.equal(await page.locator(".outcome").count(), 2);
  assertClean();
});

test("WebAssembly that comes after the end leaves the page alone, and Edit opens at the end of the question", async (t) => {
  const { web, page, ask, assertClean } = await open(t);
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route("**/*.wasm", (route) => held.then(() => route.continue()));
  await ask();
  await web.finish("The Moon pulls on the water [1].");
  await answered(page);
  await page.getByText("Edit", { exact: true }).click();
  const field = page.getByLabel("Edited question");
  await eventually("it had the focus", () => field.evaluate((element) => element === document.activeElement));
  await page.keyboard.type(" And why?");
  const followed = page.waitForResponse(/\/events/);
  release();
  await followed;
  await page.waitForLoadState("networkidle");
  assert.equal(await field.inputValue(), `${QUESTION} And why?`);
  assert.equal(await page.locator("leptos-island .answer").count(), 0);
  assertClean();
});

test("Tab goes through a flag's card, and never to what the follow-up bar hides", async (t) => {
  const { web, page, ask } = await open(t, { viewport: { width: 800, height: 420 } });
  await ask();
  await islandTookOver(page);
  await web.finish(`Tides began in 1066 [1].\n\n${"The Moon pulls on the water [1].\n\n".repeat(6)}`);
  await answered(page);
  await page.locator(".chip").first().focus();
  const stops = [];
  for (let inBar = false; !inBar; ) {
    await page.keyboard.press("Tab");
    const stop = await page.evaluate(() => {
      const [focused, bar] = [document.activeElement, document.querySelector(".follow-up")];
      return { text: focused.innerText, tag: focused.tagName, inBar: bar.contains(focused), isHidden: focused.getBoundingClientRect().bottom > bar.querySelector(".box").getBoundingClientRect().top };
    });
    inBar = stop.inBar;
    assert.ok(stop.tag !== "BODY" && (inBar || !stop.isHidden), JSON.stringify(stop));
    stops.push(stop.text);
  }
  assert.ok(stops.includes("Correct or drop it") && stops.includes("Retry"), stops.join(" | "));
});

test("on a phone the header is one line, the placeholder fits, and no citation starts a line", async (t) => {
  const { page, ask } = await open(t, { ...PHONE, settings: NO_MODEL });
  const fits = await page.getByLabel("Question", { exact: true }).evaluate((field) => {
    field.value = field.placeholder;
    return field.scrollWidth <= field.clientWidth;
  });
  assert.ok(fits);
  await ask();
  await answered(page);
  for (let width = 320; width < 460; width += 3) {
    await page.setViewportSize({ width, height: 700 });
    const header = await page.locator(".masthead").boundingBox();
    const [chip, prose] = [await shown(page, ".chip").first().boundingBox(), await shown(page, ".prose").boundingBox()];
    assert.ok(header.height < 64 && chip.x > prose.x + 12, JSON.stringify({ width, header, chip, prose }));
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  }
});
