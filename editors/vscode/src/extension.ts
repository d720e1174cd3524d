// Connects the server's messages to the views. Every decision is the server's.
import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { Prompts } from "./prompt";
import * as protocol from "./protocol";
import { Runbooks } from "./runbooks";
import { Server } from "./server";
import { showGutter } from "./views/gutter";
import { Outputs } from "./views/output";
import { showStatus } from "./views/status";
import { Terminals } from "./views/terminal";
import { showTree } from "./views/tree";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const runbooks = new Runbooks();
  const prompts = new Prompts(context.extensionUri, () => terminals.lastInputTime);
  const server: Server = new Server(context, {
    listen(client) {
      // An editor group that opens while a prompt loads can leave the prompt without the keyboard.
      let opening: Promise<unknown> = Promise.resolve();
      client.onRequest(protocol.approve, (request) => prompts.approve(request, opening));
      client.onRequest(protocol.ask, (question) => prompts.ask(question));
      client.onNotification(protocol.dismiss, ({ id }) => prompts.dismiss(id));
      client.onNotification(protocol.state, (state) => runbooks.update(state));
      client.onNotification(protocol.output, (output) => outputs.update(output));
      client.onNotification(protocol.showOutput, (request) => {
        opening = outputs.show(request).catch(() => undefined);
      });
      client.onNotification(protocol.terminalOutput, (output) => terminals.write(output));
    },
    stopped() {
      prompts.dismissAll();
      terminals.dispose();
      outputs.orphan("The server stopped, and the shell was lost.");
      runbooks.forget();
    },
  });
  const outputs = new Outputs(server);
  const terminals: Terminals = new Terminals(server, runbooks);

  context.subscriptions.push(
    runbooks,
    prompts,
    outputs,
    terminals,
    showGutter(context.extensionUri, runbooks),
    showStatus(runbooks),
    showTree(runbooks),
    registerCommands({ context, server, runbooks, outputs, terminals }),
  );
  running = server;
  server.startQuietly();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
