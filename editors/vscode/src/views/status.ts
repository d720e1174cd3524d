// The status bar item: the active runbook's progress and target.
import * as vscode from "vscode";
import type { Runbooks } from "../runbooks";
import { withoutIcons } from "../text";
import { WANTED } from "./looks";

export function showStatus(runbooks: Runbooks): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("mdstep.status", vscode.StatusBarAlignment.Left);
  item.name = "mdstep";
  const draw = () => {
    const state = runbooks.active;
    if (!state?.status) return item.hide();
    const icon = state.waiting ? "keyboard" : state.busy ? "loading~spin" : "run-all";
    const status = state.waiting ? `Waiting for ${WANTED[state.waiting]}` : state.status;
    item.text = `$(${icon}) ${withoutIcons(`${status} · ${state.target}`)}`;
    item.tooltip = state.waiting ? "mdstep: answer in the terminal" : "mdstep: show the actions";
    item.command = state.waiting ? "mdstep.openTerminal" : "mdstep.showActions";
    item.backgroundColor = state.waiting
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    item.show();
  };
  return vscode.Disposable.from(item, runbooks.onDidChange(draw));
}
