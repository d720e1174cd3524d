// The active runbook's steps, in the Explorer.
import * as vscode from "vscode";
import type { Argument, Step } from "../protocol";
import type { Runbooks } from "../runbooks";
import { describe, describeRisk, LOOKS } from "./looks";

export function showTree(runbooks: Runbooks): vscode.Disposable {
  return vscode.window.createTreeView<StepItem>("mdstep.steps", {
    treeDataProvider: {
      onDidChangeTreeData: runbooks.onDidChange,
      getTreeItem: (item) => item,
      getChildren(parent) {
        const state = parent ? undefined : runbooks.active;
        return state?.steps.map((step) => new StepItem(state.uri, step));
      },
    },
  });
}

export class StepItem extends vscode.TreeItem {
  /** For the commands in its menu. */
  readonly argument: Argument;

  constructor(uri: string, step: Step) {
    super(step.title);
    const { icon, color } = LOOKS[step.state];
    this.argument = { uri, step: step.id };
    this.id = `${uri} ${step.id}`;
    this.description = describe(step);
    this.tooltip = [step.section, describeRisk(step.risk), step.label].filter(Boolean).join(" · ");
    this.iconPath = new vscode.ThemeIcon(icon, new vscode.ThemeColor(step.edited ? LOOKS.idle.color : color));
    this.contextValue = step.state;
    this.command = { title: "Go to the step", command: "mdstep.reveal", arguments: [uri, step.line + 1] };
  }
}
