import assert from "node:assert/strict";
import { test } from "node:test";
import { FACT, NO_MODEL, OTHER_FACT, PHONE, QUESTION, answered, assertOpenedAt, eventually, islandTookOver, open, says, shown } from "./support.js";

for (const javaScriptEnabled of [true, false]) {
  const mode = `with JavaScript ${javaScriptEnabled ? "on" : "off"}`;

  test(`text arrives before the end, and a citation opens its page, ${mode}`, async (t) => {
    const { web, page, ask, follow, assertClean } = await open(t, { javaScriptEnabled, settings: { IBID_BASE_PATH: "/ask" } });
    await ask();
    if (javaScriptEnabled) await islandTookOver(page);
    await shown(page, ".sources li").nth(1).waitFor();
    await web.say("The **Moon** pulls on the water [1]. The Sun");
    await says(page, "pulls on the water");
    assert.deepEqual(await shown(page, ".progress").allInnerTexts(), ["Writing"]);
    assert.equal(await page.locator(".prose strong").innerText(), "Moon");

    await web.finish(" also causes ocean tides [2].\n\n- One\n- Two\n\n| Body | Tide |\n|---|---|\n| Moon | High |");
    await answered(page);
    assert.equal(await shown(page, ".progress, .stop").count(), 0);
    assert.deepEqual(await page.locator(".prose :is(li, th, td) .sentence").filter({ hasText: /\w/ }).allInnerTexts(), ["One", "Two", "Body", "Tide", "Moon", "High"]);

    await page.locator(".chip").nth(1).hover();
    assert.equal(await shown(page, ".card q").innerText(), OTHER_FACT);
    const source = await follow(() => page.locator(".chip").nth(1).click());
    await source.waitForLoadState();
    assert.equal(await source.title(), "The Sun");
    if (javaScriptEnabled) await assertOpenedAt(source, "p");
    assertClean();
  });

  test(`stop closes the model's call and retry asks again, ${mode}`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, { javaScriptEnabled });
    await ask();
    if (javaScriptEnabled) await islandTookOver(page);
    await web.say("The Moon pulls on the water [1]. And");
    await says(page, "pulls on the water");
    await page.getByRole("button", { name: "Stop" }).click();
    await page.getByText("Stopped.").waitFor();
    await eventually("the call was closed", () => !web.call);
    await page.getByRole("button", { name: "Retry" }).click({ noWaitAfter: true });
    await web.finish("The Sun also causes tides [2].");
    await says(page, "The Sun also causes tides");
    assertClean();
  });

  test(`thinking is taken back and markup stays text, ${mode}`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, { javaScriptEnabled });
    await ask();
    if (javaScriptEnabled) await islandTookOver(page);
    await web.say("Let me think. Hm");
    await says(page, "Let me think");
    await web.finish(`</think>Tides <img src="${web.url}/i.png"> rise ![x](${web.url}/j.png) [1].`);
    await answered(page);
    assert.match(await shown(page, ".prose").innerText(), /^Tides <img src=.*> rise x/);
    assertClean();
  });
}

test("a reload resumes the same answer", async (t) => {
  const { web, page, ask, assertClean } = await open(t);
  await ask();
  await web.say("The Moon pulls");
  await says(page, "The Moon pulls");
  await page.reload();
  await web.finish(" on the water [1].");
  await says(page, "The Moon pulls on the water");
  assert.equal(web.searches, 1);
  assertClean();
});

test("the keyboard shows a chip's passage", async (t) => {
  const { page, ask, assertClean } = await open(t, { settings: NO_MODEL });
  await ask();
  await answered(page);
  await page.reload();
  await shown(page, ".bar summary").last().focus();
  await page.keyboard.press("Tab");
  assert.equal(await shown(page, ".card q").innerText(), FACT);
  assertClean();
});

test("on a phone a tap shows the passage, and right-to-left text is laid out so", async (t) => {
  const { web, page, ask, follow, assertClean } = await open(t, { ...PHONE, settings: { IBID_LLM_JUDGE: "none" } });
  await ask();
  await islandTookOver(page);
  await web.finish("يحدث المد بسبب القمر [1].");
  await answered(page);
  assert.equal(await page.locator(".prose p").evaluate((element) => getComputedStyle(element).direction), "rtl");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await page.locator(".cite:has(.chip)").tap();
  assert.equal(await shown(page, ".card q").innerText(), FACT);
  assert.equal(page.context().pages().length, 1);
  await assertOpenedAt(await follow(() => shown(page, ".card a").tap()), "p");
  assertClean();
});

test("an error says what to do", async (t) => {
  const { web, page, ask, assertClean } = await open(t);
  web.searchStatus = 403;
  await ask();
  await page.getByRole("alert").filter({ hasText: "search.formats" }).first().waitFor();
  assertClean();
});

test("the address bar asks", async (t) => {
  const { url, page, assertClean } = await open(t, { settings: NO_MODEL });
  await page.goto(`${url}search?q=${encodeURIComponent(QUESTION)}`);
  await says(page, FACT);
  assertClean();
});
