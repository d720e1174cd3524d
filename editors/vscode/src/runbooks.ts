// What the server last said about each runbook, and which of them the user is looking at.
import * as vscode from "vscode";
import { OUTPUT_SCHEME, type State, type Step } from "./protocol";

export const LANGUAGES = ["markdown", "mdx", "quarto", "rmd"];
export const SCHEMES = ["file", "untitled"];

export function isRunbook(document: vscode.TextDocument): boolean {
  return LANGUAGES.includes(document.languageId) && SCHEMES.includes(document.uri.scheme);
}

/** The server and VS Code may escape one URI differently. */
export function normalUri(uri: string): string {
  return vscode.Uri.parse(uri).toString();
}

export function editorOf(uri: string | null): vscode.TextEditor | undefined {
  const wanted = uri && normalUri(uri);
  return vscode.window.visibleTextEditors.find((editor) => editor.document.uri.toString() === wanted);
}

/** The group that holds the document's tab, even when another tab covers it. */
export function columnOf(uri: string | null): vscode.ViewColumn | undefined {
  const wanted = uri && normalUri(uri);
  const holdsIt = (group: vscode.TabGroup) =>
    group.tabs.some(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === wanted);
  return editorOf(uri)?.viewColumn ?? vscode.window.tabGroups.all.find(holdsIt)?.viewColumn;
}

/** Focuses the runbook with the cursor on a line. */
export async function reveal(uri: string, line: number): Promise<void> {
  const selection = new vscode.Range(line, 0, line, 0);
  const viewColumn = columnOf(uri) ?? vscode.ViewColumn.One;
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection, viewColumn });
}

export function stepAt(state: State | undefined, line: number): Step | undefined {
  return state?.steps.find((step) => step.line <= line && line <= step.endLine);
}

export class Runbooks implements vscode.Disposable {
  private readonly states = new Map<string, State>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly startedWaiting = new vscode.EventEmitter<State>();
  private readonly startedStep = new vscode.EventEmitter<{ state: State; step: Step }>();
  private readonly contexts = new Map<string, boolean>();
  private readonly subscriptions: vscode.Disposable;
  private current: string | undefined;

  /** Fires when any state changes, or another runbook becomes the active one. */
  readonly onDidChange = this.changed.event;
  readonly onDidStartWaiting = this.startedWaiting.event;
  readonly onDidStartStep = this.startedStep.event;

  constructor() {
    this.subscriptions = vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor(() => this.refresh()),
      vscode.window.onDidChangeTextEditorSelection(() => this.publishContexts()),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (!this.get(uri)?.busy && this.states.delete(uri.toString())) this.refresh();
      }),
    );
    this.refresh();
  }

  /** The runbook in the active editor or whose output is; otherwise the last such, while it is in view or busy. */
  get active(): State | undefined {
    const state = this.current === undefined ? undefined : this.states.get(this.current);
    const inView = state && (editorOf(state.uri) ?? editorOf(state.output));
    return state && (inView || state.busy) ? state : undefined;
  }

  get(uri: vscode.Uri): State | undefined {
    return this.states.get(uri.toString());
  }

  update(state: State): void {
    const uri = normalUri(state.uri);
    const before = this.states.get(uri);
    this.states.set(uri, state);
    this.refresh();
    if (state.waiting && state.waiting !== before?.waiting) this.startedWaiting.fire(state);
    const step = state.steps.find(({ id }) => id === state.current);
    if (step && state.current !== before?.current) this.startedStep.fire({ state, step });
  }

  forget(): void {
    this.states.clear();
    this.refresh();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private refresh(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (document && isRunbook(document)) {
      this.current = document.uri.toString();
    } else if (document?.uri.scheme === OUTPUT_SCHEME) {
      const owner = [...this.states].find(([, state]) => normalUri(state.output) === document.uri.toString());
      this.current = owner?.[0] ?? this.current;
    }
    this.publishContexts();
    this.changed.fire();
  }

  /** For the `when` clauses of menus and keybindings. */
  private publishContexts(): void {
    const editor = vscode.window.activeTextEditor;
    const contexts = {
      "mdstep.hasSteps": Boolean(this.active?.steps.length),
      "mdstep.busy": Boolean(this.active?.busy),
      "mdstep.inStep": Boolean(editor && stepAt(this.get(editor.document.uri), editor.selection.active.line)),
    };
    for (const [name, value] of Object.entries(contexts)) {
      if (this.contexts.get(name) === value) continue;
      this.contexts.set(name, value);
      void vscode.commands.executeCommand("setContext", name, value);
    }
  }
}
