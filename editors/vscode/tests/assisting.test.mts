// The commands that ask a model.
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { Editor, runbook, until } from "./support/editor.mts";
import { serveModel } from "./support/model.mts";
import { scenariosIn } from "./support/scenario.mts";

const editor = new Editor();
const model = await serveModel();

// Named, so that solving never tries an engine that would pull an image.
const SETTINGS = {
  "mdstep.openaiBaseUrl": model.url,
  "mdstep.sandboxType": "bwrap",
  "mdstep.sandboxWritableWorkdir": true,
};

const FILES = {
  "model.md": "# Runbook\n\n## Greet the user\n",
  "rough.md": runbook({ Hello: "echo rough" }),
  "solve.md": "# Runbook\n\nCount the lines.\n\n```text\na\nb\n```\n\n```text\n2\n```\n",
};

before(async () => {
  await editor.start({ files: FILES, machineSettings: SETTINGS });
  await editor.open("model.md");
  await editor.command("mdstep: Set API Key");
  await editor.pick("OPENAI_API_KEY");
  await editor.page.locator('.quick-input-box input[type="password"]').fill("stored-key");
  await press("Enter");
  await editor.notification("OPENAI_API_KEY was saved").waitFor();
  await editor.command("Notifications: Clear All Notifications");
});
after(() => editor.stop());

const scenario = scenariosIn<keyof typeof FILES>(editor);
const press = (key: string) => editor.page.keyboard.press(key);
const planOf = (title: string, script: string) => ({
  title,
  steps: [{ title: "Say it", script, explanation: "Greets." }],
});

scenario("plans steps and repairs one, with a key from secret storage", "model.md", async () => {
  model.replyWith(planOf("Greet", "touch tried; ls greeting"), {
    diagnosis: "The file is missing.",
    script: "echo hello > greeting",
  });
  await editor.line("Greet the user").click();
  await editor.command("mdstep: Plan into Steps");
  await editor.lens("Run all").click();
  await (await editor.promptFor("1. Say it")).getByRole("button", { name: "Run", exact: true }).click();
  await editor.promptFor("failure");
  await editor.shot("failure");
  await editor.prompt.getByRole("button", { name: "Repair" }).click();
  await editor.prompt.getByText("The file is missing.").waitFor();
  await editor.prompt.getByRole("button", { name: "Open in the diff editor" }).click();
  await editor.page.locator(".monaco-diff-editor .view-line", { hasText: "echo hello" }).first().waitFor();
  await editor.shot("repair");
  await editor.prompt.getByRole("button", { name: "Run", exact: true }).click();
  await until("the repair", () => editor.exists("greeting"));
  await editor.promptFor("repair");
  await editor.shot("keep-repair");
  await press("y");
  await editor.page
    .locator('[data-uri^="vscode-remote"] .view-line', { hasText: "echo hello > greeting" })
    .waitFor();
  assert.deepEqual(model.keys, ["Bearer stored-key", "Bearer stored-key"]);
});

scenario("explains a step, asks for a command and refines the runbook", "rough.md", async () => {
  model.replyWith(
    { summary: "It prints one word.", details: [] },
    { command: "echo asked-$((6 * 7))", explanation: "Multiplies." },
    planOf("Runbook", "echo polished"),
  );
  await editor.line("echo rough").click();
  await editor.command("mdstep: Explain Step");
  await editor.output("It prints one word.").waitFor();
  await editor.lens("Run").first().click();
  await editor.output(/^rough$/).waitFor();
  await editor.idle();

  await editor.command("mdstep: Ask for a Command");
  await editor.answer("six times seven");
  await editor.prompt.getByText("Multiplies.").waitFor();
  await editor.prompt.getByRole("button", { name: "Run", exact: true }).click();
  await editor.output(/^asked-42/).waitFor();
  await editor.idle();

  await editor.command("mdstep: Refine the Runbook");
  await editor.prompt.getByText("echo polished").waitFor();
  await editor.prompt.getByRole("button", { name: "Yes" }).click();
  await editor.page.locator('[data-uri^="vscode-remote"] .view-line', { hasText: "echo polished" }).waitFor();
});

scenario("solves the selection in a sandbox, and inserts a step that passes", "solve.md", async () => {
  model.replyWith({ approaches: ["wc"] }, ...Array<object>(9).fill({ command: "wc -l" }));
  await editor.line("Count the lines.").click({ clickCount: 3 });
  await editor.command("mdstep: Solve Selection");
  await editor.output("Checked against the expected output").waitFor();
  await editor.line("<<'INPUT'").waitFor();
  await editor.lens("Run").first().click();
  await editor.lens(/passed/).waitFor();
});
