// Tests that share one window, since starting VS Code is the slow part.
import { test } from "node:test";
import type { Editor } from "./editor.mts";

type Scenario<File> = (name: string, file: File, body: () => Promise<void>) => void;

/** Each starts with its file open, and leaves no editor behind. */
export function scenariosIn<File extends string>(editor: Editor): Scenario<File> {
  return (name, file, body) => {
    test(name, { skip: !name.includes(process.env.ONLY ?? "") }, async (context) => {
      // As a hook, so that its own failure does not hide the scenario's.
      context.after(async () => {
        await editor.shot(`end-of-${file}`);
        await editor.page.keyboard.press("Escape");
        await editor.command("File: Save All Files");
        await editor.page.locator(".tab.dirty").waitFor({ state: "detached" });
        await editor.command("View: Close All Editor Groups");
        await editor.page.locator(".tab").first().waitFor({ state: "detached" });
      });
      try {
        await editor.open(file);
        await body();
      } catch (cause) {
        throw new Error(await editor.describe(), { cause });
      }
    });
  };
}
