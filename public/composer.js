// The question box: several lines, and files that are dropped or pasted.

import { all } from "./page.js";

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

document.addEventListener("keydown", (event) => {
  const { key, target, shiftKey } = event;
  if (key !== "Enter" || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (shiftKey && isOneLine(target)) {
    event.preventDefault();
    grow(target, "\n");
  } else if (!shiftKey && target instanceof HTMLTextAreaElement && target.matches(".box > textarea")) {
    event.preventDefault();
    target.form?.requestSubmit();
  }
});

/** That of the form which the event is in, or else the question's: a project's files are for all its people to read.
 * @type {(event: Event) => HTMLElement | undefined} */
function fileField({ target }) {
  const fields = all("input[type=file]").filter((field) => field.closest("form")?.checkVisibility());
  return fields.find((field) => target instanceof Node && field.closest("form")?.contains(target)) ?? fields.findLast((field) => field.closest(".ask")) ?? fields.at(-1);
}

/** @type {(field: HTMLInputElement, files: File[]) => void} */
function put(field, files) {
  const list = new DataTransfer();
  files.forEach((file) => list.items.add(file));
  field.files = list.files;
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @type {(event: Event, given: DataTransfer | null) => void} */
function attach(event, given) {
  const field = fileField(event);
  if (!(field instanceof HTMLInputElement) || !given?.files.length) return;
  event.preventDefault();
  const added = [...given.files];
  // The name alone is not enough, since every pasted screenshot has the same.
  const others = [...(field.files ?? [])].filter((old) => added.every(({ name, size }) => name !== old.name || size !== old.size));
  put(field, field.multiple ? [...others, ...added] : [added[0]]);
}

/** @type {(form?: Element | null) => void} */
const aimAt = (form) => all("form").forEach((each) => each.classList.toggle("dropping", each === form));

document.addEventListener("dragover", (event) => {
  const field = event.dataTransfer?.types.includes("Files") && fileField(event);
  if (!field) return;
  event.preventDefault();
  aimAt(field.closest("form"));
});
document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || aimAt());
document.addEventListener("drop", (event) => (aimAt(), attach(event, event.dataTransfer)));

document.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text") ?? "";
  // Office programs put a picture of the copied text beside it.
  if (!text) return attach(event, event.clipboardData);
  if (!isOneLine(event.target) || !text.trim().includes("\n")) return;
  event.preventDefault();
  grow(event.target, text);
});

/** A browser's own picker replaces the files that a field has.
 * @type {WeakMap<HTMLInputElement, File[]>} */
const attached = new WeakMap();

document.addEventListener("change", ({ target: field, isTrusted }) => {
  if (!(field instanceof HTMLInputElement && field.form && field.matches(".attach input"))) return;
  const files = [...(field.files ?? [])];
  const earlier = attached.get(field)?.filter((old) => files.every((file) => file.name !== old.name));
  if (isTrusted && earlier?.length) return put(field, [...earlier, ...files]);
  attached.set(field, files);
  const buttons = files.map((file) => {
    const remove = () => (put(field, files.filter((other) => other !== file)), field.focus());
    return Object.assign(document.createElement("button"), { type: "button", textContent: file.name, ariaLabel: `Remove ${file.name}`, onclick: remove });
  });
  all(".attached output", field.form)[0].replaceChildren(...buttons);
});
