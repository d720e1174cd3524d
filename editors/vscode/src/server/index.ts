// The one language server that all runbooks share: starting it, and replacing it when it stops.
import * as vscode from "vscode";
import {
  CloseAction,
  DidChangeConfigurationNotification,
  ErrorAction,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { PROTOCOL_VERSION } from "../protocol";
import { isRunbook, LANGUAGES, SCHEMES } from "../runbooks";
import { messageOf, withoutLinks } from "../text";
import { findBinary } from "./binary";
import { Client } from "./client";
import { readOptions } from "./options";

const MAX_CRASHES = 4;
const CRASH_WINDOW_MS = 180_000;

export interface Listener {
  /** Called for each new client, before it starts. */
  listen(client: Client): void;
  stopped(): void;
}

export class Server {
  private readonly log = vscode.window.createOutputChannel("mdstep", { log: true });
  private starting: Promise<Client> | undefined;
  private crashTimes: number[] = [];
  /** Why the last start failed, until the user has been told. */
  private untoldProblem: string | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly listener: Listener,
  ) {
    context.subscriptions.push(
      this.log,
      context.secrets.onDidChange(() => this.sendOptions()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.sendOptions()),
      vscode.workspace.onDidOpenTextDocument(() => this.tellProblemIfItMatters()),
      vscode.workspace.onDidChangeConfiguration(async (change) => {
        if (change.affectsConfiguration("mdstep.path")) await this.restart();
        else if (change.affectsConfiguration("mdstep")) await this.sendOptions();
      }),
    );
  }

  /** The running client, started if need be. Without one, the user has been told what to do. */
  async client(): Promise<Client | undefined> {
    try {
      return await this.start();
    } catch (error) {
      void this.showProblem(messageOf(error));
      return undefined;
    }
  }

  /** Someone who only reads ordinary Markdown is not troubled by a missing binary. */
  startQuietly(): void {
    this.start().catch((error: unknown) => {
      this.untoldProblem = messageOf(error);
      this.tellProblemIfItMatters();
    });
  }

  async restart(): Promise<void> {
    await this.stop();
    this.crashTimes = [];
    await this.client();
  }

  async stop(): Promise<void> {
    const client = await this.started();
    this.starting = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn(messageOf(error)));
    this.listener.stopped();
  }

  async sendOptions(): Promise<void> {
    const client = await this.started();
    const settings = { mdstep: await readOptions(this.context.secrets) };
    await client?.sendNotification(DidChangeConfigurationNotification.type, { settings });
  }

  private start(): Promise<Client> {
    this.untoldProblem = undefined;
    this.starting ??= this.launch().catch((error: unknown) => {
      this.starting = undefined;
      throw error;
    });
    return this.starting;
  }

  private async started(): Promise<Client | undefined> {
    return this.starting?.catch(() => undefined);
  }

  private async launch(): Promise<Client> {
    const configured = vscode.workspace.getConfiguration("mdstep").get("path", "").trim();
    const [command, initializationOptions] = await Promise.all([
      findBinary(configured, this.context.extensionPath),
      readOptions(this.context.secrets),
    ]);
    this.log.info(`Starting ${command}`);
    let ready = false;
    const client = new Client(
      "mdstep",
      { command, args: ["lsp"] },
      {
        documentSelector: LANGUAGES.flatMap((language) => SCHEMES.map((scheme) => ({ language, scheme }))),
        initializationOptions,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => {
            // Deferred until the client has cleaned up after itself.
            if (ready) setTimeout(() => this.recover());
            return { action: CloseAction.DoNotRestart, handled: true };
          },
        },
      },
    );
    client.announceShim();
    this.listener.listen(client);
    await client.start().catch((error: unknown) => {
      throw new Error(`${command} did not start (${messageOf(error)}). Check the setting mdstep.path.`);
    });
    if (client.protocolVersion !== PROTOCOL_VERSION) {
      await client.dispose();
      throw new Error(`${command} does not match this extension. Install both from the same release.`);
    }
    ready = true;
    return client;
  }

  private recover(): void {
    this.starting = undefined;
    this.listener.stopped();
    this.crashTimes = [...this.crashTimes.filter((time) => Date.now() - time < CRASH_WINDOW_MS), Date.now()];
    if (this.crashTimes.length > MAX_CRASHES) {
      void this.showProblem(
        "The mdstep server keeps crashing, so it was not restarted. Runs go on: see `mdstep sessions`.",
      );
      return;
    }
    void vscode.window.showWarningMessage(
      "The mdstep server crashed and was restarted. Runs and shells were not affected.",
    );
    void this.client();
  }

  private tellProblemIfItMatters(): void {
    const hasFence = (document: vscode.TextDocument) =>
      isRunbook(document) && /```|~~~/.test(document.getText());
    if (this.untoldProblem && vscode.workspace.textDocuments.some(hasFence)) {
      void this.showProblem(this.untoldProblem);
      this.untoldProblem = undefined;
    }
  }

  private async showProblem(problem: string): Promise<void> {
    this.log.error(problem);
    const choice = await vscode.window.showErrorMessage(
      withoutLinks(problem),
      "Open Settings",
      "Show Log",
      "Retry",
    );
    if (choice === "Open Settings")
      await vscode.commands.executeCommand("workbench.action.openSettings", "mdstep.path");
    if (choice === "Show Log") this.log.show();
    if (choice === "Retry") await this.restart();
  }
}
