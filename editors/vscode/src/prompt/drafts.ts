// Texts that exist only while a prompt is open: a script to edit, and the two sides of a proposed change.
import * as vscode from "vscode";
import { columnOf } from "../runbooks";
import { MemoryFiles } from "./memory-files";
import type { AskOf, Comparison } from "./page";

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
  { title: "Accept the edit", command: "mdstep.prompt.acceptEdit" },
  { title: "Cancel", command: "mdstep.prompt.cancelEdit" },
];

export class Drafts implements vscode.Disposable {
  private readonly files = new MemoryFiles();
  private readonly subscriptions: vscode.Disposable;
  /** How to end each open edit, by its URI. */
  private readonly edits = new Map<string, (accepted: boolean) => void>();

  constructor() {
    const finish =
      (accepted: boolean) =>
      (uri = vscode.window.activeTextEditor?.document.uri) =>
        this.edits.get(String(uri))?.(accepted);
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(EDIT_SCHEME, this.files),
      vscode.workspace.registerFileSystemProvider(COMPARE_SCHEME, this.files, { isReadonly: true }),
      vscode.commands.registerCommand("mdstep.prompt.acceptEdit", finish(true)),
      vscode.commands.registerCommand("mdstep.prompt.cancelEdit", finish(false)),
      vscode.languages.registerCodeLensProvider(
        { scheme: EDIT_SCHEME },
        {
          provideCodeLenses: ({ uri }) =>
            LENSES.map(
              (lens) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), { ...lens, arguments: [uri] }),
            ),
        },
      ),
    );
  }

  /** Saving by hand accepts the text, and closing the tab cancels. An automatic save does neither. */
  async edit(question: AskOf<"edit">, token: vscode.CancellationToken): Promise<string | undefined> {
    const uri = this.files.create(EDIT_SCHEME, fileName(question.title, question.language), question.text);
    const viewColumn = columnOf(question.uri) ?? vscode.ViewColumn.Active;
    const { document } = await vscode.window.showTextDocument(uri, { viewColumn, preview: false });
    const listeners: vscode.Disposable[] = [];
    const accepted = await new Promise<boolean>((resolve) => {
      let savedByHand = false;
      this.edits.set(uri.toString(), resolve);
      if (token.isCancellationRequested) resolve(false);
      listeners.push(
        token.onCancellationRequested(() => resolve(false)),
        vscode.window.tabGroups.onDidChangeTabs(() => tabsOf(uri).length === 0 && resolve(false)),
        vscode.workspace.onWillSaveTextDocument((event) => {
          if (event.document === document)
            savedByHand = event.reason === vscode.TextDocumentSaveReason.Manual;
        }),
        vscode.workspace.onDidSaveTextDocument((saved) => saved === document && savedByHand && resolve(true)),
      );
    });
    vscode.Disposable.from(...listeners).dispose();
    this.edits.delete(uri.toString());
    const text = document.getText();
    // Saved first, so that closing it asks nothing.
    if (document.isDirty && !document.isClosed) await document.save();
    await this.discard(uri);
    return accepted ? text : undefined;
  }

  /** A diff editor that can be shown any number of times, until it is closed for good. */
  comparison({ before, after, language }: Comparison): { show(): unknown; close(): Promise<unknown> } {
    const sides = Object.entries({ before, after }).map(([name, text]) =>
      this.files.create(COMPARE_SCHEME, fileName(name, language), text),
    );
    const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    return {
      show: () => vscode.commands.executeCommand("vscode.diff", ...sides, "Proposed change", options),
      close: async () => {
        for (const uri of sides.toReversed()) await this.discard(uri);
      },
    };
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
