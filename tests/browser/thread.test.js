import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { CLIPBOARD, FACT, NO_MODEL, OTHER_FACT, PHONE, QUESTION, answered, article, clipboard, eventually, islandTookOver, open, press, says, shown } from "./support.js";

for (const javaScriptEnabled of [true, false]) {
  const mode = `with JavaScript ${javaScriptEnabled ? "on" : "off"}`;

  test(`a thread takes follow-ups, edits and a source left out, ${mode}`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, { javaScriptEnabled });
    await ask();
    await web.finish("The Moon pulls on the water [1].");
    await answered(page);
    await page.getByLabel("Follow-up").fill("What about the Sun?");
    await press(page, "Ask");
    await web.finish("The Sun also causes ocean tides [1].");
    await answered(page, 1);
    const links = await shown(page, ".chip").evaluateAll((chips) => chips.map((chip) => chip.pathname));
    assert.deepEqual(links, ["/moon", "/sun"]);

    await press(page, "Edit");
    await shown(page, "input[aria-label='Edited question']").fill("How high are the Sun's tides?");
    await page.keyboard.press("Enter");
    await web.finish("They are less than half as high as lunar ones [1].");
    await page.getByText("1 earlier version").waitFor();
    await answered(page, 1);
    assert.deepEqual(await shown(page, "h1").allInnerTexts(), [QUESTION, "How high are the Sun's tides?"]);

    await page.getByRole("button", { name: "Answer without it" }).first().click({ noWaitAfter: true });
    await web.finish("The Sun causes some ocean tides [1].");
    await says(page, "The Sun causes some");
    assert.ok(!web.prompt.includes(FACT));
    assertClean();
  });

  test(`history is searched, renamed, shared and deleted, ${mode}`, async (t) => {
    const { page, ask, assertClean } = await open(t, { javaScriptEnabled, settings: { ...NO_MODEL, IBID_BASE_PATH: "/ask" } });
    await ask();
    await answered(page);
    await press(page, "Share");
    await press(page, "Make a link");
    const [link, own] = [await shown(page, "#share input").inputValue(), page.url()];
    await page.goto(link);
    await says(page, FACT);
    assert.equal(await page.locator("form").count(), 0);
    await page.goto(own);
    await press(page, "Revoke");
    await page.getByText("Share", { exact: true }).waitFor();
    assert.equal((await fetch(link)).status, 404);

    await page.getByRole("link", { name: "History" }).click();
    await page.waitForURL(/history/);
    await press(page, "More");
    await press(page, "Rename");
    await page.getByLabel("Title").fill("Harbour notes");
    await Promise.all([page.waitForURL(/q=/), page.keyboard.press("Enter")]);
    await page.getByLabel("Search the history").fill("harbour moon");
    await Promise.all([page.waitForURL(/q=harbour/), page.keyboard.press("Enter")]);
    await page.locator("main").getByRole("link", { name: "Harbour notes" }).waitFor();
    await press(page, "More");
    await press(page, "Delete");
    await press(page, "Delete for good");
    await page.getByText("No thread has all of these words.").waitFor();
    assertClean();
  });
}

for (const [place, options] of [["beside the answer", {}], ["in a sheet on a phone", PHONE]]) {
  test(`the evidence shows the page as it was read, ${place}`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, { settings: NO_MODEL, ...options });
    const filler = (from) => Array.from({ length: 60 }, (_, n) => `<p>Lodger ${from + n} paid the rent for the week, and kept the receipt.</p>`).join("");
    web.pages["/moon"] = article("Tides", `${filler(0)}<h2>Sea</h2><p>${FACT}</p><h2>Land</h2>${filler(100)}`);
    await ask();
    await answered(page);
    web.pages = {};
    assert.equal(await shown(page, ".evidence").count(), options.isMobile ? 0 : 1);
    if (options.isMobile) await press(page, "Evidence");
    await shown(page, ".passage").first().click();
    const mark = await shown(page, ".evidence mark.cited").getByText(FACT).boundingBox();
    assert.ok(mark.y > 0 && mark.y < page.viewportSize().height);
    await press(page, "All sources");
    await shown(page, ".evidence li:not(.cited) summary").click();
    await shown(page, ".passage").getByText(OTHER_FACT).waitFor();
    if (options.isMobile) await press(page, "Close");
    await page.getByText("How this was answered").click();
    assert.deepEqual(await shown(page, ".timeline th").allInnerTexts(), ["searching", "reading", "ranking", "writing"]);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width);
    assertClean();
  });
}

test("controls stay with the thread, and a private question is not listed", async (t) => {
  const { web, page, ask, assertClean } = await open(t, { settings: { IBID_LLM_MODEL: "small,large" } });
  await press(page, "Options");
  await page.getByLabel("Only these sites").fill("127.0.0.1, example.org");
  await page.getByLabel("Private").check();
  await page.getByLabel("Length").selectOption("detailed");
  await press(page, "Options");
  await page.getByLabel("Model").selectOption("large");
  await ask();
  await web.finish("The Moon pulls on the water [1].");
  await page.getByText("Written by large").waitFor();
  assert.ok(web.prompt.includes("Answer in detail"));
  await shown(page, ".follow-up summary").getByText("only 127.0.0.1, example.org · detailed").waitFor();
  assert.equal(await shown(page, ".follow-up").getByLabel("Model").inputValue(), "large");
  await page.getByText("Private. Nothing is stored.").waitFor();
  await page.keyboard.press("h");
  await page.getByText("There are no threads yet.").waitFor();
  assertClean();
});

test("a question keeps its lines, when typed and when edited", async (t) => {
  const { page, assertClean } = await open(t, { settings: NO_MODEL });
  await page.waitForLoadState("networkidle");
  await page.keyboard.type("What causes the ocean tides?");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("</textarea> & why?");
  await page.keyboard.press("Enter");
  await answered(page);
  await page.getByText("Edit", { exact: true }).click();
  assert.equal(await page.getByLabel("Edited question").inputValue(), "What causes the ocean tides?\n</textarea> & why?");
  assertClean();
});

test("related questions arrive after the answer, and one click asks", async (t) => {
  const { web, page, ask, assertClean } = await open(t);
  web.suggestions = "- Does the Sun also cause tides?";
  await ask();
  await web.finish("The Moon pulls on the water [1].");
  await page.getByRole("button", { name: "Does the Sun also cause tides?" }).click({ noWaitAfter: true });
  await web.finish("The Sun also causes ocean tides [1].");
  await answered(page, 1);
  assertClean();
});

test("code is coloured and copied, formulas are typeset, and the answer is copied, exported and printed", async (t) => {
  const { web, page, ask, assertClean } = await open(t, CLIPBOARD);
  const code = 'def tide():\n    return "<b>high</b>"';
  await ask();
  await islandTookOver(page);
  await web.say("The Moon pulls on the water [1]. It costs $5 or $10, and \\(\\sqrt[3]{x}\\).\n\n$$\n\\begin{aligned}F &= \\frac{GMm}{r^2}\\end{aligned}\n$$\n\nSo");
  await page.locator("math mfrac").waitFor();
  await web.finish(`:\n\n\`\`\`python\n${code}\n\`\`\``);
  await page.locator("pre .string").getByText("high").waitFor();
  assert.deepEqual([await page.locator("math").count(), await page.locator("mroot").count()], [2, 1]);
  await press(page, "Copy code");
  assert.equal(await clipboard(page), code);
  await page.keyboard.press("c");
  assert.match(await clipboard(page), /^The Moon pulls on the water\[\^1\]\.[^]*\$\\sqrt\[3\]\{x\}\$[^]*\n\[\^1\]: \[Tides\]/);

  await press(page, "Export");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Sources as BibTeX")]);
  assert.equal(download.suggestedFilename(), "ibid-what-causes-the-ocean-tides.bib");
  assert.match(readFileSync(await download.path(), "utf8"), /^@misc\{/);
  await page.emulateMedia({ media: "print" });
  assert.equal(await shown(page, "button, input, nav").count(), 0);
  assert.match(await shown(page, ".address").first().innerText(), /\/moon, read on \d{4}/);
  assertClean();
});

test("scrolling and a selection hold still while text streams", async (t) => {
  const { web, page, ask, assertClean } = await open(t);
  await ask();
  await islandTookOver(page);
  await web.say(`${"The Moon pulls on the water [1].\n\n".repeat(40)}The Sun also`);
  await says(page, "The Sun also");
  const place = () => page.evaluate(() => [scrollY, document.querySelectorAll(".sentence")[20].getBoundingClientRect().top, String(getSelection())]);
  await page.evaluate(() => {
    const texts = [20, 40].map((index) => document.querySelectorAll(".sentence")[index].childNodes[1]);
    getSelection().setBaseAndExtent(texts[0], 1, texts[1], 2);
    scrollTo(0, 500);
  });
  const before = await place();
  await web.finish(" causes ocean tides [2].\n\nMore follows.");
  await answered(page);
  assert.deepEqual(await place(), before);
  assertClean();
});

test("a lost connection resumes the same answer", async (t) => {
  const { web, page, ask } = await open(t);
  let attempts = 0;
  // The first stream ends after three events, as if it had been cut.
  await page.route("**/events*", async (route) => {
    if (attempts++ > 0) return route.continue();
    const reader = (await fetch(route.request().url())).body.pipeThrough(new TextDecoderStream()).getReader();
    let wire = "";
    while (wire.split("\n\n").length < 4) wire += (await reader.read()).value;
    await reader.cancel();
    await route.fulfill({ contentType: "text/event-stream", body: `retry: 50\n${wire.split("\n\n", 3).join("\n\n")}\n\n` });
  });
  await ask();
  await eventually("it connected again", () => attempts > 1);
  await web.finish("The Moon pulls on the water [1].");
  await answered(page);
  assert.equal(await page.locator(".sentence").count(), 1);
  assert.equal(web.searches, 1);
});

test("keys reach the question box, the stop button and their own list", async (t) => {
  const { web, page, ask, assertClean } = await open(t);
  await ask();
  await islandTookOver(page);
  await web.say("The Moon pulls");
  await page.keyboard.press("/");
  await page.keyboard.type("shn");
  assert.equal(await page.getByLabel("Follow-up").inputValue(), "shn");
  await page.keyboard.press("Escape");
  await page.keyboard.press("s");
  await page.getByText("Stopped.").waitFor();
  await page.keyboard.press("?");
  await page.getByText("Copy the last answer").waitFor();
  await page.keyboard.press("n");
  await page.getByLabel("Question", { exact: true }).waitFor();
  assertClean();
});
