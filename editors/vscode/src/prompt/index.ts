// The server's approvals and questions.
import * as vscode from "vscode";
import type * as protocol from "../protocol";
import { withoutIcons, withoutLinks } from "../text";
import type { Outputs } from "../views/output";
import { Drafts } from "./drafts";
import { approvalPage, type AskOf, doorPage, type Page, questionPage } from "./page";
import type { Scene, Stage } from "./stage";

const MAX_BUTTONS = 9;
/** After these the run ends. */
const FINAL = ["quit", "finish", "approveRest"];
/** After these it goes on to its next step. Any other choice leads to another prompt about the same one. */
const ONWARD = ["run", "skip"];

export class Prompts implements vscode.Disposable {
  private readonly drafts = new Drafts();
  private readonly open = new Map<number, vscode.CancellationTokenSource>();
  private quickInputs: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly stage: Stage,
    private readonly outputs: Outputs,
  ) {}

  approve(request: protocol.Approve): Promise<protocol.Approved | null> {
    return this.dismissible(request, async (scene, token) => {
      const continues = (index: number) => {
        const choice = request.choices[index]?.choice ?? "";
        return ONWARD.includes(choice) ? request.more : !FINAL.includes(choice);
      };
      const page = (tail: string) => approvalPage(request, tail);
      const index = await this.showPage(page, { ...scene, continues }, token);
      const choice = index === undefined ? undefined : request.choices[index]?.choice;
      return choice ? { choice, hash: request.hash } : null;
    });
  }

  ask(question: protocol.Ask): Promise<protocol.Answered | null> {
    return this.dismissible<protocol.Answered | null>(question, async (scene, token) => {
      if (question.kind === "choose" && fitsOnPage(question)) {
        const page = (tail: string) => questionPage(question, tail);
        const continues = () => question.afterFailure;
        const choice = await this.showPage(
          page,
          { ...scene, beside: question.afterFailure, continues },
          token,
        );
        return choice === undefined ? null : { choice };
      }
      // An input box, a quick pick and an editor always take the keyboard, so the user opens them.
      if (!scene.invited && (await this.showPage(() => doorPage(question), scene, token)) !== 0) return null;
      await this.stage.clear(question.uri);
      const answer = await this.read(question, token);
      if (!token.isCancellationRequested) this.stage.invite();
      if (answer === undefined) return null;
      return typeof answer === "number" ? { choice: answer } : { text: answer };
    });
  }

  dismiss(id: number): void {
    this.open.get(id)?.cancel();
  }

  dismissAll(): void {
    for (const source of this.open.values()) source.cancel();
  }

  /** It dismisses nothing: a window that goes away leaves the prompts open in their sessions. */
  dispose(): void {
    this.drafts.dispose();
  }

  private async dismissible<Result>(
    { id, uri }: protocol.Approve | protocol.Ask,
    show: (scene: Scene, token: vscode.CancellationToken) => Promise<Result>,
  ) {
    const source = new vscode.CancellationTokenSource();
    const scene = { uri, invited: this.stage.isInvited(uri) };
    this.open.set(id, source);
    try {
      // An editor group that opens while a prompt loads can leave the prompt without the keyboard.
      await this.outputs.opened;
      return await show(scene, source.token);
    } finally {
      if (this.open.get(id) === source) this.open.delete(id);
    }
  }

  private read(
    question: protocol.Ask,
    token: vscode.CancellationToken,
  ): Promise<string | number | undefined> {
    if (question.kind === "edit") return this.drafts.edit(question, token);
    // A second quick pick or input box would cancel the first.
    const answer = this.quickInputs.then(async () => {
      if (token.isCancellationRequested) return undefined;
      return question.kind === "line" ? readLine(question, token) : pick(question, token);
    });
    this.quickInputs = answer.catch(() => undefined);
    return answer;
  }

  private async showPage(page: (tail: string) => Page, scene: Scene, token: vscode.CancellationToken) {
    const sides = page("").comparison;
    const comparison = sides && this.drafts.comparison(sides);
    const compare = () => comparison?.show();
    const withTail = (coversOutput: boolean) => page(coversOutput ? this.outputs.tail(scene.uri) : "");
    try {
      return await this.stage.show(withTail, { ...scene, compare }, token);
    } finally {
      await comparison?.close();
    }
  }
}

/** A quick pick has no room for a diff or several lines, and no single keys for a decision such as Retry or Quit. */
function fitsOnPage({ options, diff, detail, afterFailure, guarded }: AskOf<"choose">): boolean {
  const isDecision = options.length <= MAX_BUTTONS && options.every((option) => /^[A-Z][a-z]+$/.test(option));
  return isDecision || afterFailure || guarded || Boolean(diff ?? detail);
}

async function pick(question: AskOf<"choose">, token: vscode.CancellationToken) {
  const items = question.options.map((option, index) => ({ label: withoutIcons(option), index }));
  const options = { title: question.title, placeHolder: "Pick one, or press Escape", ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(items, options, token))?.index;
}

function readLine(question: AskOf<"line">, token: vscode.CancellationToken) {
  const options = {
    title: question.title,
    prompt: withoutLinks(question.detail ?? ""),
    value: question.default ?? "",
    password: question.secret,
    ignoreFocusOut: true,
  };
  return vscode.window.showInputBox(options, token);
}
