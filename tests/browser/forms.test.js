import assert from "node:assert/strict";
import { test } from "node:test";
import { NO_MODEL, QUESTION, answered, assertAccessible, open, press, says, shown } from "./support.js";

const PASSWORD = "correct horse battery";
const COVE = { name: "cove.txt", mimeType: "text/plain", buffer: Buffer.from("The mooring at Quillon Cove costs nine pounds a night.") };

for (const javaScriptEnabled of [true, false]) {
  const mode = `with JavaScript ${javaScriptEnabled ? "on" : "off"}`;

  test(`a question outlasts a lapsed sign-in and a refusal, with its file, ${mode}`, async (t) => {
    const { page, run } = await open(t, { javaScriptEnabled, settings: { ...NO_MODEL, IBID_AUTH: "local", IBID_BASE_PATH: "/ask" } });
    run(["user", "add", "owner"], PASSWORD);
    const signIn = async () => {
      await page.getByLabel("Name").fill("owner");
      await page.getByLabel("Password").fill(PASSWORD);
      await page.getByRole("button", { name: "Sign in" }).click();
    };
    const send = () => page.getByRole("button", { name: "Ask" }).click();
    await signIn();
    await page.getByLabel("Question", { exact: true }).fill("Summarise this file");
    await page.getByLabel("Attach").setInputFiles(COVE);
    await press(page, "Options");
    await page.getByLabel("Only these sites").fill("bad!");
    await page.context().clearCookies();
    await send();
    await page.getByText("Your sign-in has lapsed").waitFor();
    await signIn();
    await page.getByText("this was not sent").waitFor();
    await send();
    await page.getByText("is not a domain").waitFor();
    assert.ok(await page.getByLabel("Keep cove.txt").isChecked());
    if (javaScriptEnabled) await assertAccessible(page);
    await press(page, "Options");
    await page.getByLabel("Only these sites").fill("");
    await send();
    await says(page, "nine pounds");
  });

  test(`a blank title is refused in its open menu, ${mode}`, async (t) => {
    const { page, ask } = await open(t, { javaScriptEnabled, settings: NO_MODEL });
    await ask();
    await answered(page);
    await press(page, "More");
    await press(page, "Rename");
    await page.getByLabel("Title").fill(" ");
    await page.keyboard.press("Enter");
    await shown(page, ".menu [role=alert]").waitFor();
    await page.getByLabel("Title").fill("Harbour notes");
    await page.keyboard.press("Enter");
    await page.locator(".bar > p").getByText("Harbour notes").waitFor();
  });
}

test("a second click while the first is on its way acts once", async (t) => {
  const { url, page } = await open(t, { settings: NO_MODEL });
  // The first reply never reaches the page, as when the browser hangs up on it.
  const twice = async (name) => {
    let isFirst = true;
    await page.route("**/*", async (route) => {
      if (!isFirst || !route.request().isNavigationRequest()) return route.fallback();
      isFirst = false;
      await route.fetch({ maxRedirects: 0 });
      await route.fulfill({ status: 204 });
    });
    const button = page.getByRole("button", { name });
    await Promise.all([page.waitForResponse((response) => response.status() === 204), button.click({ noWaitAfter: true })]);
    await Promise.all([page.waitForEvent("framenavigated"), button.click()]);
  };
  await page.getByLabel("Question", { exact: true }).fill(QUESTION);
  await twice("Ask");
  await answered(page);
  await twice("Retry");
  await page.getByText("1 earlier version").waitFor();
  assert.equal((await (await fetch(`${url}api/v1/threads`)).json()).length, 1);
  await press(page, "More");
  await press(page, "Delete");
  await twice("Delete for good");
  await page.getByText("There are no threads yet").waitFor();
});
