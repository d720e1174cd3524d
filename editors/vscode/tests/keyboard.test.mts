// Keys go where the user put them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { after, before } from "node:test";
import { Editor, runbook, until } from "./support/editor.mts";
import { scenariosIn } from "./support/scenario.mts";

const editor = new Editor();
const WAIT = "touch began; until [ -e go ]; do sleep 0.1; done";

const FILES = {
  "danger.md": runbook({ Wait: WAIT, Delete: "rm -rf data" }),
  "password.md": runbook({ "Log in": 'touch began; read -rsp "Password: " word; echo "length ${#word}"' }),
  "data/file": "kept",
};

before(async () => {
  editor.write("data/file", "kept");
  execFileSync("git", ["init", "--quiet", editor.folder]);
  await editor.start({ files: FILES, settings: { "git.enabled": true } });
});
after(() => editor.stop());

const scenario = scenariosIn<keyof typeof FILES>(editor);
const type = (text: string) => editor.page.keyboard.type(text);

async function startWaiting(): Promise<void> {
  for (const name of ["began", "go"]) rmSync(`${editor.folder}/${name}`, { force: true });
  await editor.lens("Run all").click();
  await editor.choose("1. Wait", "y");
  await until("the first step", () => editor.exists("began"));
}

const BOXES = {
  terminal: { command: "Terminal: Create New Terminal", box: ".terminal.xterm.focus", text: ".xterm-rows" },
  "search box": { command: "Search: Find in Files", box: ".search-view textarea:focus", text: "" },
  "commit box": {
    command: "Source Control: Focus on Changes View",
    box: ".scm-editor .monaco-editor.focused",
    text: ".scm-editor",
  },
};

for (const [name, { command, box, text }] of Object.entries(BOXES)) {
  scenario(`an approval takes no keys from the ${name}`, "danger.md", async () => {
    await startWaiting();
    await editor.command(command);
    if (text) await editor.page.locator(text).first().click({ force: true });
    await editor.page.locator(box).waitFor();
    await type("echo ");
    editor.write("go", "");
    assert.ok(!(await editor.hasKeyboard("2. Delete high risk")));
    await editor.status.locator(".codicon-question").waitFor();
    await type("yes yaml");
    const typed = () =>
      text ? editor.page.locator(text).first().innerText() : editor.page.locator(box).inputValue();
    await until("the typed text", async () => /echo\syes\syaml/.test(await typed()));
    await editor.shot(`uninvited-${name}`);
    await editor.status.click();
    await until("the keyboard", () => editor.hasKeyboard("2. Delete"));
    await type("q");
    await editor.idle();
    assert.ok(editor.exists("data/file"));
    await editor.command("View: Show Explorer");
  });
}

scenario("the next prompt has the keyboard of a user who stayed", "danger.md", async () => {
  await startWaiting();
  await editor.prompt.getByText("The next prompt appears here").waitFor();
  editor.write("go", "");
  assert.ok(await editor.hasKeyboard("2. Delete high risk"));
  await type("y");
  await editor.prompt.getByText("The risk is high").waitFor();
  assert.ok(editor.exists("data/file"));
  await type("es\n");
  await until("the step", () => !editor.exists("data"));
  await editor.idle();
});

scenario("a password goes to the runbook's open terminal, not into the file", "password.md", async () => {
  // VS Code gives up on drawing lenses when the editor loses the focus first.
  await editor.lens("Run").first().waitFor();
  await editor.command("Terminal: Kill All Terminals");
  await editor.command("mdstep: Open Terminal");
  await editor.page.locator(".xterm-rows", { hasText: "Keys typed here" }).waitFor();
  await editor.lens("Run").first().click();
  await editor.choose("1. Log in", "y");
  await editor.page.locator(".terminal.xterm.focus .xterm-rows", { hasText: "Password:" }).waitFor();
  await type("hunter2\n");
  await editor.output("length 7").waitFor();
  await editor.idle();
  assert.equal(await editor.page.locator(".tab.dirty").count(), 0);
});
