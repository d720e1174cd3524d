// The output documents: read-only editors beside their runbooks, which follow the tail.
import * as vscode from "vscode";
import * as protocol from "../protocol";
import { columnOf, editorOf, normalUri, reveal } from "../runbooks";
import type { Server } from "../server";

const TAIL_LINES = 12;
const LANGUAGE = "mdstep-output";
const MIN_REFRESH_MS = 60;
/** VS Code compares the whole text on each refresh, so a long document is refreshed less often. */
const CHARACTERS_PER_MS = 2000;

interface OutputDocument {
  runbook: string;
  uri: vscode.Uri;
  lines: string[];
  length: number;
  /** Its server is gone, and the next one starts with no lines. */
  orphaned: boolean;
  following: boolean;
  topLine: number;
  refresh?: NodeJS.Timeout | undefined;
}

export class Outputs implements vscode.Disposable {
  private readonly documents = new Map<string, OutputDocument>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly subscriptions: vscode.Disposable;
  /** Settles once the document that was last asked for is in view. */
  opened: Promise<unknown> = Promise.resolve();

  constructor(private readonly server: Server) {
    const selector = { scheme: protocol.OUTPUT_SCHEME };
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(protocol.OUTPUT_SCHEME, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: (uri) => this.textOf(uri),
      }),
      vscode.languages.registerDocumentLinkProvider(selector, {
        provideDocumentLinks: ({ uri }) => this.links(uri),
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.follow(document.uri)),
      vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => this.noteScroll(textEditor)),
    );
  }

  update(output: protocol.Output): void {
    const document = this.documentOf(output);
    if (document.orphaned) Object.assign(document, { lines: [], orphaned: false });
    for (const { start, remove, lines } of output.changes) {
      // Spreading a long array into `splice` would overflow the stack.
      const rest = document.lines.splice(start).slice(remove);
      for (const line of lines.concat(rest)) document.lines.push(line);
    }
    this.scheduleRefresh(document);
  }

  show(request: protocol.ShowOutput): void {
    this.opened = this.reveal(request).catch(() => undefined);
  }

  /** The end of the last step's section. */
  tail(runbook: string | null): string {
    const isWanted = (document: OutputDocument) =>
      runbook && normalUri(document.runbook) === normalUri(runbook);
    const lines = [...this.documents.values()].find(isWanted)?.lines.slice(-TAIL_LINES) ?? [];
    const start = lines.findLastIndex((line) => line.startsWith("## "));
    return lines.slice(Math.max(start, 0)).join("\n").trim();
  }

  async revealSource(runbook: string, line: number): Promise<void> {
    const client = await this.server.client();
    const location = await client?.sendRequest(protocol.source, { uri: runbook, line });
    if (location) await reveal(location.uri, location.range.start.line);
  }

  /** Keeps what each document says until the next server writes to it. */
  orphan(note: string): void {
    for (const document of this.documents.values()) {
      if (document.orphaned) continue;
      document.orphaned = true;
      document.lines.push(`! ${note}`);
      this.scheduleRefresh(document);
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async reveal(request: protocol.ShowOutput): Promise<void> {
    const document = this.documentOf(request);
    document.following = request.line === null;
    const editor = editorOf(request.output) ?? (await this.open(document));
    if (request.line === null) return this.follow(document.uri);
    const line = new vscode.Selection(request.line, 0, request.line, 0);
    editor.selection = line;
    editor.revealRange(line, vscode.TextEditorRevealType.AtTop);
  }

  private documentOf({ uri: runbook, output }: { uri: string; output: string }): OutputDocument {
    const uri = vscode.Uri.parse(output);
    const fresh = { runbook, uri, lines: [], length: 0, orphaned: false, following: true, topLine: 0 };
    const document = this.documents.get(normalUri(output)) ?? fresh;
    this.documents.set(normalUri(output), document);
    return document;
  }

  private async open({ uri, runbook }: OutputDocument): Promise<vscode.TextEditor> {
    const opened = await vscode.workspace.openTextDocument(uri);
    const text = await vscode.languages.setTextDocumentLanguage(opened, LANGUAGE);
    // Lines that arrived while it was opening would otherwise wait for the next change.
    this.changed.fire(uri);
    const runbookColumn = columnOf(runbook);
    const other = vscode.window.tabGroups.all.find((group) => group.viewColumn !== runbookColumn);
    const viewColumn = columnOf(uri.toString()) ?? other?.viewColumn ?? vscode.ViewColumn.Beside;
    return vscode.window.showTextDocument(text, { viewColumn, preserveFocus: true, preview: false });
  }

  private textOf(uri: vscode.Uri): string {
    const document = this.documents.get(uri.toString());
    if (!document) return "";
    const text = document.lines.join("\n") + "\n";
    document.length = text.length;
    return text;
  }

  private links(uri: vscode.Uri): vscode.DocumentLink[] {
    const document = this.documents.get(uri.toString());
    return (document?.lines ?? []).flatMap((text, line) => {
      const column = text.startsWith("## ") ? text.search(/(?<=\()line \d+\)/) : -1;
      if (column < 0) return [];
      const query = encodeURIComponent(JSON.stringify([document?.runbook, line]));
      const target = vscode.Uri.from({ scheme: "command", path: "mdstep.revealSource", query });
      const range = new vscode.Range(line, column, line, text.indexOf(")", column));
      return [Object.assign(new vscode.DocumentLink(range, target), { tooltip: "Go to the step" })];
    });
  }

  private scheduleRefresh(document: OutputDocument): void {
    document.refresh ??= setTimeout(
      () => {
        document.refresh = undefined;
        this.changed.fire(document.uri);
      },
      Math.max(MIN_REFRESH_MS, document.length / CHARACTERS_PER_MS),
    );
  }

  private follow(uri: vscode.Uri): void {
    const editor = this.documents.get(uri.toString())?.following ? editorOf(uri.toString()) : undefined;
    editor?.revealRange(editor.document.lineAt(editor.document.lineCount - 1).range);
  }

  private noteScroll(editor: vscode.TextEditor): void {
    const document = this.documents.get(editor.document.uri.toString());
    const [top, bottom] = [editor.visibleRanges[0], editor.visibleRanges.at(-1)];
    if (!document || !top || !bottom) return;
    // New lines also push the tail out of view, so only a move upwards counts as leaving it.
    if (bottom.end.line >= editor.document.lineCount - 2) document.following = true;
    else if (top.start.line < document.topLine) document.following = false;
    document.topLine = top.start.line;
  }
}
