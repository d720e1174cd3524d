// The commands: most go to the server, with the place where they were given.
import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient";
import manifest from "../package.json";
import type { Stage } from "./prompt/stage";
import * as protocol from "./protocol";
import { editorOf, isRunbook, reveal, type Runbooks } from "./runbooks";
import type { Server } from "./server";
import { setApiKey } from "./server/options";
import { withoutIcons } from "./text";
import type { Changes } from "./views/changes";
import { describe, LOOKS } from "./views/looks";
import type { Outputs } from "./views/output";
import type { Terminals } from "./views/terminal";
import { StepItem } from "./views/tree";

interface Parts {
  context: vscode.ExtensionContext;
  server: Server;
  runbooks: Runbooks;
  stage: Stage;
  outputs: Outputs;
  terminals: Terminals;
  changes: Changes;
}

/** A lens gives an argument, the tree an item, a title bar its editor's URI, and a key or the palette nothing. */
type Given = protocol.Argument | StepItem | vscode.Uri | undefined;

export function registerCommands(parts: Parts): vscode.Disposable {
  const { context, server, runbooks, outputs, terminals } = parts;
  const argumentOf = (given: Given): protocol.Argument => {
    if (given instanceof StepItem) return given.argument;
    return given instanceof vscode.Uri || !given ? currentPlace(runbooks, given) : given;
  };
  const runbookOf = (given: Given): protocol.Argument => {
    const { uri } = argumentOf(given);
    return uri ? { uri } : {};
  };

  const own: Record<string, (given: Given) => unknown> = {
    "mdstep.runAndAdvance": () => runAndAdvance(parts),
    "mdstep.rehearseAll": (given) => execute(parts, "mdstep.rehearse", runbookOf(given)),
    "mdstep.stopBackground": (given) =>
      execute(parts, "mdstep.stopBackground", given ? argumentOf(given) : runbookOf(given)),
    "mdstep.showChanges": (path: unknown) => parts.changes.show(typeof path === "string" ? path : undefined),
    "mdstep.showActions": () => showActions(parts),
    "mdstep.goToStep": () => goToStep(runbooks),
    "mdstep.openTerminal": (given) => terminals.open(argumentOf(given).uri),
    "mdstep.openExample": () => openExample(context),
    "mdstep.setApiKey": () => changeApiKey(parts),
    "mdstep.restartServer": () => server.restart(),
  };
  const forwarded = manifest.contributes.commands
    .map(({ command }) => command)
    .filter((command) => !(command in own) && !command.startsWith("mdstep.prompt."));
  for (const command of forwarded) own[command] = (given) => execute(parts, command, argumentOf(given));

  return vscode.Disposable.from(
    ...Object.entries(own).map(([command, perform]) => vscode.commands.registerCommand(command, perform)),
    vscode.commands.registerCommand("mdstep.reveal", reveal),
    vscode.commands.registerCommand("mdstep.revealSource", (uri: string, line: number) =>
      outputs.revealSource(uri, line),
    ),
  );
}

async function execute(
  { server, stage }: Parts,
  command: string,
  argument: protocol.Argument,
): Promise<void> {
  const client = await server.client();
  stage.invite();
  await client?.sendRequest(ExecuteCommandRequest.type, { command, arguments: [argument] });
}

function currentPlace(runbooks: Runbooks, clicked?: vscode.Uri): protocol.Argument {
  const editor = clicked ? editorOf(clicked.toString()) : vscode.window.activeTextEditor;
  if (editor && isRunbook(editor.document)) {
    const { start, end } = editor.selection;
    const position = ({ line, character }: vscode.Position) => ({ line, character });
    return { uri: editor.document.uri.toString(), range: { start: position(start), end: position(end) } };
  }
  const uri = clicked?.toString() ?? runbooks.active?.uri;
  return uri ? { uri } : {};
}

async function runAndAdvance(parts: Parts): Promise<void> {
  const { runbooks } = parts;
  const place = currentPlace(runbooks);
  const line = place.range?.start.line ?? Infinity;
  const next = runbooks.active?.steps.find((step) => step.line > line);
  // The cursor moves first, as showing the runbook later would cover the approval.
  if (place.uri && next) await reveal(place.uri, next.line + 1);
  await execute(parts, "mdstep.runStep", place);
}

async function showActions({ server, runbooks }: Parts): Promise<void> {
  const client = await server.client();
  if (!client) return;
  const actions = await client.sendRequest(protocol.actions, currentPlace(runbooks));
  if (runbooks.active?.steps.length) {
    actions.push(
      { title: "Go to a step", command: "mdstep.goToStep" },
      { title: "Open the terminal", command: "mdstep.openTerminal" },
    );
  }
  const items = actions.map((action) => ({ label: withoutIcons(action.title), action }));
  const picked = await vscode.window.showQuickPick(items, { title: "mdstep", placeHolder: "Pick an action" });
  if (picked) await vscode.commands.executeCommand(picked.action.command, picked.action.arguments?.[0]);
}

async function goToStep(runbooks: Runbooks): Promise<void> {
  const state = runbooks.active;
  if (!state?.steps.length) {
    void vscode.window.showInformationMessage("Open a Markdown file that has shell steps first.");
    return;
  }
  const items = state.steps.map((step) => ({
    label: `$(${LOOKS[step.state].icon}) ${withoutIcons(step.title)}`,
    description: describe(step),
    detail: withoutIcons(step.host ? `${step.host}: ${step.command}` : step.command),
    step,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: "Go to a step",
    matchOnDescription: true,
    matchOnDetail: true,
  });
  if (picked) await reveal(state.uri, picked.step.line + 1);
}

async function changeApiKey({ context, server }: Parts): Promise<void> {
  const outcome = await setApiKey(context.secrets);
  if (!outcome) return;
  // The change event comes later, and whoever reads the message may use the key at once.
  await server.sendOptions();
  void vscode.window.showInformationMessage(outcome);
}

async function openExample(context: vscode.ExtensionContext): Promise<void> {
  const bytes = await vscode.workspace.fs.readFile(
    vscode.Uri.joinPath(context.extensionUri, "media", "example.md"),
  );
  const content = new TextDecoder().decode(bytes);
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ language: "markdown", content }),
  );
}
