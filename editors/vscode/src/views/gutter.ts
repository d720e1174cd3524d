// Each step's state, as an icon beside its opening fence.
import * as vscode from "vscode";
import type { Runbooks } from "../runbooks";
import { LOOKS } from "./looks";

export function showGutter(extension: vscode.Uri, runbooks: Runbooks): vscode.Disposable {
  const decorations = [...Object.keys(LOOKS).filter((state) => state !== "idle"), "edited"].map((look) => ({
    look,
    type: vscode.window.createTextEditorDecorationType({
      gutterIconPath: vscode.Uri.joinPath(extension, "media", "states", `${look}.svg`),
      gutterIconSize: "14px",
    }),
  }));
  const draw = () => {
    for (const editor of vscode.window.visibleTextEditors) {
      const steps = runbooks.get(editor.document.uri)?.steps ?? [];
      for (const { look, type } of decorations) {
        const matching = steps.filter((step) => look === (step.edited ? "edited" : step.state));
        editor.setDecorations(
          type,
          matching.map(({ line }) => new vscode.Range(line, 0, line, 0)),
        );
      }
    }
  };
  return vscode.Disposable.from(
    ...decorations.map(({ type }) => type),
    runbooks.onDidChange(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
  );
}
