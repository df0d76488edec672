// Searches the history from the sidebar, as its words are typed. Without this, Enter opens the history's own page.

import { all, fetched, showLocalTimes } from "./page.js";

const PAUSE_MS = 150;

/** @type {(form: HTMLFormElement, field: HTMLInputElement) => Promise<void>} */
async function search(form, field) {
  const [words, [found]] = [field.value, all("#sidebar .found")];
  if (!words.trim()) return found.replaceChildren();
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  if (field.value !== words) return;
  const page = await fetched(`${form.action}?${new URLSearchParams({ q: words, brief: "" })}`).catch(() => null);
  if (field.value !== words) return;
  if (!page) return found.replaceChildren("The search failed. Press Enter to try again.");
  found.replaceChildren(...page.children);
  showLocalTimes();
}

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement && target.form?.matches("#sidebar form")) search(target.form, target);
});

// The page takes the focus away at Escape, and the browser then empties the field without saying so.
document.addEventListener("keydown", ({ key, target, isComposing }) => {
  if (!(target instanceof HTMLInputElement && target.form?.matches("#sidebar form")) || key !== "Escape" || isComposing) return;
  target.value = "";
  search(target.form, target);
});

// A link to a turn of this very thread loads no page.
document.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("#sidebar a")) all("#sidebar:popover-open")[0]?.hidePopover();
});
