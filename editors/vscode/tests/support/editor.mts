// Real VS Code (code-server) with the packaged extension, driven in Chromium.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { setTimeout } from "node:timers/promises";
import { type Browser, chromium, type FrameLocator, type Locator, type Page } from "playwright-core";

const TIMEOUT_MS = Number(process.env.TIMEOUT_MS ?? 90_000);

/** For one try of a gesture that can be repeated. */
const PATIENCE = { timeout: 5000 };

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "terminal.integrated.gpuAcceleration": "off",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
};

export interface Setup {
  /** By path in the workspace. */
  files: Record<string, string>;
  settings?: object;
  machineSettings?: object;
  restricted?: boolean;
  viewport?: { width: number; height: number };
}

export function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`Set ${name}, as .ci/suites/editors does.`);
  return value;
}

export async function until(what: string, condition: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + TIMEOUT_MS;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await setTimeout(100);
  }
}

/** A runbook with a step for each name and script. */
export function runbook(steps: Record<string, string>): string {
  const sections = Object.entries(steps).map(
    ([name, script]) => `\n## ${name}\n\n\`\`\`sh\n${script}\n\`\`\`\n`,
  );
  return `# Runbook\n${sections.join("")}`;
}

export class Editor {
  readonly root = mkdtempSync(path.join(tmpdir(), "mdstep-"));
  readonly folder = path.join(this.root, "work");
  page!: Page;
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;

  async start(setup: Setup): Promise<void> {
    for (const [name, text] of Object.entries(setup.files)) this.write(name, text);
    this.write("../data/User/settings.json", JSON.stringify({ ...SETTINGS, ...setup.settings }));
    this.setMachineSettings(setup.machineSettings ?? {});
    const wrapper = `#!/bin/sh\n[ "$1" != lsp ] || echo $$ > "${this.root}/pid"\nexec "${variable("MDSTEP_BIN")}" "$@"\n`;
    this.write("../bin/mdstep", wrapper, 0o755);
    const url = await this.serve(setup.restricted ?? false);
    this.browser = await chromium.launch({
      executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--disable-gpu",
      ],
    });
    this.page = await this.browser.newPage({
      viewport: setup.viewport ?? { width: 1400, height: 850 },
      reducedMotion: "reduce",
    });
    this.page.setDefaultTimeout(TIMEOUT_MS);
    await this.page.route(
      (address) => address.hostname !== "127.0.0.1",
      (route) => route.abort(),
    );
    await this.page.goto(`${url}?folder=${this.folder}`);
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    this.mdstep("sessions", "stop", "--all");
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  /** The command line, in the editor's home. */
  mdstep(...args: string[]): string {
    const options = { cwd: this.folder, env: { HOME: this.root }, stdio: "pipe" } as const;
    return execFileSync(variable("MDSTEP_BIN"), args, options).toString();
  }

  write(name: string, text: string, mode = 0o644): void {
    const file = path.join(this.folder, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text, { mode });
  }

  read(name: string): string {
    return readFileSync(path.join(this.folder, name), "utf8");
  }

  exists(name: string): boolean {
    return existsSync(path.join(this.folder, name));
  }

  setMachineSettings(settings: object): void {
    this.write("../data/Machine/settings.json", JSON.stringify(settings));
  }

  /** The explorer's rows move when it notices a step's files, which may be between the two clicks. */
  async open(name: string): Promise<void> {
    await this.insist(`${name} to open`, async () => {
      await this.page
        .locator(`.explorer-folders-view .monaco-list-row[aria-label="${name}"]`)
        .dblclick(PATIENCE);
      await this.page
        .locator(`.monaco-editor.focused[data-uri$="/${name}"] .view-line`)
        .first()
        .waitFor(PATIENCE);
    });
  }

  async rename(name: string, to: string): Promise<void> {
    await this.insist(`${name} to be renamed`, async () => {
      await this.page
        .locator(`.explorer-folders-view .monaco-list-row[aria-label="${name}"]`)
        .click(PATIENCE);
      await this.page.keyboard.press("F2");
      await this.page.locator(".explorer-folders-view input").fill(to, PATIENCE);
    });
    await this.page.keyboard.press("Enter");
  }

  /** The palette closes whenever the focus moves, as it does after a prompt or a restart. */
  async command(title: string): Promise<void> {
    await this.insist(`the command "${title}"`, async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(`>${title}`, PATIENCE);
      await this.row(title).click(PATIENCE);
    });
  }

  /** With Control down, the link under the mouse is drawn again under another class. */
  async followLink(line: Locator): Promise<void> {
    await line.locator('[class*="detected-link"]').click({ modifiers: ["Control"] });
  }

  async pick(label: string): Promise<void> {
    await this.row(label).click();
  }

  /** Fills in an input box of the extension's, which has a title, unlike the palette. */
  async answer(text: string): Promise<void> {
    await this.page.locator(".quick-input-titlebar:visible").waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** Pass a string for a whole title. Until it has a lens's command, VS Code shows the title in a dead `span`. */
  lens(title: string | RegExp): Locator {
    const pattern = typeof title === "string" ? new RegExp(`^${title.replaceAll(" ", "\\s")}$`) : title;
    return this.page.locator(".codelens-decoration > a:visible", { hasText: pattern });
  }

  /** A line of a runbook, or of whatever else is in an editor. */
  line(text: string | RegExp): Locator {
    return this.page.locator(".view-line", { hasText: text }).first();
  }

  output(text: string | RegExp): Locator {
    return this.page
      .locator('.monaco-editor[data-uri^="mdstep-output"] .view-line', { hasText: text })
      .first();
  }

  notification(text: string): Locator {
    return this.page.locator(".notification-toast", { hasText: text }).first();
  }

  get status(): Locator {
    return this.page.locator('[id="mdstep.mdstep.mdstep.status"]');
  }

  get prompt(): FrameLocator {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  /** Waits for the prompt with this heading, and says whether it has the keyboard. */
  async hasKeyboard(heading: string): Promise<boolean> {
    const title = this.prompt.locator("h1", { hasText: heading });
    await this.insist(`the prompt "${heading}"`, () => title.waitFor(PATIENCE));
    return title.evaluate(() => document.hasFocus());
  }

  /** Gives that prompt the keyboard, which it does not take if it was slow to come. */
  async promptFor(heading: string): Promise<FrameLocator> {
    if (!(await this.hasKeyboard(heading))) await this.prompt.locator("h1").click();
    return this.prompt;
  }

  async choose(heading: string, key: string): Promise<void> {
    await this.promptFor(heading);
    await this.page.keyboard.press(key);
  }

  /** Presses a key that acts on the step at the cursor, once the extension knows that it is in one. */
  async pressInStep(key: string): Promise<void> {
    await this.page.locator('.editor-actions [aria-label^="Run Step"]').waitFor();
    await this.page.locator('.monaco-editor.focused[data-uri$=".md"]').waitFor();
    await this.page.keyboard.press(key);
  }

  /** Waits until no run is going and no prompt is open. */
  async idle(): Promise<void> {
    await this.page.locator("iframe.webview").waitFor({ state: "detached" });
    await this.status.locator(".codicon-run-all").waitFor();
  }

  /** With SHOTS set to a folder, keeps a picture of the screen there. */
  async shot(name: string): Promise<void> {
    if (process.env.SHOTS) await this.page.screenshot({ path: path.join(process.env.SHOTS, `${name}.png`) });
  }

  /** What is on the screen, in words, for a log that has no pictures. */
  async describe(): Promise<string> {
    // A toast that has timed out is still in this list.
    await this.page.locator('[id="status.notifications"]').click();
    const parts = {
      Tabs: ".tab",
      Lenses: ".codelens-decoration",
      Notifications: ".notification-list-item-message",
      Status: ".statusbar",
      Text: ".view-lines",
    };
    const lines = [`Focus: ${await this.page.evaluate(() => document.activeElement?.className)}`];
    for (const [name, selector] of Object.entries(parts))
      lines.push(`${name}: ${JSON.stringify(await this.page.locator(selector).allInnerTexts())}`);
    return lines.join("\n");
  }

  private async insist(what: string, gesture: () => Promise<void>): Promise<void> {
    await until(what, () =>
      gesture().then(
        () => true,
        () => false,
      ),
    );
  }

  private row(label: string): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first();
  }

  private async serve(restricted: boolean): Promise<string> {
    const prefix = variable("CODE_SERVER");
    const node = path.join(prefix, "bin", "node");
    const common = [
      path.join(prefix, "share/code-server/out/node/entry.js"),
      ...["--config", `${this.root}/config.yaml`, "--user-data-dir", `${this.root}/data`],
      ...["--extensions-dir", `${this.root}/extensions`],
    ];
    const PATH = `${this.root}/bin:/usr/local/bin:/usr/bin:/bin`;
    const env = { PATH, HOME: this.root, SHELL: "/bin/bash", LANG: "C.UTF-8", EXTENSIONS_GALLERY: "{}" };
    execFileSync(node, [...common, "--install-extension", variable("MDSTEP_VSIX")], { env, stdio: "pipe" });
    const flags = [
      ...["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check"],
      ...["--disable-proxy", ...(restricted ? [] : ["--disable-workspace-trust"])],
    ];
    // In a group of its own, so that stopping it also ends the extension host.
    this.server = spawn(node, [...common, ...flags], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    let log = "";
    this.server.stdout?.on("data", (chunk: Buffer) => (log += chunk.toString()));
    const address = () => /listening on (http:\S+)/.exec(log)?.[1];
    await until("code-server", () => address() !== undefined);
    return address() ?? "";
  }
}
