// Makes the README's pictures from real editors: .ci/suites/editors screenshots
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import * as path from "node:path";
import type { Locator, Page } from "playwright-core";
import { Editor, until, variable } from "./support/editor.mts";

const STEPS = ["1. Make a virtualenv", "2. Start the server", "3. Query it"];
const guide = readFileSync("../tests/guide.md", "utf8");
const editor = new Editor();

async function save(name: string, view: Page | Locator): Promise<void> {
  const file = path.resolve("../../docs/images", `${name}.png`);
  execFileSync("pngquant", ["--force", "--strip", "--nofs", "--output", file, "128", "-"], {
    input: await view.screenshot(),
  });
}

async function pictureVsCode(): Promise<void> {
  await editor.page.locator(".pane-header", { hasText: "Runbook Steps" }).click();
  await editor.line("source .venv").click();
  for (const step of STEPS) {
    await editor.pressInStep("Shift+Enter");
    await editor.choose(step, "y");
    await editor.output(`## ${step}`).waitFor();
    await editor.idle();
  }
  await editor.page.keyboard.press("F8");
  await editor.page.locator(".marker-widget").waitFor();
  await editor.lens("high risk").waitFor();
  await until(
    "the lenses of the steps that passed",
    async () => (await editor.lens(/passed/).count()) === STEPS.length,
  );
  await save("vscode", editor.page);
  await editor.command("mdstep: Reset the Shell");
}

/** VS Code's terminal is only the terminal emulator here. */
async function pictureNeovim(): Promise<void> {
  const { page } = editor;
  const see = (text: string | RegExp) => page.locator(".xterm-rows", { hasText: text }).waitFor();
  await page.setViewportSize({ width: 1360, height: 800 });
  const socket = path.join(editor.root, "nvim");
  const send = (keys: string) =>
    execFileSync(variable("NEOVIM"), ["--clean", "--headless", "--server", socket, "--remote-send", keys]);
  await editor.command("View: Toggle Primary Side Bar Visibility");
  await editor.command("Terminal: Create New Terminal in Editor Area");
  await see(/[$#]/);
  const options = `--listen ${socket} --cmd 'set rtp^=${path.resolve("../nvim")} termguicolors noswapfile' +6`;
  await page.keyboard.type(`PATH=~/bin:$PATH exec ${variable("NEOVIM")} --clean ${options} setup.md\n`);
  await see("step 1");
  for (const step of STEPS) {
    send(":Mdstep advance<CR>");
    await see(`· ${step}`);
    send("y");
    await see(`step ${step.slice(0, 1)} · passed`);
  }
  send(":Mdstep run<CR>");
  await see("· 4. Stop it");
  await save("neovim", page.locator(".xterm-screen"));
}

try {
  await editor.start({
    files: { "setup.md": guide },
    settings: {
      "editor.fontSize": 13,
      "terminal.integrated.fontSize": 13,
      "breadcrumbs.enabled": false,
      "editor.scrollBeyondLastLine": false,
      "editor.stickyScroll.enabled": false,
      "editor.lightbulb.enabled": "off",
    },
    viewport: { width: 1560, height: 900 },
  });
  await editor.open("setup.md");
  if (process.env.ONLY !== "neovim") await pictureVsCode();
  await editor.command("View: Close All Editor Groups");
  await pictureNeovim();
} finally {
  await editor.shot("end-of-screenshots");
  await editor.stop();
}
