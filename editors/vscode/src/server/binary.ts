// Finds the mdstep binary.
import { execFile } from "node:child_process";
import { accessSync, chmodSync, constants, existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";

const VERSION_TIMEOUT_MS = 10_000;

/**
 * The configured binary; or else the newer of the installed and the bundled one. The installed one wins a tie, so
 * that the editor and the terminal agree.
 */
export async function findBinary(configured: string, extensionPath: string): Promise<string> {
  if (configured) {
    const found = resolve(configured.replace(/^~(?=\/)/, homedir()));
    if (!found) throw new Error(`The setting mdstep.path is "${configured}", but there is no such program.`);
    return found;
  }
  const candidates = [resolve("mdstep"), bundled(extensionPath)].filter((binary) => binary !== undefined);
  const versions = await Promise.all(candidates.map(versionOf));
  const newest = versions.toSorted((a, b) => b.localeCompare(a, "en", { numeric: true }))[0];
  const binary = newest && candidates[versions.indexOf(newest)];
  if (binary) return binary;
  if (process.platform === "win32")
    throw new Error("mdstep needs Linux or macOS. Reopen this folder in WSL.");
  const problem = candidates[0]
    ? `${candidates[0]} is not a working mdstep`
    : "The mdstep program was not found";
  throw new Error(
    `${problem}. Install it with "cargo install", or give its path in the setting mdstep.path.`,
  );
}

/** Never looks in a relative folder, where a repository could have put a program. */
function resolve(program: string): string | undefined {
  const lists = [process.env.PATH ?? "", pathAtLaunch(), path.join(homedir(), ".cargo", "bin")];
  const folders = lists.flatMap((list) => list.split(path.delimiter));
  const places = program.includes(path.sep) ? [program] : folders.map((folder) => path.join(folder, program));
  return places.find((place) => path.isAbsolute(place) && isExecutable(place));
}

/** A remote VS Code gives extensions a login shell's PATH, and Debian's profile drops the one it was started with. */
function pathAtLaunch(): string {
  try {
    return /(?:^|\0)PATH=([^\0]*)/.exec(readFileSync(`/proc/${process.ppid}/environ`, "utf8"))?.[1] ?? "";
  } catch {
    return "";
  }
}

function bundled(extensionPath: string): string | undefined {
  const binary = path.join(extensionPath, "server", "mdstep");
  try {
    // Some installers drop file modes.
    if (existsSync(binary) && !isExecutable(binary)) chmodSync(binary, 0o755);
  } catch {
    return undefined;
  }
  return isExecutable(binary) ? binary : undefined;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Empty for a program that does not run here or is not mdstep. */
async function versionOf(binary: string): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)(binary, ["--version"], { timeout: VERSION_TIMEOUT_MS });
    return /^mdstep (\d+\.\d+\.\d+)/.exec(stdout)?.[1] ?? "";
  } catch {
    return "";
  }
}
