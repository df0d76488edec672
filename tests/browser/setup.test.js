// From an empty data folder to a written answer, with no setting touched.
import assert from "node:assert/strict";
import { test } from "node:test";
import { NO_MODEL, PHONE, answered, assertAccessible, eventually, open, says } from "./support.js";

const NOTHING_SET = { ...NO_MODEL, IBID_SEARCH: "", IBID_SEARXNG_URL: "" };
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const follow = (page, name) => page.getByRole("link", { name, exact: true }).click();

for (const javaScriptEnabled of [true, false]) {
  test(`a newcomer adds Ollama and a search provider, ${javaScriptEnabled ? "with" : "without"} scripts`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, { javaScriptEnabled, settings: NOTHING_SET });
    const check = () => javaScriptEnabled && assertAccessible(page);
    await follow(page, "Add a model");
    await press(page, "Look for a model on this computer");
    await page.getByText("Found Ollama").waitFor();
    await check();
    await press(page, "Download llama3.2");
    const shows = (words) =>
      eventually(words, async () => {
        // A click returns before the page that it leads to has loaded.
        await page.waitForLoadState();
        if (await page.getByText(words).isVisible()) return true;
        if (!javaScriptEnabled) await follow(page, "Reload");
        return false;
      });
    await shows("500 of 2000 MB");
    await check();
    web.pull.end('{"status":"success"}\n');
    await shows("llama3.2 has been downloaded");

    await follow(page, "SearXNG");
    await page.getByLabel("Address").fill(web.url.replace("http://", ""));
    await check();
    await press(page, "Save and test");
    await page.getByText("SearXNG works").first().waitFor();
    await page.getByText("Questions and passages go to llama3.2 at 127.0.0.1").waitFor();
    await page.getByRole("link", { name: "Ask a question" }).first().click();
    await ask();
    await web.finish("Ocean tides are caused by the pull of the Moon [1].");
    await answered(page);
    await says(page, "pull of the Moon");
    await page.getByText("Written by llama3.2 from these sources.").waitFor();
    await page.locator(`.answer a[href^="${web.url}/moon"]`).first().waitFor({ state: "attached" });
    assertClean();
  });
}

test("a hosted provider's models are picked from its list, on a phone", async (t) => {
  const { web, page, assertClean } = await open(t, { ...PHONE, settings: NO_MODEL });
  web.models = Array.from({ length: 300 }, (_, n) => `maker/model-${n}`);
  await follow(page, "Add a model");
  await follow(page, "OpenRouter");
  await page.getByLabel("Address").fill(`${web.url}/v1`);
  await page.getByLabel("API key").fill("sk-hush");
  await assertAccessible(page);
  await press(page, "Connect");
  await page.getByLabel("maker/model-0").check();
  await page.getByLabel("Find a model").fill("299");
  assert.equal(await page.getByRole("group", { name: "Models to use" }).getByRole("checkbox").count(), 1);
  await page.getByLabel("maker/model-299").check();
  await assertAccessible(page);
  assert.ok(!(await page.content()).includes("sk-hush"));
  await press(page, "Save and test");
  await page.getByText("maker/model-0 replied").waitFor();
  await page.getByLabel("Stands in when one is down").selectOption({ label: "maker/model-299" });
  await press(page, "Save");
  await page.getByText("When a model is down, they go to maker/model-299").waitFor();
  await assertAccessible(page);
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"));
  assertClean();
});
