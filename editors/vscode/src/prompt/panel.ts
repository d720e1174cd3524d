// The webview that shows a prompt. It takes the keyboard only when told to, and keeps it from one prompt to the next.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { FromPage, ToPage } from "../../webview/messages";
import { columnOf } from "../runbooks";
import type { Page } from "./page";

/** The build inlines these, so that the page is whole in one load. */
declare const WEBVIEW_SCRIPT: string;
declare const WEBVIEW_STYLE: string;

export interface Showing {
  column: vscode.ViewColumn;
  takeKeyboard: boolean;
  /** Whether keys count only after a pause. */
  typing: boolean;
  compare?: () => unknown;
}

export class Panel {
  private readonly panel: vscode.WebviewPanel;
  private readonly previous = vscode.window.activeTextEditor;
  private readonly changed = new vscode.EventEmitter<void>();
  private content: ToPage = { serial: 0, html: "", typing: false };
  private open: { page: Page; showing: Showing; answer(index?: number | "closed"): void } | undefined;
  private isOwedKeyboard: boolean;
  hasKeyboard = false;
  isClosed = false;

  /** Fires when it gains or loses the keyboard, becomes the active tab, or closes. */
  readonly onDidChange = this.changed.event;

  constructor(extension: vscode.Uri, { column, takeKeyboard }: Showing) {
    this.isOwedKeyboard = takeKeyboard;
    this.panel = vscode.window.createWebviewPanel(
      "mdstep.prompt",
      "mdstep",
      { viewColumn: column, preserveFocus: !takeKeyboard },
      { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] },
    );
    this.panel.iconPath = vscode.Uri.joinPath(extension, "media", "states", "unknown.svg");
    this.panel.webview.onDidReceiveMessage((message: FromPage) => this.receive(message));
    this.panel.onDidChangeViewState(() => this.changed.fire());
    this.panel.onDidDispose(() => {
      [this.isClosed, this.hasKeyboard] = [true, false];
      this.answer("closed");
      this.changed.fire();
    });
    this.panel.webview.html = frame();
  }

  get isActive(): boolean {
    return !this.isClosed && this.panel.active;
  }

  get column(): vscode.ViewColumn | undefined {
    return this.isClosed ? undefined : this.panel.viewColumn;
  }

  /** Nothing between two prompts. */
  get page(): Page | undefined {
    return this.open?.page;
  }

  /** The index of the choice; nothing if it was cancelled. Closing the panel is no answer. */
  ask(page: Page, showing: Showing, token: vscode.CancellationToken): Promise<number | undefined | "closed"> {
    return new Promise((answer) => {
      const open = (this.open = { page, showing, answer });
      token.onCancellationRequested(() => this.open === open && this.answer());
      this.draw(page, showing.typing);
      this.changed.fire();
    });
  }

  draw({ title, html }: Pick<Page, "title" | "html">, typing = false): void {
    if (this.isClosed) return;
    this.panel.title = title;
    this.content = { serial: this.content.serial + 1, html, typing };
    void this.panel.webview.postMessage(this.content);
  }

  answer(index?: number | "closed"): void {
    const open = this.open;
    this.open = undefined;
    open?.answer(index);
  }

  focus(): void {
    this.panel.reveal();
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    // The keyboard is handed back first: a webview that closes itself takes the focus with it.
    if (this.hasKeyboard && this.previous) await refocus(this.previous);
    this.panel.dispose();
  }

  private receive(message: FromPage): void {
    if (message.kind === "loaded") {
      void this.panel.webview.postMessage(this.content);
    } else if (message.kind === "keyboard") {
      // A page that loads slowly misses the focus that its panel was given.
      if (this.isOwedKeyboard && !message.held && this.isActive) this.focus();
      this.isOwedKeyboard = false;
      this.hasKeyboard = message.held;
      this.changed.fire();
    } else if (message.serial === this.content.serial) {
      if (message.kind === "compare") this.open?.showing.compare?.();
      else this.answer(message.kind === "choice" ? message.index : undefined);
    }
  }
}

async function refocus({ document, viewColumn }: vscode.TextEditor): Promise<void> {
  const hasTab = columnOf(document.uri.toString()) !== undefined;
  if (hasTab) await vscode.window.showTextDocument(document, viewColumn).then(undefined, () => undefined);
}

function frame(): string {
  const nonce = randomUUID();
  return `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
        <style nonce="${nonce}">${WEBVIEW_STYLE}</style>
      </head>
      <body><script nonce="${nonce}">${WEBVIEW_SCRIPT}</script></body>
    </html>`;
}
