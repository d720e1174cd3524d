// A prompt as HTML. Every text from the server is escaped, so none of it is read as markup.
import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import diff from "highlight.js/lib/languages/diff";
import javascript from "highlight.js/lib/languages/javascript";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import type { Approve, AskOf } from "../protocol";
import { escapeHtml } from "../text";
import { describeRisk } from "../views/looks";

/** Past this a script is still shown whole, but in one colour. */
const MAX_HIGHLIGHTED_LENGTH = 50_000;

for (const [name, language] of Object.entries({ bash, diff, javascript, python, ruby })) {
  hljs.registerLanguage(name, language);
}
hljs.registerAliases("node", { languageName: "javascript" });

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
  primary: boolean;
  onEnter: boolean;
}

export function approvalPage(request: Approve): Page {
  const { title, risk, replaces, script, language = "bash" } = request;
  const buttons = request.choices.map(({ choice, title, key }) => ({
    title,
    key,
    primary: choice === "run",
    onEnter: choice === "run" && risk !== "high",
  }));
  const run = buttons.findIndex((button) => button.primary);
  const hint = run < 0 ? "" : risk === "high" ? "Enter does not run a high-risk step. " : "Enter runs it. ";
  const content = [
    `<h1>${escapeHtml(title)} <span class="badge ${escapeHtml(risk)}">${escapeHtml(describeRisk(risk))}</span></h1>`,
    paragraph("prose", request.prose),
    code(script, language, request.findings),
    request.diff ? changes(request.diff) : "",
    findings(request),
    paragraph(
      "forbidden",
      risk === "blocked" ? "This cannot run." : request.forbidden && `This cannot run: ${request.forbidden}`,
    ),
    details(request),
  ];
  return {
    title: `${run < 0 ? "Refused" : "Approve"}: ${title}`,
    html: layout(content, buttons, `${hint}Escape runs nothing.`),
    run: run < 0 ? undefined : run,
    comparison: replaces === null ? undefined : { before: replaces, after: script, language },
  };
}

export function questionPage({ title, detail, diff, options }: AskOf<"choose">): Page {
  const keys = keysFor(options);
  const buttons = options.map((option, index) => ({
    title: option,
    key: keys[index],
    primary: index === 0,
    onEnter: false,
  }));
  const content = [
    `<h1>${escapeHtml(title)}</h1>`,
    detail ? `<pre class="detail">${escapeHtml(detail)}</pre>` : "",
    diff ? changes(diff.unified) : "",
  ];
  return {
    title: "mdstep: Question",
    html: layout(content, buttons, "Escape cancels."),
    run: undefined,
    comparison: diff ? { ...diff, language: /```/.test(diff.after) ? "markdown" : "bash" } : undefined,
  };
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
  const row = buttons.map(({ title, key, primary, onEnter }, index) => {
    const name = escapeHtml(title);
    const shortcut = key ? ` aria-keyshortcuts="${escapeHtml(key.toUpperCase())}"` : "";
    const flags = `${primary ? ' class="primary"' : ""}${onEnter ? " data-default" : ""}`;
    return `<button data-choice="${index}" title="${name}" aria-label="${name}"${shortcut}${flags}>${name}</button>`;
  });
  return `<main tabindex="-1">${content.join("")}</main>
    <footer><div class="choices">${row.join("")}</div><p class="hint">${hint}<span id="more"></span></p></footer>`;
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
    ({ risk, line, message, rule }) =>
      `<li class="${escapeHtml(risk)}"><b>${escapeHtml(risk)}, line ${line + 1}:</b> ${escapeHtml(message)}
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
