import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { NO_MODEL, PHONE, QUESTION, answered, assertAccessible, open, press, says, shown } from "./support.js";

const PASSWORD = "correct horse battery";
const FEES = { name: "fees.txt", mimeType: "text/plain", buffer: Buffer.from("A mooring at Quillon Cove costs nine pounds a night.") };
const FEE_QUESTION = "What does a mooring at Quillon Cove cost?";

const loading = (page, action) => Promise.all([page.waitForEvent("load"), action()]);

async function create(page, name, fill = async () => {}) {
  await page.getByLabel("Name").fill(name);
  await fill();
  await loading(page, () => press(page, "Create"));
  await page.getByRole("heading", { name }).waitFor();
  return page.url();
}

async function move(page, label) {
  await press(page, "More");
  await press(page, "Move to a project");
  await shown(page, "select[name=project]").selectOption({ label });
  await loading(page, () => press(page, "Move"));
}

for (const javaScriptEnabled of [true, false]) {
  const mode = `with JavaScript ${javaScriptEnabled ? "on" : "off"}`;

  test(`a project is made, asked in, given a thread and exported, ${mode}`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, { javaScriptEnabled, settings: { IBID_BASE_PATH: "/ask" } });
    await ask();
    await web.finish("The Moon pulls on the water [1].");
    await answered(page);
    const outside = page.url();
    await press(page, "New project");
    const project = await create(page, "Harbour <b>survey</b>", async () => {
      await page.getByLabel("Instructions for the model").fill("Give prices in euros.");
      await press(page, "Sites, folder and privacy");
      await page.getByLabel("Not these sites").fill("example.org");
    });
    await page.getByLabel("Drop documents").setInputFiles(FEES);
    if (!javaScriptEnabled) await press(page, "Upload");
    await page.getByRole("link", { name: FEES.name }).waitFor();
    await ask(FEE_QUESTION);
    await web.finish("A mooring costs nine pounds a night [1].");
    await answered(page);
    assert.ok(web.prompt.includes("Give prices in euros.") && web.prompt.includes("nine pounds"));

    await page.goto(outside);
    await move(page, "Harbour <b>survey</b>");
    await page.goto(project);
    assert.deepEqual(await page.locator(".work .threads > li > div > a").allInnerTexts(), [FEE_QUESTION, QUESTION]);
    await page.getByText("not example.org").waitFor();
    if (javaScriptEnabled) await assertAccessible(page);
    await press(page, "Export");
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Sources as BibTeX")]);
    assert.equal(readFileSync(await download.path(), "utf8").match(/^@/gm).length, 2);
    await page.goto(project);
    await move(page, "None");
    assert.deepEqual(await page.locator(".work .threads > li > div > a").allInnerTexts(), [FEE_QUESTION]);
    assertClean();
  });

  test(`on a phone the sidebar is a drawer, with pinned threads and a search, ${mode}`, async (t) => {
    const { page, ask, assertClean } = await open(t, { ...PHONE, javaScriptEnabled, settings: NO_MODEL });
    await ask();
    await answered(page);
    await press(page, "More");
    await loading(page, () => press(page, "Pin"));
    assert.equal(await shown(page, "#sidebar").count(), 0);
    await press(page, "Menu");
    await page.getByRole("list", { name: "Pinned" }).getByText(QUESTION).waitFor();
    await page.getByLabel("Search your threads").pressSequentially("gravitational");
    if (!javaScriptEnabled) await page.keyboard.press("Enter");
    const found = page.locator(javaScriptEnabled ? "#sidebar .found li" : "main li");
    assert.equal(await found.locator("mark").innerText(), "gravitational");
    if (javaScriptEnabled) await assertAccessible(page);
    await found.getByRole("link", { name: QUESTION }).click();
    await says(page, "gravitational pull");
    assert.equal(await shown(page, "#sidebar").count(), 0);
    assertClean();
  });
}

test("a second person sees nothing of a project until it is shared, nor after", async (t) => {
  const { url, page, ask, run } = await open(t, { settings: { ...NO_MODEL, IBID_AUTH: "local" } });
  const other = await (await page.context().browser().newContext()).newPage();
  // The second person is the administrator, who may see no more than anyone else.
  for (const [name, own] of [["admin", other], ["member", page]]) {
    run(["user", "add", name], PASSWORD);
    await own.goto(`${url}projects`);
    await own.getByLabel("Name").fill(name);
    await own.getByLabel("Password").fill(PASSWORD);
    await loading(own, () => press(own, "Sign in"));
  }
  const project = await create(page, "Quillon survey");
  await page.getByLabel("Drop documents").setInputFiles(FEES);
  const file = await page.getByRole("link", { name: FEES.name }).evaluate((link) => link.href);
  await ask(FEE_QUESTION);
  await answered(page);
  await says(page, "nine pounds");
  const thread = page.url();
  const inProject = `${project}/${thread.slice(url.length)}`;

  const assertHidden = async () => {
    for (const address of [project, file, thread, inProject]) {
      assert.equal((await other.goto(address)).status(), 404, address);
      assert.doesNotMatch(await other.content(), /Quillon/);
    }
    assert.equal((await other.request.get(`${project}/export/zip`)).status(), 404);
    for (const path of ["", "projects", "history", "history?q=mooring"]) {
      await other.goto(url + path);
      assert.doesNotMatch(await other.content(), /Quillon/);
    }
    await other.goto(`${url}?q=${encodeURIComponent("What does a mooring cost?")}`);
    await press(other, "Ask");
    await answered(other);
    assert.doesNotMatch(await other.content(), /nine pounds/);
  };
  const share = async (menu, names) => {
    await page.goto(project);
    await press(page, menu);
    await page.getByLabel("Who else").fill(names);
    await loading(page, () => page.keyboard.press("Enter"));
  };
  await assertHidden();

  await share("Share", "admin");
  await other.goto(url);
  await other.getByRole("list", { name: "Projects" }).getByText("Quillon survey").click();
  await other.getByText("Shared by member").first().waitFor();
  assert.equal(await other.locator("summary", { hasText: /^(Change|Delete|Shared?)$/ }).count(), 0);
  await assertAccessible(other);
  await other.getByRole("link", { name: FEE_QUESTION }).click();
  await other.waitForURL(inProject);
  await other.goto(thread);
  await says(other, "nine pounds");
  assert.equal(await other.locator("main form").count(), 0);

  await share("Shared", "");
  await assertHidden();
});

test("Escape ends a search in the sidebar, and Tab closes a menu that it leaves", async (t) => {
  const { page, ask } = await open(t, { settings: NO_MODEL });
  await ask();
  await answered(page);
  await page.getByLabel("Search your threads").pressSequentially("moon");
  await page.locator("#sidebar .found li").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "History" }).waitFor();
  await press(page, "Export");
  await page.getByRole("button", { name: "Print" }).focus();
  await page.keyboard.press("Tab");
  assert.equal(await page.locator(".menu[open]").count(), 0);
});

test("an empty home page suggests what to try, and a used one does not", async (t) => {
  const { url, page, ask, assertClean } = await open(t, { settings: NO_MODEL });
  assert.ok((await page.locator(".suggestions li").count()) >= 3);
  await ask();
  await answered(page);
  await page.goto(url);
  assert.equal(await page.locator(".suggestions").count(), 0);
  assertClean();
});
