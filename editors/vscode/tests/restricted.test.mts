// A folder that is not trusted, opened with the wrong binary.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Editor, runbook } from "./support/editor.mts";

const editor = new Editor();

before(() =>
  editor.start({
    restricted: true,
    files: {
      "notes.md": "# Notes\n\nOnly prose.\n",
      "setup.md": runbook({ Tidy: "touch marker; rm -rf build" }),
      ".vscode/settings.json": JSON.stringify({ "mdstep.autoApprove": true, "mdstep.path": "/bin/true" }),
    },
    machineSettings: { "mdstep.path": "no-such-mdstep" },
  }),
);
after(async () => {
  await editor.shot("end-of-restricted");
  await editor.stop();
});

test("says what to do about a missing binary, but not for ordinary Markdown", async () => {
  await editor.open("notes.md");
  await editor.command("Developer: Show Running Extensions");
  await editor.page.locator(".runtime-extensions-editor .name", { hasText: "mdstep" }).waitFor();
  assert.equal(await editor.notification("mdstep").count(), 0);
  assert.equal(await editor.status.count(), 0);
  await editor.open("setup.md");
  await editor.notification('mdstep.path is "no-such-mdstep"').waitFor();
  await editor.shot("missing-binary");
});

test("audits in Restricted Mode and runs nothing", async () => {
  editor.setMachineSettings({});
  await editor.page.locator(".squiggly-warning").first().waitFor();
  await editor.line("touch marker").click();
  await editor.pressInStep("Control+Enter");
  await editor.notification("Restricted Mode").waitFor();
  await editor.shot("restricted");
  assert.ok(!editor.exists("marker"));
});

test("asks once the folder is trusted, whatever the folder's settings say", async () => {
  await editor.command("Workspaces: Manage Workspace Trust");
  await editor.page
    .locator(".workspace-trust-editor .monaco-button", { hasText: /^Trust/ })
    .first()
    .click();
  await editor.page.locator('[id="status.workspaceTrust"]').waitFor({ state: "detached" });
  await editor.page.locator(".monaco-modal-editor-block .codicon-close:visible").first().click();
  await editor.lens("Run").first().click();
  await editor.promptFor("1. Tidy");
  assert.ok(!editor.exists("marker"));
});
