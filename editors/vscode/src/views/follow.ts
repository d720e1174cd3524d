// Keeps the step that a run has reached in view, unless the user is editing the runbook.
import * as vscode from "vscode";
import { editorOf, type Runbooks } from "../runbooks";

const EDITING_MS = 5000;

export function followSteps(runbooks: Runbooks): vscode.Disposable {
  let editedAt = 0;
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (runbooks.get(document.uri)) editedAt = Date.now();
    }),
    runbooks.onDidStartStep(({ state, step }) => {
      if (Date.now() - editedAt < EDITING_MS) return;
      const range = new vscode.Range(step.line, 0, step.endLine, 0);
      editorOf(state.uri)?.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }),
  );
}
