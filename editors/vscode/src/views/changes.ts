// The files that the last rehearsal would change, each of which opens in the diff editor.
import * as vscode from "vscode";
import type * as protocol from "../protocol";
import { withoutIcons } from "../text";

const SCHEME = "mdstep-rehearsed";
/** A change in a rehearsal's report. Its folder is the last line above it that starts with a slash. */
const CHANGE = /^( {2}(?:modified|created) +)(.*)$/;

export class Changes implements vscode.Disposable {
  private files: protocol.FileChange[] = [];
  /** Counts rehearsals, so that an open diff is never taken for a later one. */
  private serial = 0;
  private readonly subscriptions = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ path, query }) =>
        this.find(path)?.[query.startsWith("before") ? "before" : "after"] ?? "",
    }),
    vscode.languages.registerDocumentLinkProvider(
      { scheme: "mdstep-output" },
      { provideDocumentLinks: (document) => this.linksIn(document) },
    ),
  );

  update({ files }: protocol.Rehearsed): void {
    this.files = files;
    this.serial += 1;
  }

  /** With no path, it asks which. */
  async show(path?: string): Promise<void> {
    const file = path === undefined ? await this.pick() : this.find(path);
    if (!file) return;
    const sides = ["before", "after"].map((side) =>
      vscode.Uri.from({ scheme: SCHEME, path: file.path, query: `${side}-${String(this.serial)}` }),
    );
    await vscode.commands.executeCommand("vscode.diff", ...sides, `${nameOf(file.path)} (rehearsed)`);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private find(path: string): protocol.FileChange | undefined {
    return this.files.find((file) => file.path === path);
  }

  private async pick(): Promise<protocol.FileChange | undefined> {
    if (this.files.length === 0) {
      void vscode.window.showInformationMessage("No rehearsal has created or modified a text file.");
      return undefined;
    }
    const items = this.files.map((file) => ({
      label: withoutIcons(nameOf(file.path)),
      description: withoutIcons(file.path),
      file,
    }));
    const options = { placeHolder: "Compare a rehearsed change", matchOnDescription: true };
    return (await vscode.window.showQuickPick(items, options))?.file;
  }

  private linksIn(document: vscode.TextDocument): vscode.DocumentLink[] {
    const links: vscode.DocumentLink[] = [];
    let folder = "";
    for (const [line, text] of this.files.length ? document.getText().split("\n").entries() : []) {
      if (text.startsWith("/")) folder = text.replace(/\/$/, "");
      const [, start = "", rest] = CHANGE.exec(text) ?? [];
      if (rest === undefined) continue;
      const named = `${folder}/${rest}`;
      const file = this.find(named) ?? this.files.find(({ path }) => named.startsWith(`${path} (`));
      if (!file) continue;
      const range = new vscode.Range(line, start.length, line, start.length + nameOf(file.path).length);
      const query = JSON.stringify([file.path]);
      const target = vscode.Uri.from({ scheme: "command", path: "mdstep.showChanges", query });
      links.push(
        Object.assign(new vscode.DocumentLink(range, target), { tooltip: "Open in the diff editor" }),
      );
    }
    return links;
  }
}

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
