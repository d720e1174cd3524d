// The server's approvals and questions, shown one at a time.
import * as vscode from "vscode";
import type * as protocol from "../protocol";
import { columnOf } from "../runbooks";
import { withoutIcons, withoutLinks } from "../text";
import { Drafts } from "./drafts";
import { approvalPage, type Page, questionPage } from "./page";
import { Panel } from "./panel";

/** Someone who typed this recently may not have noticed that a prompt took the keyboard. */
const TYPING_MS = 1500;

export class Prompts implements vscode.Disposable {
  private readonly drafts = new Drafts();
  private readonly panel: Panel;
  private readonly open = new Map<number, vscode.CancellationTokenSource>();
  private readonly subscription: vscode.Disposable;
  private queue: Promise<unknown> = Promise.resolve();
  private lastEditTime = 0;

  constructor(
    extension: vscode.Uri,
    private readonly lastTerminalInputTime: () => number,
  ) {
    this.panel = new Panel(extension);
    this.subscription = vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.isDirty && !this.drafts.owns(document.uri)) this.lastEditTime = Date.now();
    });
  }

  approve(request: protocol.Approve): Promise<protocol.ApproveResult> {
    return this.inTurn(request.id, async (token) => {
      const index = await this.showPage(approvalPage(request), request.uri, token);
      const choice = index === undefined ? undefined : request.choices[index]?.choice;
      return choice ? { choice, hash: request.hash } : null;
    });
  }

  ask(question: protocol.Ask): Promise<protocol.AskResult> {
    return this.inTurn<protocol.AskResult>(question.id, async (token) => {
      if (question.kind === "choose") {
        const choice = await this.choose(question, token);
        return choice === undefined ? null : { choice };
      }
      const text = await (question.kind === "line"
        ? readLine(question, token)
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
    vscode.Disposable.from(this.drafts, this.panel, this.subscription).dispose();
  }

  private inTurn<Result>(
    id: number,
    show: (token: vscode.CancellationToken) => Promise<Result | null>,
  ): Promise<Result | null> {
    const source = new vscode.CancellationTokenSource();
    this.open.set(id, source);
    const answer = this.queue
      .then(() => (source.token.isCancellationRequested ? null : show(source.token)))
      .finally(() => this.open.get(id) === source && this.open.delete(id));
    this.queue = answer.catch(() => undefined);
    return answer;
  }

  /** A quick pick has no room for a diff or several lines. */
  private async choose(question: protocol.AskOf<"choose">, token: vscode.CancellationToken) {
    if (question.diff || question.detail) return this.showPage(questionPage(question), question.uri, token);
    const items = question.options.map((option, index) => ({ label: withoutIcons(option), index }));
    const options = { title: question.title, placeHolder: "Pick one, or press Escape", ignoreFocusOut: true };
    return (await vscode.window.showQuickPick(items, options, token))?.index;
  }

  private async showPage(page: Page, runbook: string | null, token: vscode.CancellationToken) {
    const column = columnOf(runbook) ?? vscode.ViewColumn.Active;
    const typing = Date.now() - Math.max(this.lastEditTime, this.lastTerminalInputTime()) < TYPING_MS;
    const compare = () => page.comparison && this.drafts.compare(page.comparison);
    try {
      return await this.panel.show(page, { column, typing, compare }, token);
    } finally {
      await this.drafts.closeComparison();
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
