// The manifest agrees with the server, and keeps a workspace from loosening anything.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import manifest from "../package.json" with { type: "json" };

test("registers every command that the server may offer to a shim", () => {
  const rows = readFileSync("../../docs/protocol.md", "utf8").matchAll(/^\| `(mdstep\.\w+)`/gm);
  const registered = manifest.contributes.commands.map(({ command }) => command);
  const missing = [...rows].map(([, name]) => name ?? "").filter((name) => !registered.includes(name));
  assert.deepEqual(missing, ["mdstep.answer"]);
});

test("lets a workspace set only what cannot approve or choose a program", () => {
  const settings = manifest.contributes.configuration.flatMap(({ properties }) =>
    Object.entries<{ scope: string } | undefined>(properties),
  );
  assert.deepEqual(
    settings.filter(([, setting]) => setting?.scope !== "machine").map(([name]) => name),
    ["mdstep.profile", "mdstep.stepTimeout", "mdstep.sandboxType", "mdstep.llmModel"],
  );
});
