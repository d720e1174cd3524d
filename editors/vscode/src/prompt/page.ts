// A prompt as HTML. Every text from the server is escaped, so none of it is read as markup.
import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import diff from "highlight.js/lib/languages/diff";
import javascript from "highlight.js/lib/languages/javascript";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import type { Approve, Ask, State } from "../protocol";
import { escapeHtml } from "../text";
import { describeRisk } from "../views/looks";

/** Past this a script is still shown whole, but in one colour. */
const MAX_HIGHLIGHTED_LENGTH = 50_000;

for (const [name, language] of Object.entries({ bash, diff, javascript, python, ruby })) {
  hljs.registerLanguage(name, language);
}
hljs.registerAliases("node", { languageName: "javascript" });

export type AskOf<Kind> = Extract<Ask, { kind: Kind }>;

export interface Comparison {
  before: string;
  after: string;
  language: string;
}

export interface Page {
  title: string;
  html: string;
  /** The index of the choice that runs the script, if there is one. */
  run: number | undefined;
  comparison: Comparison | undefined;
}

interface Button {
  title: string;
  key: string | undefined;
  primary?: boolean;
  onEnter?: boolean;
  /** The keyboard must spell out "yes". */
  guarded?: boolean;
  /** With it, the button is behind "More". */
  meaning?: string | null;
}

/** `tail` is the end of the output, when the page covers that. */
export function approvalPage(request: Approve, tail: string): Page {
  const { title, risk, replaces, script, language } = request;
  const buttons = request.choices.map(({ choice, title, key, guarded, meaning }) => ({
    title,
    key,
    guarded,
    meaning,
    primary: choice === "run",
    onEnter: choice === "run" && !guarded,
  }));
  const run = buttons.findIndex((button) => button.primary);
  const hint = run < 0 ? "" : buttons[run]?.guarded ? "Type yes and Enter to run it. " : "Enter runs it. ";
  const content = [
    paragraph("runbook", request.runbook),
    `<h1>${escapeHtml(title)} <span class="badge ${escapeHtml(risk)}">${escapeHtml(describeRisk(risk))}</span></h1>`,
    details(request),
    paragraph("prose", request.prose).replace(/`([^`\n]+)`/g, "<code>$1</code>"),
    code(script, language, request.findings),
    request.diff ? changes(request.diff) : "",
    findings(request),
    paragraph(
      "forbidden",
      risk === "blocked" ? "This cannot run." : request.forbidden && `This cannot run: ${request.forbidden}`,
    ),
    lastOutput(tail),
  ];
  return {
    title: `${run < 0 ? "Refused" : "Approve"}: ${title}`,
    html: layout(content, buttons, `${hint}Escape runs nothing.`),
    run: run < 0 ? undefined : run,
    comparison: replaces === null ? undefined : { before: replaces, after: script, language },
  };
}

export function questionPage(question: AskOf<"choose">, tail: string): Page {
  const { title, detail, diff, options, guarded } = question;
  const keys = keysFor(options);
  const buttons = options.map((option, index) => ({
    title: option,
    key: keys[index],
    primary: index === 0,
    guarded: guarded && index === 0,
  }));
  const content = [
    `<h1>${escapeHtml(title)}</h1>`,
    detail ? `<pre class="detail">${escapeHtml(detail)}</pre>` : "",
    diff ? changes(diff.unified) : "",
    detail || diff ? "" : lastOutput(tail),
  ];
  return {
    title: "mdstep: Question",
    html: layout(content, buttons, "Escape cancels."),
    run: undefined,
    comparison: diff ? { ...diff, language: /```/.test(diff.after) ? "markdown" : "bash" } : undefined,
  };
}

/** Stands for a question until the user turns to it. */
export function doorPage({ title, detail }: Ask): Page {
  const content = [`<h1>${escapeHtml(title)}</h1>`, paragraph("prose", detail)];
  const buttons = [{ title: "Answer…", key: undefined, primary: true, onEnter: true }];
  const html = layout(content, buttons, "Escape cancels.");
  return { title: "mdstep: Question", html, run: undefined, comparison: undefined };
}

/** Between two prompts of a run. */
export function runningPage(state: State | undefined): Pick<Page, "title" | "html"> {
  const status = state?.asking ? undefined : state?.status;
  const hint = "The next prompt appears here. Click anywhere else, and it will wait for you instead.";
  const html = `<main tabindex="-1"><h2>${escapeHtml(status ?? "Running")}</h2>${paragraph("prose", hint)}</main>`;
  return { title: "mdstep: Running", html };
}

/** Each option's first free letter, or digits when the options are too alike for that. */
function keysFor(options: string[]): string[] {
  const letters: string[] = [];
  for (const option of options) {
    const free = option
      .toLowerCase()
      .match(/[a-z]/gy)
      ?.find((letter) => !letters.includes(letter));
    if (!free) return options.slice(0, 9).map((_, index) => String(index + 1));
    letters.push(free);
  }
  return letters;
}

function layout(content: string[], buttons: Button[], hint: string): string {
  const drawn = buttons.map((button, index) => ({ html: buttonOf(button, index), meaning: button.meaning }));
  const first = drawn.filter(({ meaning }) => !meaning).map(({ html }) => html);
  const rest = drawn.flatMap(({ html, meaning }) =>
    meaning ? `${html}<span>${escapeHtml(meaning)}</span>` : [],
  );
  const more = `<details><summary aria-keyshortcuts="?">More</summary><div>${rest.join("")}</div></details>`;
  return `<main tabindex="-1">${content.join("")}</main>
    <footer>
      <div class="choices">${first.join("")}${rest.length > 0 ? more : ""}</div>
      <p id="confirm" hidden><label>The risk is high. Type yes and Enter: <input size="4"></label></p>
      <p class="hint"><span class="keys">${hint}</span><span class="away">Click here to use the keys.</span><span id="more"></span></p>
    </footer>`;
}

function buttonOf({ title, key, primary, onEnter, guarded }: Button, index: number): string {
  const name = escapeHtml(title);
  const shortcut = key ? ` aria-keyshortcuts="${escapeHtml(key.toUpperCase())}"` : "";
  const flags = [primary && 'class="primary"', onEnter && "data-default", guarded && "data-guarded"];
  return `<button data-choice="${index}" aria-label="${name}"${shortcut} ${flags.filter(Boolean).join(" ")}>${name}</button>`;
}

function lastOutput(tail: string): string {
  return tail ? `<h2>The output ends</h2><pre class="detail">${escapeHtml(tail)}</pre>` : "";
}

function paragraph(kind: string, text: string | null): string {
  return text?.trim() ? `<p class="${kind}">${escapeHtml(text.trim())}</p>` : "";
}

function code(text: string, language: string, findings: Approve["findings"] = []): string {
  const source = text.replace(/\n$/, "");
  const known = hljs.getLanguage(language) && source.length <= MAX_HIGHLIGHTED_LENGTH;
  const html = known ? hljs.highlight(source, { language, ignoreIllegals: true }).value : escapeHtml(source);
  const risks = new Map<number, string>();
  for (const risk of ["high", "blocked"]) {
    for (const finding of findings) if (finding.risk === risk) risks.set(finding.line, risk);
  }
  const lines = splitLines(html).map(
    (line, index) => `<span class="line ${risks.get(index) ?? ""}">${line}\n</span>`,
  );
  return `<pre class="code ${language === "diff" ? "diff" : "script"}">${lines.join("")}</pre>`;
}

/** Closes the spans that are open at the end of a line, and opens them again on the next. */
function splitLines(html: string): string[] {
  const open: string[] = [];
  return html.split("\n").map((line) => {
    const reopened = open.join("");
    for (const [tag] of line.matchAll(/<[^>]+>/g)) {
      if (tag.startsWith("</")) open.pop();
      else open.push(tag);
    }
    return reopened + line + "</span>".repeat(open.length);
  });
}

function changes(unified: string): string {
  return `<h2>Changes <button id="compare" class="link">Open in the diff editor</button></h2>${code(unified, "diff")}`;
}

function findings(request: Approve): string {
  const items = request.findings.map(
    ({ risk, line, message, rule, routine }) =>
      `<li class="${escapeHtml(risk)}${routine ? " routine" : ""}"><b>${escapeHtml(risk)}, line ${line + 1}:</b> ${escapeHtml(message)}
       <span class="rule">(${escapeHtml(rule)})</span></li>`,
  );
  return items.length > 0 ? `<ul class="findings">${items.join("")}</ul>` : "";
}

function details(request: Approve): string {
  const rows = request.details.map(
    ({ label, value }) => `<dt>${escapeHtml(label)}</dt><dd>${escapeHtml(value)}</dd>`,
  );
  return `<dl>${rows.join("")}</dl>`;
}
