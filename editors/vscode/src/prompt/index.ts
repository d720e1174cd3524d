// The server's approvals and questions.
import * as vscode from "vscode";
import type * as protocol from "../protocol";
import { columnOf } from "../runbooks";
import { withoutIcons, withoutLinks } from "../text";
import { Drafts } from "./drafts";
import { approvalPage, type Page, questionPage } from "./page";
import { Panels } from "./panel";

/** Someone who typed this recently may not have noticed that a prompt took the keyboard. */
const TYPING_MS = 1500;
const MAX_BUTTONS = 6;

export class Prompts implements vscode.Disposable {
  private readonly drafts = new Drafts();
  private readonly panels: Panels;
  private readonly open = new Map<number, vscode.CancellationTokenSource>();
  private readonly subscription: vscode.Disposable;
  private quickInputs: Promise<unknown> = Promise.resolve();
  private lastEditTime = 0;

  constructor(
    extension: vscode.Uri,
    private readonly lastTerminalInputTime: () => number,
  ) {
    this.panels = new Panels(extension);
    this.subscription = vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.isDirty && !this.drafts.owns(document.uri)) this.lastEditTime = Date.now();
    });
  }

  approve(request: protocol.Approve, after: Promise<unknown>): Promise<protocol.ApproveResult> {
    return this.dismissible(request.id, async (token) => {
      await after;
      if (token.isCancellationRequested) return null;
      const index = await this.showPage(approvalPage(request), request.uri, token);
      const choice = index === undefined ? undefined : request.choices[index]?.choice;
      return choice ? { choice, hash: request.hash } : null;
    });
  }

  ask(question: protocol.Ask): Promise<protocol.AskResult> {
    return this.dismissible<protocol.AskResult>(question.id, async (token) => {
      if (question.kind === "choose") {
        const choice = await this.choose(question, token);
        return choice === undefined ? null : { choice };
      }
      const text = await (question.kind === "line"
        ? this.inTurn(token, () => readLine(question, token))
        : this.drafts.edit(question, token));
      return text === undefined ? null : { text };
    });
  }

  dismiss(id: number): void {
    this.open.get(id)?.cancel();
  }

  dismissAll(): void {
    for (const source of this.open.values()) source.cancel();
  }

  dispose(): void {
    this.dismissAll();
    vscode.Disposable.from(this.drafts, this.panels, this.subscription).dispose();
  }

  private async dismissible<Result>(id: number, show: (token: vscode.CancellationToken) => Promise<Result>) {
    const source = new vscode.CancellationTokenSource();
    this.open.set(id, source);
    try {
      return await show(source.token);
    } finally {
      if (this.open.get(id) === source) this.open.delete(id);
    }
  }

  /** A second quick pick or input box would cancel the first. */
  private inTurn<Result>(token: vscode.CancellationToken, show: () => Thenable<Result | undefined>) {
    const answer = this.quickInputs.then(() => (token.isCancellationRequested ? undefined : show()));
    this.quickInputs = answer.catch(() => undefined);
    return answer;
  }

  /** A quick pick has no room for a diff or several lines, and no single keys for a decision such as Retry or Quit. */
  private async choose(question: protocol.AskOf<"choose">, token: vscode.CancellationToken) {
    const isDecision =
      question.options.length <= MAX_BUTTONS &&
      question.options.every((option) => /^[A-Z][a-z]+$/.test(option));
    if (isDecision || question.diff || question.detail)
      return this.showPage(questionPage(question), question.uri, token);
    const items = question.options.map((option, index) => ({ label: withoutIcons(option), index }));
    const options = { title: question.title, placeHolder: "Pick one, or press Escape", ignoreFocusOut: true };
    return (await this.inTurn(token, () => vscode.window.showQuickPick(items, options, token)))?.index;
  }

  private async showPage(page: Page, runbook: string | null, token: vscode.CancellationToken) {
    const column = columnOf(runbook) ?? vscode.ViewColumn.Active;
    const sinceTyping = Date.now() - Math.max(this.lastEditTime, this.lastTerminalInputTime());
    // A key that was meant for another prompt must not answer this one either.
    const typing = sinceTyping < TYPING_MS || this.open.size > 1;
    const comparison = page.comparison && this.drafts.comparison(page.comparison);
    const compare = () => comparison?.show();
    try {
      return await this.panels.show(page, { column, typing, compare }, token);
    } finally {
      await comparison?.close();
    }
  }
}

function readLine(question: protocol.AskOf<"line">, token: vscode.CancellationToken) {
  const options = {
    title: question.title,
    prompt: withoutLinks(question.detail ?? ""),
    value: question.default ?? "",
    password: question.secret,
    ignoreFocusOut: true,
  };
  return vscode.window.showInputBox(options, token);
}
