import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { FACT, NO_MODEL, answered, article, assertOpenedAt, eventually, islandTookOver, open, press, says, shown } from "./support.js";

const filler = (from) => Array.from({ length: 80 }, (_, n) => `Lodger ${from + n} paid the rent.\n\n`).join("");
const NOTES = `${filler(0)}## Sea\n\n${FACT}\n\n${filler(100)}`;
const file = (name, content) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) });

const drop = (place, files) =>
  place.evaluate((element, named) => {
    const dataTransfer = new DataTransfer();
    Object.entries(named).forEach(([name, content]) => dataTransfer.items.add(new File([content], name)));
    element.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, files);

for (const javaScriptEnabled of [true, false]) {
  const mode = `with JavaScript ${javaScriptEnabled ? "on" : "off"}`;

  test(`files are uploaded, asked and removed, ${mode}`, async (t) => {
    const { web, page, ask, follow, assertClean } = await open(t, { javaScriptEnabled, settings: { ...NO_MODEL, IBID_BASE_PATH: "/ask" } });
    await press(page, "New project");
    await page.getByLabel("Name").fill("Harbour");
    await Promise.all([page.waitForURL(/projects\/\w+/), page.keyboard.press("Enter")]);
    if (javaScriptEnabled) {
      let release;
      const held = new Promise((resolve) => (release = resolve));
      await page.route("**/documents", (route) => held.then(() => route.continue()));
      await drop(page.locator("h1"), { "loose.txt": "It is for the question." });
      await page.getByRole("button", { name: "Remove loose.txt" }).click();
      await drop(page.locator(".drop"), { "blank.txt": " ", "notes.md": NOTES });
      await page.getByRole("progressbar", { name: "notes.md" }).waitFor();
      release();
    } else {
      await page.getByLabel("Drop documents").setInputFiles([file("blank.txt", " "), file("notes.md", NOTES)]);
      await page.getByRole("button", { name: "Upload" }).click();
    }
    await page.getByText("blank.txt could not be read: no readable text").waitFor();
    await page.getByRole("link", { name: "notes.md" }).waitFor();
    const project = page.url();

    await page.getByLabel("Use of your files", { exact: true }).selectOption("Files only");
    await ask();
    await answered(page);
    const opened = await follow(() => page.locator(".chip").first().click());
    if (javaScriptEnabled) await assertOpenedAt(opened, "p:has-text('gravitational')");
    assert.equal(web.searches, 0);

    await page.goto(project);
    await page.getByText("Remove", { exact: true }).click();
    await page.getByRole("button", { name: "Remove for good" }).click();
    await page.locator("#documents").getByText("No files").waitFor();
    assertClean();
  });

  test(`research shows its plan, answers now, and outlives its tab, ${mode}`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, { javaScriptEnabled });
    web.pages["/sun"] = article("The Sun", "<p>The Sun is a star.</p>");
    await page.getByLabel("Research").check();
    await ask();
    await web.finish("How does the Moon cause ocean tides?");
    await shown(page, ".plan li").filter({ hasText: "How does the Moon" }).getByText("found").waitFor();
    // The model is now asked what is missing, and never replies.
    await eventually("the model was asked", () => web.call);
    if (javaScriptEnabled) await islandTookOver(page);
    const reloaded = javaScriptEnabled ? null : page.waitForEvent("framenavigated");
    await page.getByRole("button", { name: "Answer now" }).click({ noWaitAfter: true });
    await reloaded;
    await eventually("the report was begun", () => web.prompt.includes("<source>"));
    const address = page.url();
    await page.goto("about:blank");
    await web.finish("The Moon pulls on the water [1].");
    await page.goto(address);
    await answered(page);
    await says(page, "pulls on the water");
    assert.equal(await shown(page, ".plan, .now").count(), 0);
    assertClean();
  });
}

test("a file dropped on the question is attached to its thread", async (t) => {
  const { web, page, ask, assertClean } = await open(t, { settings: NO_MODEL });
  await page.waitForLoadState("networkidle");
  const files = { "cove.txt": "The mooring at Quillon Cove costs nine pounds a night." };
  await drop(page.locator("body"), files);
  await drop(page.locator("body"), files);
  assert.deepEqual(await page.locator(".attached button").allInnerTexts(), ["cove.txt"]);
  await ask("Summarise this file");
  await says(page, "nine pounds");
  await page.locator(".bar").getByRole("link", { name: "cove.txt" }).click();
  await page.getByRole("heading", { name: "Attached files" }).waitFor();
  assert.equal(web.searches, 0);
  assertClean();
});

test("a pasted screenshot is attached, and its text is recognised", async (t) => {
  const { page, ask, assertClean } = await open(t, { settings: NO_MODEL });
  await page.waitForLoadState("networkidle");
  await page.getByLabel("Question", { exact: true }).evaluate((field, bytes) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png", { type: "image/png" }));
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, [...readFileSync(new URL("../fixtures/scans/notice.png", import.meta.url))]);
  await page.getByText("image.png").waitFor();
  await ask("When does the slipway close?");
  await says(page, "14 March");
  await page.locator(".passage", { hasText: "recognised text" }).first().waitFor();
  assertClean();
});
