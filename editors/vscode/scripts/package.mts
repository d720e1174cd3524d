// Makes the .vsix: npm run package -- [--target linux-x64] [--server PATH | --no-server] [--out FILE]
import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import * as path from "node:path";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";

const ROOT = path.resolve("../..");
const SOURCES = ["server", "prompts", "config", "Cargo.lock"];
const LICENCES = ["LICENSE-MIT", "LICENSE-APACHE"];

const { values: flags } = parseArgs({
  options: {
    target: { type: "string" },
    server: { type: "string" },
    "no-server": { type: "boolean" },
    out: { type: "string" },
  },
});

/** npm changes to this folder, but the user's paths are relative to where they typed the command. */
function fromCaller(file: string): string {
  return path.resolve(process.env.INIT_CWD ?? ".", file);
}

function lastChange(file: string): number {
  const entry = statSync(file, { throwIfNoEntry: false });
  if (!entry?.isDirectory()) return entry?.mtimeMs ?? 0;
  return Math.max(0, ...readdirSync(file).map((name) => lastChange(path.join(file, name))));
}

/** Cargo's own build, unless the sources have changed since: a stale server would be worse than none. */
function builtServer(): string | undefined {
  const folder = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
  const sourcesChanged = Math.max(...SOURCES.map((source) => lastChange(path.join(ROOT, source))));
  const builds = ["release", "debug"]
    .map((profile) => path.join(folder, profile, "mdstep"))
    .filter(existsSync);
  const fresh = builds.find((build) => lastChange(build) >= sourcesChanged);
  if (!fresh && builds[0]) console.warn(`${builds[0]} is older than its sources, so it is left out.`);
  return fresh;
}

function chooseServer(): string | undefined {
  if (flags.server) return fromCaller(flags.server);
  // This machine's build may not be for the target.
  return (flags["no-server"] ?? flags.target) ? undefined : builtServer();
}

const server = chooseServer();
if (server && !existsSync(server)) {
  console.error(`There is no server at ${server}. Build it first, or leave out --server.`);
  process.exit(2);
}

rmSync("server", { recursive: true, force: true });
if (server) {
  mkdirSync("server");
  copyFileSync(server, "server/mdstep");
  chmodSync("server/mdstep", 0o755);
}
console.log(server ? `Bundling ${server}.` : "Bundling no server: the extension will find mdstep on PATH.");
for (const licence of LICENCES) copyFileSync(path.join(ROOT, licence), licence);
try {
  await createVSIX({
    ...(flags.target && { target: flags.target }),
    packagePath: flags.out ? fromCaller(flags.out) : `mdstep${flags.target ? `-${flags.target}` : ""}.vsix`,
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });
} finally {
  for (const copy of ["server", ...LICENCES]) rmSync(copy, { recursive: true, force: true });
}
