// A run outlives its tab, its window and its file's name.
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { Editor, runbook, until } from "./support/editor.mts";
import { scenariosIn } from "./support/scenario.mts";

const editor = new Editor();
const steps = (name: string) =>
  runbook({
    Wait: `WORD=${name}; touch ${name}-began; echo wai''ting; until [ -e ${name}-go ]; do sleep 0.1; done`,
    Use: `echo "kept-$WORD" | tee ${name}-result`,
  });

const FILES = {
  "reload.md": steps("reload"),
  "preview.md": steps("preview"),
  "old.md": steps("old"),
  "other.txt": "other",
};

before(() => editor.start({ files: FILES }));
after(() => editor.stop());

const scenario = scenariosIn<keyof typeof FILES>(editor);
const row = (name: string) =>
  editor.page.locator(`.explorer-folders-view .monaco-list-row[aria-label="${name}"]`);

async function startWaiting(): Promise<void> {
  await editor.lens("Run all").click();
  await editor.choose("1. Wait", "y");
  await editor.output(/^waiting/).waitFor();
}

async function finish(name: string): Promise<void> {
  await editor.choose("2. Use", "y");
  await editor.output(new RegExp(`^kept-${name}`)).waitFor();
  await editor.idle();
}

scenario("a reload keeps the step, and then the approval", "reload.md", async () => {
  await startWaiting();
  editor.write("reload-go", "");
  await editor.promptFor("2. Use");
  await editor.page.reload();
  await editor.status.waitFor();
  await editor.promptFor("2. Use");
  assert.ok(!editor.exists("reload-result"));
  await finish("reload");
});

scenario("a preview tab that is replaced keeps the shell", "other.txt", async () => {
  await editor.command("View: Close All Editor Groups");
  await row("preview.md").click();
  await startWaiting();
  await row("other.txt").click();
  await editor.page.locator(".tab", { hasText: "preview.md" }).waitFor({ state: "detached" });
  editor.write("preview-go", "");
  await editor.status.locator(".codicon-question").waitFor();
  await editor.status.click();
  await finish("preview");
});

scenario("a rename keeps the run, and the picker stops it", "old.md", async () => {
  await startWaiting();
  await editor.rename("old.md", "new.md");
  await until("the session's new name", () => editor.mdstep("sessions").includes("new.md"));
  await editor.open("new.md");
  await editor.lens("Interrupt").waitFor();
  await editor.command("mdstep: Sessions");
  await editor.pick("new.md");
  await editor.choose("What about new.md", "s");
  await editor.lens("Resume").waitFor();
  assert.ok(!editor.mdstep("sessions").includes("new.md"));
});
