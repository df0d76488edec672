// What plain HTML cannot do: copying, shortcuts, the reader in the evidence panel, and late parts of an answer.
// Every page works without it. It runs before a streamed page has ended, so it listens on the document.

const PATIENCE_MS = 45_000;
const RESTART_TRIES = 60;
const MENUS = "details.menu[open], details.options[open]";

/** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
export const all = (selector, root = document) => [...root.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);

/** @type {(url: string, method?: string) => Promise<HTMLElement>} */
export async function fetched(url, method = "GET") {
  const response = await fetch(url, { method, signal: AbortSignal.timeout(PATIENCE_MS) });
  // A redirect leads to the sign-in page.
  if (!response.ok || response.redirected) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html").body;
}

/** Without its citations and marks, as rows for a workbook and as HTML for a document.
 * @type {(table: HTMLElement) => [string, string]} */
function bare(table) {
  const copied = document.createElement("table");
  for (const row of all("tr", table)) {
    const cells = all("th, td", row).map((cell) => {
      const words = document.importNode(cell, true);
      all(".cite", words).forEach((mark) => mark.remove());
      return Object.assign(document.createElement(cell.localName), { textContent: words.textContent?.replace(/\s+/g, " ").trim() });
    });
    copied.insertRow().append(...cells);
  }
  // A workbook would run a cell that starts like a formula, and a page may have put one there.
  for (const cell of all("th, td", copied)) cell.textContent = (cell.textContent ?? "").replace(/^(?=[=@]|[+-].*[(|!])/, "'");
  return [[...copied.rows].map((row) => [...row.cells].map((cell) => cell.textContent).join("\t")).join("\n"), copied.outerHTML];
}

/** @type {(button: HTMLElement, text: string, html?: string) => Promise<void>} */
async function copy(button, text, html) {
  // Over plain HTTP a browser has no clipboard API, but it still has the older command.
  const write = (/** @type {ClipboardEvent} */ event) => {
    event.clipboardData?.setData("text/plain", text);
    if (html) event.clipboardData?.setData("text/html", html);
    event.preventDefault();
  };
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

export function showLocalTimes() {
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
  for (const menu of all(MENUS)) if (!menu.contains(target) || target.closest(".contents a")) menu.removeAttribute("open");
  const control = target.closest("[data-copy], [data-copy-code], [data-copy-table], [data-print], [data-reader]");
  if (!(control instanceof HTMLElement)) return;
  const panel = control.closest(".panel");
  if (control instanceof HTMLAnchorElement) {
    if (!panel || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    read(control, panel).catch(() => location.assign(control.href));
  } else if ("print" in control.dataset) {
    print();
  } else if ("copyTable" in control.dataset) {
    copy(control, ...bare(all("table", control.parentElement ?? control)[0]));
  } else {
    copy(control, control.dataset.copy ?? control.previousElementSibling?.textContent ?? "");
  }
});

// An open menu would cover what Tab goes on to.
document.addEventListener("keyup", ({ key }) => {
  if (key === "Tab") all(MENUS).forEach((menu) => menu.matches(".edit, :focus-within") || menu.removeAttribute("open"));
});

// Opening a menu to type in it should not take a second click.
document.addEventListener("toggle", ({ target }) => {
  if (!(target instanceof HTMLDetailsElement && target.matches(".menu[open]"))) return;
  const [field] = all("input[type=text], textarea", target);
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return;
  field.focus();
  if (!field.readOnly) field.setSelectionRange(field.value.length, field.value.length);
}, true);

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !(target instanceof HTMLElement)) return;
  if (key === "Escape") {
    all(MENUS).forEach((menu) => menu.removeAttribute("open"));
    return target.blur();
  }
  if (target.matches("input, textarea, select")) return;
  const control = all("[data-key]").findLast((each) => each.dataset.key === key && (each.checkVisibility() || each.closest("#sidebar")));
  if (!control) return;
  event.preventDefault();
  if (control.matches("a, button")) control.click();
  else control.focus();
});

/** A picture that could not be had leaves the strip. The last stays as a link, so that nothing below it moves.
 * @type {(picture: unknown) => void} */
function dropIfBlank(picture) {
  if (!(picture instanceof HTMLImageElement && picture.matches(".pictures .picture img") && picture.naturalWidth === 1)) return;
  const tile = picture.closest("li");
  if (tile?.nextElementSibling || tile?.previousElementSibling) tile.remove();
}
document.addEventListener("load", ({ target }) => dropIfBlank(target), true);

// Behind a proxy, only the browser is sure of the address.
function completeShareLink() {
  const [field] = all("[data-path]");
  if (!(field instanceof HTMLInputElement)) return;
  field.value = location.origin + field.dataset.path;
  all("[data-copy]", field.closest(".menu") ?? field).forEach((button) => (button.dataset.copy = field.value));
}

// The server is not told which turn an address points at, and may have folded it.
function unfoldTarget() {
  const [link] = all(".unfold a");
  const target = document.getElementById(location.hash.slice(1));
  if (link instanceof HTMLAnchorElement && location.hash && (!target || target.matches(".folded"))) location.replace(link.href + location.hash);
}
addEventListener("hashchange", unfoldTarget);

const settle = () => (unfoldTarget(), showLocalTimes(), completeShareLink(), all(".pictures img").forEach(dropIfBlank), suggest());
if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", settle);
else settle();
