// A project's files: uploads one file at a time with its progress, and keeps the list of documents current.

import { fetched } from "./page.js";

const REFRESH_MS = 2000;
const UPLOAD_PATIENCE_MS = 15 * 60_000;

async function refresh() {
  const shown = document.getElementById("documents");
  // Not under the reader's hands.
  if (!shown || shown.querySelector("[open]") || shown.contains(document.activeElement)) return;
  const fresh = await fetched(shown.dataset.from + location.search).then((body) => body.querySelector("#documents"), () => null);
  if (fresh && (fresh.textContent !== shown.textContent || !fresh.hasAttribute("data-changing"))) shown.replaceWith(fresh);
}

/** Gives the reason if the file was not taken.
 * @type {(url: string, file: File, progress: HTMLProgressElement) => Promise<string | null>} */
function send(url, file, progress) {
  // Unlike fetch, this reports an upload's progress.
  const [request, body] = [new XMLHttpRequest(), new FormData()];
  body.append("files", file);
  request.open("POST", url);
  Object.assign(request, { responseType: "json", timeout: UPLOAD_PATIENCE_MS });
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.upload.onload = () => progress.removeAttribute("value");
  request.send(body);
  const lost = "it did not arrive. It may be a folder or too large, or the connection was lost";
  return new Promise((resolve) => (request.onloadend = () => resolve(request.status === 200 ? request.response[0].error : (request.response?.error.message ?? lost))));
}

let queue = Promise.resolve();

/** @type {(url: string, file: File) => void} */
function upload(url, file) {
  const [item, progress] = [document.createElement("li"), document.createElement("progress")];
  Object.assign(progress, { value: 0, ariaLabel: file.name });
  item.append(file.name, progress);
  document.getElementById("uploads")?.append(item);
  queue = queue.then(async () => {
    const error = await send(url, file, progress);
    if (error) Object.assign(item, { className: "failed", textContent: `${file.name} could not be read: ${error}` });
    else await refresh().then(() => item.remove());
  });
}

const [form, input] = [document.querySelector("form.drop"), document.querySelector(".drop input[type=file]")];
if (form instanceof HTMLFormElement && input instanceof HTMLInputElement) {
  input.addEventListener("change", () => {
    for (const file of input.files ?? []) upload(form.dataset.to ?? "", file);
    input.value = "";
  });
}
setInterval(() => !document.hidden && document.querySelector("[data-changing]") && refresh(), REFRESH_MS);
