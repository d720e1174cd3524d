// Where a prompt appears, and whether it may have the keyboard.
//
// VS Code does not say whether the user is typing in a terminal, a search or a commit box. So a prompt takes the
// keyboard only as the immediate reply to the user's own command or answer. During a run its panel then stays, so that the
// next prompt has the keyboard without taking it. Any other prompt waits, in view, until the user goes to it.
import * as vscode from "vscode";
import { columnOf, normalUri, type Runbooks } from "../runbooks";
import { type Page, runningPage } from "./page";
import { Panel } from "./panel";

/** A prompt that comes later than this after a command is no longer its reply. */
const REPLY_MS = 1000;

export interface Scene {
  /** The runbook. */
  uri: string | null;
  /** Whether the runbook must stay in view. */
  beside?: boolean;
  /** Whether the prompt is the reply to what the user just did. */
  invited: boolean;
  /** Whether another prompt is likely to follow this answer. */
  continues?: (index: number) => boolean;
  compare?: () => unknown;
}

export class Stage implements vscode.Disposable {
  private readonly panels = new Set<Panel>();
  /** Between two prompts of a run, by runbook. */
  private readonly resting = new Map<string, Panel>();
  private readonly subscriptions: vscode.Disposable;
  /** Fires when the user asks for the prompts whose panels they closed. */
  private readonly recalled = new vscode.EventEmitter<void>();
  private hidden = 0;
  private invitedAt = 0;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly runbooks: Runbooks,
  ) {
    const active = () => [...this.panels].find((panel) => panel.isActive);
    this.subscriptions = vscode.Disposable.from(
      vscode.commands.registerCommand("mdstep.prompt.run", () => active()?.answer(active()?.page?.run)),
      vscode.commands.registerCommand("mdstep.prompt.cancel", () => active()?.answer()),
      vscode.commands.registerCommand("mdstep.prompt.focus", () => this.focus()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => document.isDirty && (this.invitedAt = 0)),
      runbooks.onDidChange(() => this.tidy()),
    );
  }

  /** Whether what appears now may take the keyboard. */
  isInvited(uri: string | null): boolean {
    return Date.now() - this.invitedAt < REPLY_MS || Boolean(this.resting.get(keyOf(uri))?.hasKeyboard);
  }

  /** The user gave a command or an answer. */
  invite(): void {
    this.invitedAt = Date.now();
  }

  /** `page` is told whether it covers the output. A prompt whose panel is closed waits until it is asked for again. */
  async show(page: (coversOutput: boolean) => Page, scene: Scene, token: vscode.CancellationToken) {
    let answer = await this.showOnce(page, scene, token);
    while (answer === "closed") {
      await this.untilRecalled(token);
      if (token.isCancellationRequested) return undefined;
      answer = await this.showOnce(page, { ...scene, invited: true }, token);
    }
    return answer;
  }

  /** Makes way for something else of this runbook's. */
  async clear(uri: string | null): Promise<void> {
    await this.resting.get(keyOf(uri))?.close();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private get waiting(): Panel[] {
    return [...this.panels].filter((panel) => panel.page);
  }

  private async showOnce(
    page: (coversOutput: boolean) => Page,
    scene: Scene,
    token: vscode.CancellationToken,
  ) {
    const key = keyOf(scene.uri);
    const own = columnOf(scene.uri) ?? vscode.ViewColumn.Active;
    let panel = this.resting.get(key);
    this.resting.delete(key);
    // Uninvited, it must not cover the editor in which the user may be typing either.
    const inUse = scene.invited ? undefined : vscode.window.tabGroups.activeTabGroup.viewColumn;
    const wanted = scene.beside || own === inUse ? otherColumn(own) : own;
    const column = wanted === inUse ? own : wanted;
    const showing = {
      column,
      takeKeyboard: panel ? panel.hasKeyboard : scene.invited,
      // A key that was meant for another prompt must not answer this one.
      typing: this.waiting.length > 0,
      ...(scene.compare && { compare: scene.compare }),
    };
    if (panel?.column !== column) {
      await panel?.close();
      panel = undefined;
    }
    panel ??= this.add(new Panel(this.extension, showing));
    const index = token.isCancellationRequested
      ? undefined
      : await panel.ask(page(column !== own), showing, token);
    if (index === "closed") return index;
    if (!token.isCancellationRequested) this.invite();
    if (index !== undefined && panel.hasKeyboard && scene.continues?.(index)) {
      panel.draw(runningPage(undefined));
      this.resting.set(key, panel);
    } else {
      await panel.close();
    }
    this.tidy();
    return index;
  }

  private async untilRecalled(token: vscode.CancellationToken): Promise<void> {
    const listeners: vscode.Disposable[] = [];
    this.hidden += 1;
    this.tidy();
    await new Promise((resolve) =>
      listeners.push(this.recalled.event(resolve), token.onCancellationRequested(resolve)),
    );
    vscode.Disposable.from(...listeners).dispose();
    this.hidden -= 1;
    this.tidy();
  }

  /** With no prompt here, the one that waits belongs to a runbook that was closed. */
  private async focus(): Promise<void> {
    const [panel, uri] = [this.waiting[0], this.runbooks.active?.uri];
    this.invite();
    if (panel) panel.focus();
    else if (this.hidden > 0) this.recalled.fire();
    else if (uri) await vscode.window.showTextDocument(vscode.Uri.parse(uri), { preview: false });
  }

  private add(panel: Panel): Panel {
    this.panels.add(panel);
    panel.onDidChange(() => this.tidy());
    return panel;
  }

  private tidy(): void {
    for (const [uri, panel] of this.resting) {
      const state = this.runbooks.get(vscode.Uri.parse(uri));
      if (state?.busy && panel.hasKeyboard) {
        panel.draw(runningPage(state));
      } else {
        this.resting.delete(uri);
        void panel.close();
      }
    }
    for (const panel of this.panels) if (panel.isClosed) this.panels.delete(panel);
    const canRun = this.waiting.some((panel) => panel.isActive && panel.page?.run !== undefined);
    void vscode.commands.executeCommand("setContext", "mdstep.promptCanRun", canRun);
    void vscode.commands.executeCommand(
      "setContext",
      "mdstep.promptWaits",
      this.waiting.length + this.hidden > 0,
    );
  }
}

function keyOf(uri: string | null): string {
  return uri ? normalUri(uri) : "";
}

function otherColumn(column: vscode.ViewColumn): vscode.ViewColumn {
  const other = vscode.window.tabGroups.all.find((group) => group.viewColumn !== column);
  return other?.viewColumn ?? vscode.ViewColumn.Beside;
}
