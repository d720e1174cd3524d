// Runs inside the prompt's webview: turns a click or a key into a message.
import type { FromPage, ToPage } from "./messages";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const PAUSE_MS = 1000;
const FOCUS_MS = 300;

const host = acquireVsCodeApi();
let serial = 0;
/** Keys from someone who was typing something else count only after they have paused. */
let armedAt = 0;
/** The choice that waits for the word "yes". */
let guarded: HTMLButtonElement | undefined;

const find = (selector: string) => document.querySelector<HTMLElement>(selector);
const choices = () => [...document.querySelectorAll<HTMLButtonElement>("button[data-choice]")];

function show(page: ToPage): void {
  if (page.serial === serial) return;
  [serial, guarded] = [page.serial, undefined];
  if (page.typing) armedAt = performance.now() + PAUSE_MS;
  document.body.innerHTML = page.html;
  // What stands right before the script matters most.
  find(".prose")?.scrollTo(0, 1e6);
  find("main")?.addEventListener("scroll", showWhetherThereIsMore);
  showWhetherThereIsMore();
  showKeyboard();
}

function choose(button: HTMLButtonElement): void {
  host.postMessage({ kind: "choice", serial, index: Number(button.dataset.choice) });
}

/** The keyboard runs a high-risk step only by spelling it out. */
function askForYes(button: HTMLButtonElement | undefined): void {
  guarded = button;
  const field = document.querySelector<HTMLInputElement>("#confirm input");
  find("#confirm")?.toggleAttribute("hidden", !button);
  if (field) field.value = "";
  (button ? field : find("main"))?.focus();
}

function choiceFor(event: KeyboardEvent): HTMLButtonElement | undefined {
  if (event.key !== "Enter") {
    return choices().find((button) => button.getAttribute("aria-keyshortcuts") === event.key.toUpperCase());
  }
  // On a focused button, Enter presses that button.
  if (event.shiftKey || event.target instanceof HTMLButtonElement) return undefined;
  return choices().find((button) => "default" in button.dataset);
}

function onKey(event: KeyboardEvent): void {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (guarded && event.target instanceof HTMLInputElement) {
    if (event.key === "Enter" && event.target.value.trim().toLowerCase() === "yes") choose(guarded);
    else if (event.key === "Enter" || event.key === "Escape") askForYes(undefined);
    return;
  }
  if (event.key === "Escape") return host.postMessage({ kind: "cancel", serial });
  if (performance.now() < armedAt || choices().length === 0) {
    if (event.key.length === 1 || event.key === "Enter") armedAt = performance.now() + PAUSE_MS;
    return event.preventDefault();
  }
  if (event.key === "?") return find("summary")?.click();
  const button = choiceFor(event);
  // The `y` that opened the field goes on into it, as the start of "yes".
  if (button && event.key.toLowerCase() !== "y") event.preventDefault();
  button?.click();
}

function onClick(event: MouseEvent): void {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  const isFromKeyboard = event.detail === 0;
  if (button?.id === "compare") host.postMessage({ kind: "compare", serial });
  else if (button && "guarded" in button.dataset && isFromKeyboard) askForYes(button);
  else if (button) choose(button);
}

function showWhetherThereIsMore(): void {
  const [main, more] = [find("main"), find("#more")];
  const hidden = main ? main.scrollHeight - main.scrollTop - main.clientHeight : 0;
  if (more) more.textContent = hidden > 20 ? " Scroll down: there is more to read." : "";
}

function showKeyboard(): void {
  document.body.classList.toggle("unfocused", !document.hasFocus());
  // Focused so that the arrow keys scroll it.
  if (document.hasFocus() && !guarded) find("main")?.focus();
}

function reportKeyboard(): void {
  showKeyboard();
  host.postMessage({ kind: "keyboard", held: document.hasFocus() });
}

window.addEventListener("message", (event: MessageEvent<ToPage>) => show(event.data));
window.addEventListener("keydown", onKey);
window.addEventListener("click", onClick);
window.addEventListener("resize", showWhetherThereIsMore);
window.addEventListener("focus", reportKeyboard);
window.addEventListener("blur", reportKeyboard);
host.postMessage({ kind: "loaded" });
setTimeout(reportKeyboard, document.hasFocus() ? 0 : FOCUS_MS);
