// Starts the islands. It is a file of its own because the Content-Security-Policy allows no inline script.
import { finish } from "./page.js";

document.addEventListener("answered", () => document.querySelectorAll("[data-finished]:not([data-finishing])").forEach((answer) => answer instanceof HTMLElement && finish(answer)));

/** @type {Record<string, (argument?: object) => unknown>} */
const bundle = await import(new URL("ibid.js", import.meta.url).href);
await bundle.default({ module_or_path: new URL("ibid_bg.wasm", import.meta.url) });
bundle.hydrate();
for (const island of document.querySelectorAll("leptos-island")) {
  bundle[island.getAttribute("data-component") ?? ""](island);
}
