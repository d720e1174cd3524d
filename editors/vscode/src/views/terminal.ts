// A terminal on the runbook's own PTY, for passwords, menus and full-screen programs.
import * as path from "node:path";
import * as vscode from "vscode";
import type { NotificationType } from "vscode-languageclient";
import type { Stage } from "../prompt/stage";
import * as protocol from "../protocol";
import { normalUri, type Runbooks } from "../runbooks";
import type { Server } from "../server";
import { withoutLinks } from "../text";
import { WANTED } from "./looks";

const GREETING = "\x1b[2mKeys typed here go to the step that is running.\x1b[0m\r\n";

export class Terminals implements vscode.Disposable {
  private readonly terminals = new Map<
    string,
    { terminal: vscode.Terminal; screen: vscode.EventEmitter<string> }
  >();

  constructor(
    private readonly server: Server,
    private readonly stage: Stage,
    runbooks: Runbooks,
  ) {
    runbooks.onDidStartWaiting((state) => this.offer(state));
  }

  open(runbook: string | undefined): void {
    if (!runbook) {
      void vscode.window.showInformationMessage("Open a Markdown file that has shell steps first.");
      return;
    }
    const uri = normalUri(runbook);
    (this.terminals.get(uri)?.terminal ?? this.create(uri)).show();
  }

  write({ uri, text }: protocol.TerminalText): void {
    this.terminals.get(normalUri(uri))?.screen.fire(text);
  }

  dispose(): void {
    const open = [...this.terminals.values()];
    this.terminals.clear();
    for (const { terminal } of open) terminal.dispose();
  }

  private create(uri: string): vscode.Terminal {
    const screen = new vscode.EventEmitter<string>();
    const attach = ({ rows, columns }: vscode.TerminalDimensions) =>
      this.notify(protocol.terminalAttach, { uri, rows, columns });
    const terminal = vscode.window.createTerminal({
      name: `mdstep: ${path.basename(vscode.Uri.parse(uri).path)}`,
      iconPath: new vscode.ThemeIcon("run-all"),
      isTransient: true,
      pty: {
        onDidWrite: screen.event,
        open: (size: vscode.TerminalDimensions | undefined) => {
          screen.fire(GREETING);
          attach(size ?? { rows: 24, columns: 80 });
        },
        setDimensions: attach,
        handleInput: (text: string) => this.notify(protocol.terminalInput, { uri, text }),
        close: () => {
          if (this.terminals.delete(uri)) this.notify(protocol.terminalDetach, { uri });
        },
      },
    });
    this.terminals.set(uri, { terminal, screen });
    return terminal;
  }

  private notify<Params>(type: NotificationType<Params>, params: Params): void {
    void this.server.client().then((client) => client?.sendNotification(type.method, params));
  }

  private async offer({ uri, waiting, steps }: protocol.State): Promise<void> {
    const open = this.terminals.get(normalUri(uri))?.terminal;
    // Whoever sees a password prompt starts typing, and that must not go into the runbook. Another terminal that is in
    // use keeps its keys, though.
    if (open && (open === vscode.window.activeTerminal || this.stage.isInvited(uri))) {
      const takesKeyboard = waiting === "secret" || this.stage.isInvited(uri);
      await this.stage.clear(uri);
      return open.show(!takesKeyboard);
    }
    const name = steps.findLast((step) => step.state === "running")?.name;
    const wanted = WANTED[waiting ?? "input"];
    const message = withoutLinks(`${name ? `"${name}"` : "The command"} seems to be waiting for ${wanted}.`);
    const choice = await vscode.window.showInformationMessage(message, "Open Terminal", "Type Answer");
    if (choice === "Open Terminal") this.open(uri);
    if (choice === "Type Answer") await vscode.commands.executeCommand("mdstep.sendInput", { uri });
  }
}
