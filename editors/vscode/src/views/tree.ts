// The active runbook's steps, in the Explorer.
import * as vscode from "vscode";
import type { Step } from "../protocol";
import type { Runbooks } from "../runbooks";
import { describe, describeRisk, LOOKS } from "./looks";

export function showTree(runbooks: Runbooks): vscode.Disposable {
  // An element is also the argument of the commands in its menu.
  const items = new WeakMap<object, vscode.TreeItem>();
  return vscode.window.createTreeView<object>("mdstep.steps", {
    treeDataProvider: {
      onDidChangeTreeData: runbooks.onDidChange,
      getTreeItem: (element) => items.get(element) ?? {},
      getChildren(parent) {
        const state = runbooks.active;
        if (parent || !state) return [];
        return state.steps.map((step) => {
          const element = { uri: state.uri, step: step.id };
          items.set(element, itemOf(state.uri, step));
          return element;
        });
      },
    },
  });
}

function itemOf(uri: string, step: Step): vscode.TreeItem {
  const { icon, color } = LOOKS[step.state];
  return {
    id: `${uri} ${step.id}`,
    label: `${step.number}. ${step.name}`,
    description: describe(step),
    tooltip: [step.section, describeRisk(step.risk), step.label].filter(Boolean).join(" · "),
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(step.edited ? LOOKS.idle.color : color)),
    contextValue: step.state,
    command: { title: "Go to the step", command: "mdstep.reveal", arguments: [uri, step.line + 1] },
  };
}
