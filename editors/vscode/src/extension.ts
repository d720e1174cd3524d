// Connects the server's messages to the views. Every decision is the server's.
import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { Prompts } from "./prompt";
import { Stage } from "./prompt/stage";
import * as protocol from "./protocol";
import { Runbooks } from "./runbooks";
import { Server } from "./server";
import { Changes } from "./views/changes";
import { followSteps } from "./views/follow";
import { showGutter } from "./views/gutter";
import { Outputs } from "./views/output";
import { showStatus } from "./views/status";
import { Terminals } from "./views/terminal";
import { showTree } from "./views/tree";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const runbooks = new Runbooks();
  const changes = new Changes();
  const stage = new Stage(context.extensionUri, runbooks);
  const server: Server = new Server(context, {
    listen(client) {
      client.onRequest(protocol.approve, (request) => prompts.approve(request));
      client.onRequest(protocol.ask, (question) => prompts.ask(question));
      client.onNotification(protocol.dismiss, ({ id }) => prompts.dismiss(id));
      client.onNotification(protocol.state, (state) => runbooks.update(state));
      client.onNotification(protocol.output, (output) => outputs.update(output));
      client.onNotification(protocol.rehearsed, (rehearsed) => changes.update(rehearsed));
      client.onNotification(protocol.showOutput, (request) => outputs.show(request));
      client.onNotification(protocol.terminalOutput, (output) => terminals.write(output));
    },
    stopped() {
      prompts.dismissAll();
      terminals.dispose();
      outputs.orphan("The server stopped. Runs go on in their sessions.");
      runbooks.forget();
    },
  });
  const outputs = new Outputs(server);
  const prompts: Prompts = new Prompts(stage, outputs);
  const terminals: Terminals = new Terminals(server, stage, runbooks);

  context.subscriptions.push(
    runbooks,
    stage,
    prompts,
    outputs,
    terminals,
    changes,
    showGutter(context.extensionUri, runbooks),
    followSteps(runbooks),
    showStatus(runbooks),
    showTree(runbooks),
    registerCommands({ context, server, runbooks, stage, outputs, terminals, changes }),
  );
  running = server;
  server.startQuietly();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
