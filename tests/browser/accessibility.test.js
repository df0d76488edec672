import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { PHONE, answered, assertAccessible, islandTookOver, open, press, says, shown } from "./support.js";

for (const [device, options] of [["a wide light screen", {}], ["a dark phone", { ...PHONE, colorScheme: "dark" }]]) {
  test(`axe finds no violation on ${device}`, async (t) => {
    const { web, url, page, ask } = await open(t, options);
    web.suggestions = "Does the Sun also cause tides?";
    await assertAccessible(page);
    await press(page, "Options");
    await assertAccessible(page);
    await ask();
    await islandTookOver(page);
    await web.say("The Moon pulls on the water [1]. Tides began in 1066 [2].\n\n| A | B |\n|-|-|\n| \\(x\\) | 2 |\n\n```js\nlet a = 'b'; // c\n```\n\nSo");
    await says(page, "1066");
    await assertAccessible(page);
    await web.finish(".");
    await answered(page);
    await page.getByText("How this was answered").click();
    await assertAccessible(page);
    await page.keyboard.press("e");
    await assertAccessible(page);
    await shown(page, ".passage").first().click();
    await page.locator(".as-read").waitFor();
    await assertAccessible(page);
    for (const path of ["history", "settings", "setup", "projects", "watches", "audit", "checker", "api", "nothing", ""]) {
      await page.goto(url + path);
      await assertAccessible(page);
    }
  });
}

test("the WebAssembly bundle is under 400 kB compressed", async (t) => {
  const { page, ask } = await open(t);
  const [response] = await Promise.all([page.waitForResponse(/\.wasm$/), ask()]);
  const size = gzipSync(await (await fetch(response.url())).arrayBuffer()).length;
  t.diagnostic(`${size} bytes`);
  assert.ok(size > 0 && size < 400_000);
});
