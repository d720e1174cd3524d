// The webview that shows a prompt over its runbook, with the output still in view beside it.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { columnOf } from "../runbooks";
import type { Page } from "./page";

interface Placement {
  column: vscode.ViewColumn;
  /** Whether keys count only after a pause. */
  typing: boolean;
  compare(): unknown;
}

/** From webview/prompt.ts: a choice's index, or a request. */
type Message = number | "cancel" | "compare" | "unfocused";

export class Panels implements vscode.Disposable {
  private readonly commands: vscode.Disposable;
  /** Of the panel that was active last, whose title bar has the two commands. */
  private receive: ((message: Message | "run") => void) | undefined;

  constructor(private readonly extension: vscode.Uri) {
    this.commands = vscode.Disposable.from(
      vscode.commands.registerCommand("mdstep.prompt.run", () => this.receive?.("run")),
      vscode.commands.registerCommand("mdstep.prompt.cancel", () => this.receive?.("cancel")),
    );
  }

  /** The index of the choice; nothing when the panel is closed in any other way. */
  async show(page: Page, placement: Placement, token: vscode.CancellationToken): Promise<number | undefined> {
    const previous = vscode.window.activeTextEditor;
    const panel = vscode.window.createWebviewPanel("mdstep.prompt", page.title, placement.column, {
      enableScripts: true,
      retainContextWhenHidden: true,
      localResourceRoots: [],
    });
    panel.iconPath = vscode.Uri.joinPath(this.extension, "media", "states", "unknown.svg");
    // A panel cannot be read once it is disposed.
    const state = { active: true };
    const answer = new Promise<number | undefined>((resolve) => {
      // A page that loads slowly misses the focus that its panel was given.
      const claimKeyboard = () => state.active && panel.reveal();
      const receive = (message: Message | "run") => {
        if (message === "compare") placement.compare();
        else if (message === "unfocused") claimKeyboard();
        else resolve(message === "run" ? page.run : message === "cancel" ? undefined : message);
      };
      const takeTitleBar = () => {
        this.receive = receive;
        void vscode.commands.executeCommand("setContext", "mdstep.promptCanRun", page.run !== undefined);
      };
      takeTitleBar();
      panel.onDidChangeViewState(() => {
        state.active = panel.active;
        if (panel.active) takeTitleBar();
      });
      panel.webview.onDidReceiveMessage(receive);
      panel.onDidDispose(() => {
        state.active = false;
        resolve(undefined);
      });
      token.onCancellationRequested(() => resolve(undefined));
    });
    try {
      panel.webview.html = documentOf(page, placement.typing);
      return await answer;
    } finally {
      // The keyboard is handed back first: a webview that closes itself takes the focus with it.
      if (state.active && previous) await refocus(previous);
      panel.dispose();
    }
  }

  dispose(): void {
    this.commands.dispose();
  }
}

async function refocus({ document, viewColumn }: vscode.TextEditor): Promise<void> {
  const hasTab = columnOf(document.uri.toString()) !== undefined;
  if (hasTab) await vscode.window.showTextDocument(document, viewColumn).then(undefined, () => undefined);
}

/** The build inlines these, so that the page is whole in one load. */
declare const WEBVIEW_SCRIPT: string;
declare const WEBVIEW_STYLE: string;

function documentOf(page: Page, typing: boolean): string {
  const nonce = randomUUID();
  return `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
        <style nonce="${nonce}">${WEBVIEW_STYLE}</style>
      </head>
      <body${typing ? " data-typing" : ""}>${page.html}<script nonce="${nonce}">${WEBVIEW_SCRIPT}</script></body>
    </html>`;
}
