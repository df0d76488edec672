import assert from "node:assert/strict";
import { test } from "node:test";
import { FACT, NO_MODEL, answered, article, assertOpenedAt, eventually, open, says, shown } from "./support.js";

for (const javaScriptEnabled of [true, false]) {
  test(`doubtful sentences are marked in words, with JavaScript ${javaScriptEnabled ? "on" : "off"}`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, { javaScriptEnabled });
    await ask();
    if (javaScriptEnabled) await page.locator("leptos-island .answer").waitFor();
    await web.finish("The Moon causes ocean tides. Tides began in 1066 [1]. Ocean tides are not caused by the Moon [1]. Cheese is sold nearby.");
    await page.getByText("1 of 4 sentences match their sources. 3 are flagged.").waitFor();
    assert.deepEqual(await page.locator(".flag").allInnerTexts(), ["unsupported", "contradicted", "uncited"]);
    assert.equal(await page.locator(".sentence").first().locator(".chip").innerText(), "1");

    await page.locator(".flag").first().hover();
    const card = await page.locator(".card").filter({ visible: true }).innerText();
    assert.ok(card.includes("1066") && card.includes(FACT), card);
    await page.mouse.move(0, 0);
    await page.getByRole("link", { name: "it can err" }).click();
    await page.getByRole("heading", { name: "How often it errs" }).waitFor();
    assertClean();
  });

  test(`one click corrects a flagged sentence, with JavaScript ${javaScriptEnabled ? "on" : "off"}`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, { javaScriptEnabled });
    await ask();
    await web.finish("| Thing | Cause | Since |\n|---|---|---|\n| Ocean tides | The Moon's gravitational pull [1] | 1066 [1] |");
    await answered(page);
    assert.deepEqual(await shown(page, "td:has(.flag) .sentence").evaluateAll((cells) => cells.map((cell) => cell.innerText.slice(0, 4))), ["1066"]);
    await shown(page, ".flag").hover();
    const clicked = page.getByRole("button", { name: "Correct or drop it" }).click();
    await web.finish("| Ocean tides | The Moon's gravitational pull [1] | Not stated |");
    await clicked;
    await page.getByText("This sentence was corrected from its source").waitFor();
    await says(page, "Not stated");
    assert.equal(await shown(page, ".flag").count(), 0);
    assertClean();
  });

  test(`the chat model's verdict replaces a quiet mark, with JavaScript ${javaScriptEnabled ? "on" : "off"}`, async (t) => {
    const { web, page, ask, assertClean } = await open(t, { javaScriptEnabled });
    await ask();
    await web.finish("Die Gezeiten entstehen nicht durch den Mond, sondern durch den Wind [1].");
    await shown(page, ".unsure").waitFor();
    await eventually("the judge was asked", () => web.prompt.includes("ABSENT"));
    await web.finish(`1 | NO | ${FACT}`);
    await answered(page);
    assert.deepEqual(await shown(page, ".flag, .unsure").allInnerTexts(), ["contradicted"]);
    assertClean();
  });
}

test("a citation's link finds the words in any script and through any markup", async (t) => {
  const { web, url, page, follow, assertClean } = await open(t, { settings: NO_MODEL });
  const cases = [
    ["What causes the ocean tides?", "<p id=fact>Ocean <b>ti</b>des &amp; <a href=#x>well-known</a>\n currents,<sup><a href=#n>3</a></sup> are&nbsp;caused by the <em>Moon’s</em> gravi&shy;tational pull on 10<sup>3</sup> seas.</p>"],
    ["What is the tidal range at Avonmouth?", "<table><tr><th>Port<th>Tidal range<tr id=fact><td>Avonmouth<td>12.2 m</table>"],
    ["How do I restart the logger?", "<h2>Restart the logger</h2><pre id=fact>logger stop\n  logger restart --fresh</pre>"],
    ["Что вызывает приливы?", "<p id=fact>Морские <i>приливы</i> вызываются притяжением Луны и Солнца, которое действует на воду всех океанов.</p>"],
    ["潮汐是由什么引起的？", "<p id=fact>海洋<b>潮汐</b>是由月球的引力引起的，太阳也有影响。</p>"],
    ["ما سبب المد والجزر؟", "<p id=fact dir=rtl>يحدث <b>المد والجزر</b> بسبب جاذبية القمر.</p>"],
  ];
  for (const [index, [question, body]] of cases.entries()) {
    web.pages = { [`/page${index}`]: article("1", body) };
    await page.goto(`${url}search?q=${encodeURIComponent(question)}`);
    await answered(page);
    await page.reload();
    assert.ok(await page.locator(".chip").count(), await page.locator("main").innerText());
    await assertOpenedAt(await follow(() => page.locator(".chip").first().click()), "#fact");
  }
  assertClean();
});
