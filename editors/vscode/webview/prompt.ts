// Runs inside the prompt's webview: turns a click or a key into a message.
export {};

declare function acquireVsCodeApi(): {
  postMessage(message: number | "cancel" | "compare" | "unfocused"): void;
};

const PAUSE_MS = 1000;
const FOCUS_MS = 500;

const host = acquireVsCodeApi();
const main = document.querySelector("main");
const choices = [...document.querySelectorAll<HTMLButtonElement>("button[data-choice]")];

/** Keys from someone who was typing elsewhere count only after they have paused. */
let armedAt = "typing" in document.body.dataset ? performance.now() + PAUSE_MS : 0;

function choiceFor(event: KeyboardEvent): HTMLButtonElement | undefined {
  if (event.key !== "Enter") {
    return choices.find((button) => button.getAttribute("aria-keyshortcuts") === event.key.toUpperCase());
  }
  // On a focused button, Enter presses that button.
  if (event.shiftKey || event.target instanceof HTMLButtonElement) return undefined;
  return choices.find((button) => "default" in button.dataset);
}

function onKey(event: KeyboardEvent): void {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Escape") return host.postMessage("cancel");
  if (performance.now() < armedAt) {
    armedAt = performance.now() + PAUSE_MS;
    return event.preventDefault();
  }
  choiceFor(event)?.click();
}

function showWhetherThereIsMore(): void {
  const more = document.getElementById("more");
  const hidden = main ? main.scrollHeight - main.scrollTop - main.clientHeight : 0;
  if (more) more.textContent = hidden > 20 ? " Scroll down: there is more to read." : "";
}

choices.forEach((button, index) => button.addEventListener("click", () => host.postMessage(index)));
document.getElementById("compare")?.addEventListener("click", () => host.postMessage("compare"));
window.addEventListener("keydown", onKey);
if (main) {
  main.addEventListener("scroll", showWhetherThereIsMore);
  new ResizeObserver(showWhetherThereIsMore).observe(main);
  // Focused so that the arrow keys scroll it.
  window.addEventListener("focus", () => main.focus());
  if (document.hasFocus()) main.focus();
}
setTimeout(() => document.hasFocus() || host.postMessage("unfocused"), FOCUS_MS);
