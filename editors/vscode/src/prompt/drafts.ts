// Texts that exist only while a prompt is open: a script to edit, and the two sides of a proposed change.
import * as vscode from "vscode";
import type { AskOf } from "../protocol";
import { columnOf } from "../runbooks";
import { MemoryFiles } from "./memory-files";
import type { Comparison } from "./page";

const EDIT_SCHEME = "mdstep-edit";
const COMPARE_SCHEME = "mdstep-compare";
const EXTENSIONS: Record<string, string> = {
  markdown: "md",
  python: "py",
  javascript: "js",
  node: "js",
  ruby: "rb",
};

const LENSES = [
  { title: "$(check) Accept the edit", command: "mdstep.prompt.acceptEdit" },
  { title: "$(close) Cancel", command: "mdstep.prompt.cancelEdit" },
];

export class Drafts implements vscode.Disposable {
  private readonly files = new MemoryFiles();
  private readonly subscriptions: vscode.Disposable;
  private finishEdit: ((accepted: boolean) => void) | undefined;
  private compared: vscode.Uri[] = [];

  constructor() {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(EDIT_SCHEME, this.files),
      vscode.workspace.registerFileSystemProvider(COMPARE_SCHEME, this.files, { isReadonly: true }),
      vscode.commands.registerCommand("mdstep.prompt.acceptEdit", () => this.finishEdit?.(true)),
      vscode.commands.registerCommand("mdstep.prompt.cancelEdit", () => this.finishEdit?.(false)),
      vscode.languages.registerCodeLensProvider(
        { scheme: EDIT_SCHEME },
        {
          provideCodeLenses: () =>
            LENSES.map((lens) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), lens)),
        },
      ),
    );
  }

  owns(uri: vscode.Uri): boolean {
    return uri.scheme === EDIT_SCHEME;
  }

  /** Saving by hand accepts the text, and closing the tab cancels. An automatic save does neither. */
  async edit(question: AskOf<"edit">, token: vscode.CancellationToken): Promise<string | undefined> {
    const uri = this.files.create(EDIT_SCHEME, fileName(question.title, question.language), question.text);
    const viewColumn = columnOf(question.uri) ?? vscode.ViewColumn.Active;
    const { document } = await vscode.window.showTextDocument(uri, { viewColumn, preview: false });
    const listeners: vscode.Disposable[] = [];
    const accepted = await new Promise<boolean>((resolve) => {
      this.finishEdit = resolve;
      if (token.isCancellationRequested) resolve(false);
      listeners.push(
        token.onCancellationRequested(() => resolve(false)),
        vscode.window.tabGroups.onDidChangeTabs(() => tabsOf(uri).length === 0 && resolve(false)),
        vscode.workspace.onWillSaveTextDocument((event) => {
          if (event.document === document && event.reason === vscode.TextDocumentSaveReason.Manual)
            resolve(true);
        }),
      );
    });
    vscode.Disposable.from(...listeners).dispose();
    const text = document.getText();
    // Saved first, so that closing it asks nothing.
    if (document.isDirty && !document.isClosed) await document.save();
    await this.discard(uri);
    return accepted ? text : undefined;
  }

  async compare({ before, after, language }: Comparison): Promise<void> {
    await this.closeComparison();
    this.compared = [
      this.files.create(COMPARE_SCHEME, fileName("before", language), before),
      this.files.create(COMPARE_SCHEME, fileName("after", language), after),
    ];
    const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    await vscode.commands.executeCommand("vscode.diff", ...this.compared, "Proposed change", options);
  }

  async closeComparison(): Promise<void> {
    for (const uri of this.compared.splice(0)) await this.discard(uri);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async discard(uri: vscode.Uri): Promise<void> {
    await vscode.window.tabGroups.close(tabsOf(uri));
    this.files.delete(uri);
  }
}

function fileName(title: string, language: string): string {
  return `${title.replace(/[/\\]/g, " ").slice(0, 60)}.${EXTENSIONS[language] ?? "sh"}`;
}

function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  const shown = (input: unknown) =>
    input instanceof vscode.TabInputText
      ? input.uri
      : input instanceof vscode.TabInputTextDiff
        ? input.modified
        : null;
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter((tab) => shown(tab.input)?.toString() === uri.toString());
}
