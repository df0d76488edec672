// A report, an audit and a watch, each with a kill in mid-run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { FACT, NO_MODEL, OTHER_FACT, QUESTION, answered, article, assertAccessible, eventually, open, says, shown } from "./support.js";

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const interrupted = (page) => page.getByText("This answer was interrupted").waitFor();

for (const javaScriptEnabled of [true, false]) {
  const mode = javaScriptEnabled ? "with scripts" : "without scripts";
  // Without scripts nothing reconnects, and a click that leads to a streamed page never ends.
  const afterKill = async (page) => (javaScriptEnabled || (await page.reload()), interrupted(page));
  const start = (page, name) => page.getByRole("button", { name, exact: true }).click({ noWaitAfter: true });

  test(`a report's plan is edited, and its summary is written last and shown first, ${mode}`, async (t) => {
    const { web, page, killAndRestart } = await open(t, { javaScriptEnabled });
    web.replies = { "Split the question": "Why does the Moon cause tides?", "You are researching": "DONE", "You outline": "The part of the Sun | 2" };
    await page.getByLabel("Question", { exact: true }).fill(QUESTION);
    await page.getByLabel("Research").check();
    await press(page, "See the plan first");
    assert.equal(await page.getByLabel("The plan").inputValue(), "Why does the Moon cause tides?");
    assert.equal(web.searches, 0);
    if (javaScriptEnabled) await assertAccessible(page);
    await page.getByLabel("The plan").fill("How high are the tides of the Sun?");
    await start(page, "Start the research");
    await shown(page, ".progress").getByText("Writing section 1 of 1").waitFor();
    await eventually("the section was begun", () => web.call);
    await killAndRestart();
    await afterKill(page);

    await start(page, "Retry");
    await eventually("the section was begun again", () => web.call);
    const sun = web.prompt.match(/\[(\d)\] The Sun/)[1];
    await web.finish(`The Sun's tides are less than half as high as lunar ones [${sun}].`);
    await eventually("the summary was begun", () => web.call && web.prompt.includes("the summary"));
    await web.finish("The Moon causes ocean tides [1].");
    await says(page, /^The Moon causes ocean tides[^]*The part of the Sun[^]*less than half as high/);
    await shown(page, "summary").getByText("Export").click();
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Word" }).click()]);
    assert.match(download.suggestedFilename(), /\.docx$/);
  });

  test(`an uploaded draft comes back marked, as it is checked, ${mode}`, async (t) => {
    const { web, page, killAndRestart } = await open(t, { javaScriptEnabled, settings: NO_MODEL });
    web.pages["/bridge"] = article("Elm Bridge", "<p>The Elm Bridge opened in 1932.</p>");
    const draft = `# Tides\n\n${FACT} ${OTHER_FACT} I adore the sea.\n\n# Bridges\n\nThe Elm Bridge opened in 1951. A lighthouse stands on Gull Rock.`;
    await page.getByRole("link", { name: "Audit a draft" }).click();
    await page.getByText("claims will be sent to search, at SearXNG").waitFor();
    if (javaScriptEnabled) await assertAccessible(page);
    await page.getByLabel("Or upload it").setInputFiles({ name: "essay.md", mimeType: "text/markdown", buffer: Buffer.from(draft) });
    web.holdsSearch = (url) => url.includes("Elm");
    await start(page, "Audit");
    await says(page, "I adore the sea.");
    if (javaScriptEnabled) await page.getByText("Checked 2 of 4 claims").waitFor();
    await killAndRestart();
    await afterKill(page);

    web.holdsSearch = () => false;
    await start(page, "Retry");
    await shown(page, ".check").getByText("Claims: 2 supported, 1 contradicted, 1 with no source found.").waitFor();
    assert.deepEqual(await shown(page, ".flag").allTextContents(), ["contradicted", "no source found"]);
    await shown(page, ".dispute").getByText("The Elm Bridge opened in 1932.").waitFor();
    if (javaScriptEnabled) await assertAccessible(page);
  });

  test(`an answer is checked again and watched, ${mode}`, async (t) => {
    const { web, url, page, ask, killAndRestart, assertClean } = await open(t, { javaScriptEnabled, settings: NO_MODEL });
    const toll = (pounds) => (web.pages = { "/toll": article("Elm Bridge", `<p>The toll on the Elm Bridge is ${pounds} pounds.</p>`) });
    toll(4);
    await ask("How much is the toll on the Elm Bridge?");
    await answered(page);
    await press(page, "Check again");
    await page.getByText("Every cited sentence still holds.").waitFor();
    await page.locator("main").getByRole("link", { name: "How much is the toll" }).click();
    toll(6);
    await press(page, "Check again");
    assert.deepEqual(await page.locator(".then-and-now mark").allTextContents(), ["4 ", "6 "]);
    if (javaScriptEnabled) await assertAccessible(page);

    await page.locator("main").getByRole("link", { name: "How much is the toll" }).click();
    await shown(page, "summary").getByText("Watch", { exact: true }).click();
    await press(page, "Every week");
    const feed = await page.getByLabel("Atom address").inputValue();
    // A restart empties the cache of searches, so that the watch's own can be held.
    await killAndRestart();
    const searches = web.searches;
    web.holdsSearch = () => true;
    await press(page, "Check now");
    await eventually("the watch was searching", () => web.searches > searches);
    web.holdsSearch = () => false;
    await killAndRestart();
    await eventually("the change was found", async () => (await (await fetch(feed)).text()).includes("6 pounds"));
    await page.goto(url);
    await page.getByRole("link", { name: "1 new change in your watched questions" }).click();
    await page.locator(".then-and-now").getByText("6 pounds").waitFor();
    if (javaScriptEnabled) await assertAccessible(page);
    await press(page, "Stop watching");
    await page.getByText("You watch no question.").waitFor();
    assertClean();
  });
}
