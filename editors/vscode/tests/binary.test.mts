// Which binary the extension starts, among real programs.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { after, test } from "node:test";
import { findBinary } from "../src/server/binary.ts";

const root = mkdtempSync(path.join(tmpdir(), "mdstep-"));
after(() => rmSync(root, { recursive: true }));

/** The folder, `bin` or `server`, of the binary chosen among those that print these versions. */
async function chosen(versions: { bin?: string; server?: string }): Promise<string> {
  const home = mkdtempSync(path.join(root, "home-"));
  Object.assign(process.env, { HOME: home, PATH: path.join(home, "bin") });
  // No process has this id, so no other PATH is found.
  Object.defineProperty(process, "ppid", { value: 0 });
  for (const [folder, version] of Object.entries(versions)) {
    mkdirSync(path.join(home, folder));
    const mode = folder === "server" ? 0o644 : 0o755;
    writeFileSync(path.join(home, folder, "mdstep"), `#!/bin/sh\necho ${version}\n`, { mode });
  }
  return path.basename(path.dirname(await findBinary("", home)));
}

test("starts the newest binary that works, and the installed one in a tie", async () => {
  assert.equal(await chosen({ server: "mdstep 0.1.0" }), "server");
  assert.equal(await chosen({ bin: "mdstep 0.1.0", server: "mdstep 0.1.0" }), "bin");
  assert.equal(await chosen({ bin: "mdstep 0.10.0", server: "mdstep 0.9.0" }), "bin");
  assert.equal(await chosen({ bin: "mdstep 0.9.0", server: "mdstep 0.10.0" }), "server");
  assert.equal(await chosen({ bin: "mdstep 0.1.0", server: "; exit 126" }), "bin");
  await assert.rejects(chosen({ bin: "another program" }), /is not a working mdstep/);
  await assert.rejects(chosen({}), /was not found.*mdstep\.path/);
});
