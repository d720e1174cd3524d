// Bundles the extension into dist/, with the webview's script and style inlined.
import { build } from "esbuild";

async function inline(entry: string): Promise<string> {
  const { outputFiles } = await build({ entryPoints: [entry], bundle: true, minify: true, write: false });
  return JSON.stringify(outputFiles.map((file) => file.text).join(""));
}

await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  keepNames: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
  define: {
    WEBVIEW_SCRIPT: await inline("webview/prompt.ts"),
    WEBVIEW_STYLE: await inline("webview/prompt.css"),
  },
});
