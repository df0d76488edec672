import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { CLIPBOARD, FACT, NO_MODEL, PHONE, QUESTION, answered, assertAccessible, clipboard, eventually, islandTookOver, open, press, says, shown } from "./support.js";

const PICTURE = readFileSync(new URL("../fixtures/scans/notice.png", import.meta.url));
const placeOf = (locator) => locator.evaluate((element) => element.getBoundingClientRect().top + scrollY);

for (const [device, options] of [["a wide screen", {}], ["a phone", PHONE]]) {
  test(`sources come first, pictures last, and neither moves the text, on ${device}`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, options);
    let release;
    web.files["/harbour.png"] = new Promise((resolve) => (release = () => resolve(PICTURE)));
    web.pages["/moon"] = `<title>Tides</title><meta property="og:image" content="/harbour.png"><main><h1>Tides</h1><img src="/harbour.png"><p>${FACT}</p></main>`;
    web.videos = [{ url: `${web.url}/watch`, title: "Tides in a minute", template: "videos.html", thumbnail: `${web.url}/missing.png` }];
    await ask();
    await islandTookOver(page);
    await shown(page, ".sources").getByRole("link", { name: "The Sun" }).waitFor();
    await web.say("The Moon pulls on the water [1].\n\nSo");
    await says(page, "pulls on the water");
    const sentence = shown(page, ".sentence").first();
    const start = await placeOf(sentence);
    await web.finish(" the sea rises.");
    await answered(page);
    assert.equal(await placeOf(sentence), start);

    const [picture, after] = [page.locator(".pictures .picture img"), page.getByRole("button", { name: "Retry" })];
    await picture.scrollIntoViewIfNeeded();
    const below = await placeOf(after);
    release();
    await eventually("the picture came", () => picture.evaluate((image) => image.naturalWidth > 100));
    assert.equal(await placeOf(after), below);
    assert.equal(await page.getByRole("link", { name: "Tides in a minute" }).getAttribute("href"), `${web.url}/watch`);
    await assertAccessible(page);

    const thread = page.url();
    await page.goto(thread.replace(/threads.*/, "settings"));
    await page.getByLabel("pictures").uncheck();
    await Promise.all([page.waitForURL(/saved/), press(page, "Save")]);
    await page.goto(thread);
    assert.equal(await page.locator(".pictures").count(), 0);
    assertClean();
  });

  test(`a long answer has a table of contents, on ${device}`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, options);
    const headings = ["The Moon", "The Sun", "The coast", "The year"];
    await ask();
    await web.finish(headings.map((heading) => `## ${heading}\n\n${`${FACT} [1]\n\n`.repeat(6)}`).join(""));
    await answered(page);
    if (options.isMobile) await press(page, "Contents");
    assert.deepEqual(await shown(page, ".contents a").allInnerTexts(), headings);
    await assertAccessible(page);
    await shown(page, ".contents a").nth(2).click();
    await eventually("its heading was near the top", async () => {
      const { y } = await page.getByRole("heading", { name: "The coast" }).boundingBox();
      return y >= 0 && y < 150;
    });
    assertClean();
  });
}

test("a table is copied alone, and its marks are quiet until they are asked for", async (t) => {
  const { web, page, ask, assertClean } = await open(t, CLIPBOARD);
  await ask();
  await web.finish("The Moon pulls on the water [1]. Tides began in 1066 [1].\n\n| Body | Pull |\n|-|-|\n| Moon | Causes tides [1] |\n| Mars | =9 times more |");
  await answered(page);
  const flag = shown(page, ".prose .flag").first();
  const quiet = (await flag.boundingBox()).width;
  await page.getByLabel("Show all marks").check();
  assert.ok((await flag.boundingBox()).width > 2 * quiet);
  await page.locator(".prose table").hover();
  await press(page, "Copy table");
  assert.equal(await clipboard(page), "Body\tPull\nMoon\tCauses tides\nMars\t'=9 times more");
  assertClean();
});

for (const javaScriptEnabled of [true, false]) {
  test(`a long thread folds its early turns, and a link still leads to one, with JavaScript ${javaScriptEnabled ? "on" : "off"}`, async (t) => {
    const { url, page, assertClean } = await open(t, { javaScriptEnabled, settings: NO_MODEL });
    const ask = async (request) => (await page.request.post(`${url}api/v1/ask`, { data: request })).json();
    const [first, sums] = [await ask({ question: QUESTION }), []];
    for (let n = 0; n < 31; n++) sums.push(await ask({ question: `${n} + 1`, thread: first.thread }));
    const counts = async () => [await page.locator(".folded").count(), await page.locator("main > .turn").count()];
    await ask({ question: "1 + 8", replaces: sums[0].id });
    await page.goto(`${url}threads/${first.thread}`);
    assert.deepEqual(await counts(), [1, 31]);
    if (javaScriptEnabled) await assertAccessible(page);
    await page.goto(`${url}answers/${first.id}`, { waitUntil: "commit" });
    if (!javaScriptEnabled) await page.locator(".folded:target").click();
    await shown(page, ".turn:target .prose").filter({ hasText: FACT }).waitFor();
    await page.waitForLoadState();
    assert.deepEqual(await counts(), [0, 32]);
    assertClean();
  });
}
