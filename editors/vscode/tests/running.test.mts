// Running steps in a trusted workspace.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before } from "node:test";
import { Editor, runbook, until } from "./support/editor.mts";
import { scenariosIn } from "./support/scenario.mts";

const editor = new Editor();
const touching = (...names: string[]) => Object.fromEntries(names.map((name) => [name, `touch ${name}`]));
const readme = (name: string) => readFileSync(`../../tests/run/guides/${name}.md`, "utf8");

const FILES = {
  "guide.md": readFileSync("../tests/guide.md", "utf8"),
  "greeter.md": readme("greeter"),
  "tally.md": readme("tally"),
  "stamp.md": readme("stamp"),
  "typing.md": runbook({ Tidy: "touch marker" }),
  "choices.md": runbook(touching("entered", "skipped", "edited", "finished", "last")),
  "risky.md": runbook({
    Delete: `rm -rf data "\x1b[2K<b>**bold**</b>"\n${"true\n".repeat(60)}echo the-very-end`,
  }),
  "secret.md": runbook({
    "Log in": 'read -rsp "Password: " word; touch asked; echo "length ${#word}"',
    Token: "echo <your-token> > token",
  }),
  "trouble.md": runbook({ Slow: "echo started-$((1 + 1)); sleep 600", Fail: "ls no-such-file" }),
  "flood.md": runbook({ Flood: "seq 200000; until [ -e go ]; do sleep 0.1; done; seq 900000 900200" }),
  "crash.md": runbook({ Hello: "answer=$((6 * 7)); echo answer-$answer" }),
  "rehearsed.md": runbook({ Edit: "sed -i s/kept/new-$((6 * 7))/ data/file" }),
  "data/file": "kept",
};

before(() => editor.start({ files: FILES }));
after(() => editor.stop());

const scenario = scenariosIn<keyof typeof FILES>(editor);
const press = (key: string) => editor.page.keyboard.press(key);
const type = (text: string) => editor.page.keyboard.type(text);

scenario("follows a real guide, step by step in one shell", "guide.md", async () => {
  await editor.lens("Run").first().click();
  const prompt = await editor.promptFor("1. Make a virtualenv");
  assert.match(
    await prompt.locator("main").innerText(),
    /guide.md[^]*medium risk[^]*\/work[^]*python3 -m venv/,
  );
  await editor.shot("approval");
  await prompt.getByRole("button", { name: "Run", exact: true }).click();
  await editor.output(/^virtualenv:\sTrue/).waitFor();
  await editor.idle();

  await editor.line("server=$!").click();
  for (const step of ["2. Start the server", "3. Query it", "4. Stop it"]) {
    await editor.pressInStep("Shift+Enter");
    await editor.promptFor(step);
    await type(step === "4. Stop it" ? "yes\n" : "y");
    await editor.output(`## ${step}`).waitFor();
    await editor.idle();
  }
  await editor.output(/^All\ssystems\sgo/).waitFor();
  await editor.output("Stopped after 1 request").waitFor();
  await editor
    .lens(/passed/)
    .first()
    .waitFor();
  await editor.page.locator(".pane-header", { hasText: "Runbook Steps" }).click();
  await until(
    "four passed steps in the tree",
    async () => (await editor.page.locator(".customview-tree .codicon-pass").count()) === 4,
  );
});

scenario("warns as you type, and never runs a blocked step", "typing.md", async () => {
  await editor.line("touch marker").click();
  await press("End");
  await type("; rm -rf build");
  await editor.page.locator(".squiggly-warning").first().waitFor();
  await type("; mkfs.ext4 /dev/sdzz9");
  await editor.page.locator(".squiggly-error").first().waitFor();
  await editor.shot("squiggles");
  await editor.pressInStep("Control+Enter");
  const prompt = await editor.promptFor("1. Tidy");
  await prompt.getByText("This cannot run").waitFor();
  assert.equal(await prompt.getByRole("button", { name: "Run", exact: true }).count(), 0);
  await editor.shot("blocked");
  await press("Escape");
  await editor.idle();
  assert.ok(!editor.exists("marker"));
});

scenario("takes each approval choice on one key", "choices.md", async () => {
  await editor.lens("Run all").click();
  await editor.choose("1. entered", "Enter");
  await editor.choose("2. skipped", "s");
  await editor.choose("3. edited", "e");
  await editor.lens(/Accept/).waitFor();
  await press("Control+a");
  await type("rm -rf gone; touch changed");
  await editor.shot("edit");
  await press("Control+s");
  await editor.promptFor("3. edited high risk");
  await type("yes\n");
  await editor.choose("4. finished", "f");
  await editor.choose("Save the edit", "n");
  await editor.idle();
  assert.deepEqual(
    ["entered", "skipped", "edited", "changed", "finished"].filter((name) => editor.exists(name)),
    ["entered", "changed"],
  );

  await editor.line("touch skipped").click();
  for (const key of ["q", "Escape", "n"]) {
    await editor.command("mdstep: Run from This Step");
    await editor.choose("2. skipped", key);
    await editor.idle();
  }
  assert.ok(!editor.exists("skipped"));
  await editor.command("mdstep: Run from This Step");
  await editor.choose("2. skipped", "!");
  await until("the last step", () => editor.exists("last"));
  await editor.idle();
});

for (const [file, firstStep, program] of [
  ["greeter.md", "Linux", ".local/bin/greeter"],
  ["tally.md", "Requirements", ".tally/tally"],
  ["stamp.md", "安装", "bin/stamp"],
] as const) {
  scenario(`follows the route of ${file}`, file, async () => {
    await editor.lens("Run all").click();
    const route = await editor.promptFor("This is the route");
    assert.match(await route.locator("pre").innerText(), /Off the route[^]*it uninstalls/);
    await editor.choose("This is the route", "s");
    await editor.choose(firstStep, "!");
    await until("the installed program", () => editor.exists(`../${program}`));
    await editor.idle();
    assert.ok(editor.exists(`../${program}`));
  });
}

scenario("opens a rehearsed change in the diff editor", "rehearsed.md", async () => {
  await editor.command("mdstep: Rehearse All Steps");
  await editor.output(/modified\sfile/).waitFor();
  await editor.command("mdstep: Show Rehearsed Changes");
  await editor.pick("file");
  await editor.page.locator(".monaco-diff-editor .modified .view-line", { hasText: "new-42" }).waitFor();
});

scenario("shows a high-risk script whole and as text, and rehearses it", "risky.md", async () => {
  await editor.lens("Run").first().click();
  const prompt = await editor.promptFor("1. Delete high risk");
  assert.match(await prompt.locator("pre").innerText(), /\S\[2K<b>\*\*bold\*\*<\/b>[^]*echo the-very-end/);
  await prompt.getByText("there is more to read").waitFor();
  await editor.shot("high-risk");
  await type("\nyaml\n?");
  await prompt.getByText("see which files it would change").waitFor();
  await press("r");
  await editor.output("deleted").waitFor();
  await editor.choose("1. Delete", "Escape");
  await editor.idle();
  assert.ok(editor.exists("data/file"));
});

scenario(
  "answers a password prompt in the terminal, and hides inputs that are secret",
  "secret.md",
  async () => {
    await editor.lens("Run").first().click();
    await editor.choose("1. Log in", "y");
    await editor
      .notification("waiting for a password")
      .getByRole("button", { name: "Open Terminal" })
      .click();
    await editor.page.locator(".xterm-rows", { hasText: "Password:" }).waitFor();
    await editor.shot("terminal");
    await type("hunter2\n");
    await editor.output("length 7").waitFor();
    await editor.idle();
    assert.doesNotMatch(await editor.page.locator("body").innerText(), /hunter2/);

    await editor.line("<your-token>").click();
    await editor.pressInStep("Control+Enter");
    await editor.page.locator('.quick-input-box input[type="password"]').fill("s3cret-value");
    await editor.shot("secret-input");
    await press("Enter");
    await (await editor.promptFor("2. Token")).getByRole("button", { name: "Run", exact: true }).click();
    await until("the token", () => editor.exists("token") && editor.read("token") === "s3cret-value\n");
    await editor.command("Terminal: Kill All Terminals");
  },
);

scenario("interrupts a step, reports a failure and links it both ways", "trouble.md", async () => {
  await editor.lens("Run").first().click();
  await editor.output(/^started-2/).waitFor();
  await editor.shot("running");
  await editor
    .lens(/Interrupt/)
    .first()
    .click();
  await editor.output("It was interrupted").waitFor();
  await editor.idle();
  await editor.command("mdstep: Go to Step");
  await editor.shot("step-picker");
  await editor.pick("2. Fail");
  await editor.page.getByText("Ln 12, Col 1").waitFor();
  await editor.status.click();
  await editor.page.locator(".quick-input-list", { hasText: "Rehearse" }).waitFor();
  await editor.shot("actions");
  await editor.pick("Run");
  await editor.output("failed with status 2").waitFor();
  await editor.lens(/failed\swith\sstatus\s2/).waitFor();
  await editor.output("failed with status 2").locator("span:not(.mtk1) > span:not(.mtk1)").first().waitFor();
  await editor.followLink(editor.output("## 1. Slow"));
  await editor.page.getByText("Ln 5, Col 1").waitFor();
});

scenario("follows a flood of output unless the user scrolled up", "flood.md", async () => {
  await editor.lens("Run").first().click();
  await editor.output(/^200000$/).click();
  await press("Control+Home");
  await editor.output("## 1. Flood").waitFor();
  editor.write("go", "");
  await editor
    .lens(/passed/)
    .first()
    .waitFor();
  await editor.idle();
  assert.ok(await editor.output("## 1. Flood").isVisible());
  await press("Control+End");
  await editor.output(/^900200$/).waitFor();
});

scenario("runs the walkthrough's example, which has no file", "crash.md", async () => {
  await editor.command("View: Close All Editor Groups");
  await editor.command("mdstep: Open an Example Runbook");
  await editor.line("uname -s").waitFor();
  await editor.lens("Run").first().click();
  await editor.output(/^Linux$/).waitFor();
  await editor.command("View: Revert and Close Editor");
});

scenario("restarts a crashed server and keeps the shell", "crash.md", async () => {
  await editor.lens("Run").first().click();
  await editor.output(/^answer-42/).waitFor();
  process.kill(Number(editor.read("../pid")), "SIGKILL");
  await editor.notification("were not affected").waitFor();
  await editor.command("mdstep: Run a Command");
  await editor.answer("echo kept-$answer");
  await editor.choose("Command", "y");
  await editor.output(/^kept-42/).waitFor();
});
