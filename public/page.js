// What plain HTML cannot do: copying, shortcuts, the reader in the evidence panel, and late parts of an answer.
// Every page works without it. It runs before a streamed page has ended, so it listens on the document.

const PATIENCE_MS = 45_000;
const RESTART_TRIES = 60;

/** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
const all = (selector, root = document) => [...root.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);

/** @type {(url: string, method?: string) => Promise<HTMLElement>} */
export async function fetched(url, method = "GET") {
  const response = await fetch(url, { method, signal: AbortSignal.timeout(PATIENCE_MS) });
  // A redirect leads to the sign-in page.
  if (!response.ok || response.redirected) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html").body;
}

/** @type {(button: HTMLElement, text: string) => Promise<void>} */
async function copy(button, text) {
  // Over plain HTTP a browser has no clipboard API, but it still has the older command.
  const write = (/** @type {ClipboardEvent} */ event) => (event.clipboardData?.setData("text/plain", text), event.preventDefault());
  document.addEventListener("copy", write);
  const isCopied = document.execCommand("copy") || (await navigator.clipboard?.writeText(text).then(() => true, () => false));
  document.removeEventListener("copy", write);
  button.dataset.label ??= button.innerText;
  button.textContent = isCopied ? "Copied" : "Not copied";
  setTimeout(() => (button.textContent = button.dataset.label ?? ""), 1500);
}

/** Shows a source as it was read in place of the list, at the words that the link names.
 * @type {(link: HTMLAnchorElement, panel: Element) => Promise<void>} */
async function read(link, panel) {
  const [page] = all(".as-read", await fetched(link.href));
  all(".as-read", panel).forEach((open) => open.remove());
  panel.append(page);
  showLocalTimes();
  const [back] = all("[data-back]", panel);
  back.onclick = () => (page.remove(), link.focus());
  back.focus({ preventScroll: true });
  const [mark] = all(link.hash || "mark", page);
  panel.scrollTop += (mark ?? page).getBoundingClientRect().top - panel.getBoundingClientRect().top - panel.clientHeight / 3;
}

function showLocalTimes() {
  for (const time of all("time[datetime]")) {
    time.textContent = new Date(time.getAttribute("datetime") ?? "").toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  }
}

async function suggest() {
  const form = all("main > .turn").pop()?.querySelector("form.related");
  if (!(form instanceof HTMLFormElement)) return;
  const url = form.dataset.pending;
  if (!url || form.ariaBusy) return;
  form.ariaBusy = "true";
  await fetched(url, "POST").then((body) => form.replaceWith(...body.children), () => delete form.dataset.pending);
}

/** The island has the text. The server adds what follows it, and colours the code.
 * @type {(answer: HTMLElement) => Promise<void>} */
export async function finish(answer) {
  let body = null;
  answer.dataset.finishing = "";
  // A server that is restarting finishes its answers first, and is then away for a moment.
  for (let tries = 0; tries < RESTART_TRIES && !body; tries++) {
    body = await fetched(answer.dataset.finished ?? "").catch(() => new Promise((resolve) => setTimeout(resolve, 1000)));
  }
  const [outcome] = body ? all(".outcome", body) : [];
  if (!body || !outcome) return location.reload();
  const coloured = all("pre code", body);
  all("pre code", answer).forEach((code, index) => getSelection()?.containsNode(code, true) || code.replaceWith(coloured[index] ?? code));
  answer.append(outcome);
  await suggest();
}

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  const target = event.target;
  for (const menu of all("details.menu[open]")) menu.contains(target) || menu.removeAttribute("open");
  const control = target.closest("[data-copy], [data-copy-code], [data-print], [data-reader]");
  if (!(control instanceof HTMLElement)) return;
  const panel = control.closest(".panel");
  if (control instanceof HTMLAnchorElement) {
    if (!panel || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    read(control, panel).catch(() => location.assign(control.href));
  } else if ("print" in control.dataset) {
    print();
  } else {
    copy(control, control.dataset.copy ?? control.previousElementSibling?.textContent ?? "");
  }
});

// Opening a menu to type in it should not take a second click.
document.addEventListener("toggle", ({ target }) => {
  if (!(target instanceof HTMLDetailsElement && target.matches(".menu[open]"))) return;
  const [field] = all("input[type=text], textarea", target);
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return;
  field.focus();
  if (!field.readOnly) field.setSelectionRange(field.value.length, field.value.length);
}, true);

/** @type {(target: unknown) => target is HTMLInputElement} */
const isOneLine = (target) => target instanceof HTMLInputElement && target.matches(".ask .box > input");

/** Turns the question's one line into a text area, with this text put in at the caret.
 * @type {(input: HTMLInputElement, text: string) => void} */
function grow(input, text) {
  const area = document.createElement("textarea");
  for (const { name, value } of input.attributes) ["type", "value"].includes(name) || area.setAttribute(name, value);
  area.value = input.value;
  area.setRangeText(text, input.selectionStart ?? 0, input.selectionEnd ?? 0, "end");
  input.replaceWith(area);
  area.focus();
}

document.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text") ?? "";
  if (!isOneLine(event.target) || !text.trim().includes("\n")) return;
  event.preventDefault();
  grow(event.target, text);
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !(target instanceof HTMLElement)) return;
  if (key === "Escape") {
    all("details.menu[open]").forEach((menu) => menu.removeAttribute("open"));
    return target.blur();
  }
  if (key === "Enter" && target.dataset.submits) {
    event.preventDefault();
    return document.getElementById(target.dataset.submits)?.click();
  }
  if (key === "Enter" && event.shiftKey && isOneLine(target)) {
    event.preventDefault();
    return grow(target, "\n");
  }
  if (key === "Enter" && !event.shiftKey && target.matches(".box > textarea")) {
    event.preventDefault();
    return target.closest("form")?.requestSubmit();
  }
  if (target.matches("input, textarea, select")) return;
  const control = all("[data-key]").findLast((each) => each.dataset.key === key && each.checkVisibility());
  if (!control) return;
  event.preventDefault();
  if (control.matches("a, button")) control.click();
  else control.focus();
});

// Files dropped or pasted anywhere go to the page's file field, and a question's are named beside it.
const fileField = () => all("input[type=file]").findLast((field) => field.closest("form")?.checkVisibility());
document.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && fileField() && event.preventDefault());
/** @type {(event: Event, given: DataTransfer | null) => void} */
function attach(event, given) {
  const field = fileField();
  if (!(field instanceof HTMLInputElement) || !given?.files.length) return;
  event.preventDefault();
  const files = new DataTransfer();
  for (const file of [...(field.files ?? []), ...given.files]) files.items.add(file);
  field.files = files.files;
  field.dispatchEvent(new Event("change", { bubbles: true }));
}
document.addEventListener("drop", (event) => attach(event, event.dataTransfer));
// Office programs put a picture of the copied text beside it.
document.addEventListener("paste", (event) => event.clipboardData?.getData("text") || attach(event, event.clipboardData));
document.addEventListener("change", ({ target }) => {
  const output = target instanceof HTMLInputElement && target.closest(".attach")?.querySelector("output");
  if (output) output.textContent = [...(target.files ?? [])].map((file) => file.name).join(", ");
});

// Behind a proxy, only the browser is sure of the address.
function completeShareLink() {
  const [field] = all("[data-path]");
  if (!(field instanceof HTMLInputElement)) return;
  field.value = location.origin + field.dataset.path;
  all("[data-copy]", field.closest(".menu") ?? field).forEach((button) => (button.dataset.copy = field.value));
}

const settle = () => (showLocalTimes(), completeShareLink(), suggest());
if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", settle);
else settle();
