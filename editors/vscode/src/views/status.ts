// The status bar item: the active runbook's progress and target.
import * as vscode from "vscode";
import type { Runbooks } from "../runbooks";
import { withoutIcons } from "../text";
import { WANTED } from "./looks";

const HERE = "this machine";
const MAX_LENGTH = 44;

export function showStatus(runbooks: Runbooks): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("mdstep.status", vscode.StatusBarAlignment.Left);
  item.name = "mdstep";
  const draw = () => {
    const state = runbooks.active;
    if (!state?.status) return item.hide();
    const needsUser = state.asking || state.waiting !== null;
    const icon = state.waiting
      ? "keyboard"
      : state.asking
        ? "question"
        : state.busy
          ? "loading~spin"
          : "run-all";
    const status = state.waiting ? `Waiting for ${WANTED[state.waiting]}` : state.status;
    item.text = `$(${icon}) ${withoutIcons(shortened(status))}`;
    // The usual place goes without saying, which leaves a narrow window room for the result.
    if (state.target !== HERE) item.text += withoutIcons(` · ${state.target}`);
    const [command, hint] = state.waiting
      ? ["mdstep.openTerminal", "answer in the terminal"]
      : state.asking
        ? ["mdstep.prompt.focus", "go to the prompt"]
        : ["mdstep.showActions", "show the actions"];
    const lasting = state.busy ? " The run goes on if you close the file or the window." : "";
    item.tooltip = `${status} · ${state.target}\nClick to ${hint}.${lasting}`;
    item.command = command;
    item.backgroundColor = needsUser ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.show();
  };
  return vscode.Disposable.from(item, runbooks.onDidChange(draw));
}

function shortened(text: string): string {
  return text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH - 1)}…` : text;
}
