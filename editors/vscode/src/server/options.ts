// VS Code's settings and secret storage, as the variables that the server reads.
import * as vscode from "vscode";
import manifest from "../../package.json";
import type { Options } from "../protocol";

type Variables = Record<string, unknown>;

const SECRETS = [
  { label: "OpenAI", description: "OPENAI_API_KEY" },
  { label: "OpenRouter", description: "OPENROUTER_API_KEY" },
  { label: "Gemini", description: "GEMINI_API_KEY" },
  { label: "Tavily web search", description: "TAVILY_API_KEY" },
  { label: "The team's plan cache", description: "SINGLESTORE_PASSWORD" },
];

/** Each of these is a variable in camel case. */
const SETTINGS = manifest.contributes.configuration
  .flatMap((section) => Object.keys(section.properties))
  .map((key) => key.replace("mdstep.", ""))
  .filter((name) => name !== "path" && name !== "variables");

export async function readOptions(secrets: vscode.SecretStorage): Promise<Options> {
  const settings = variablesAt("globalValue");
  for (const { description: variable } of SECRETS) {
    // A machine with no keyring has no keys, and still runs steps.
    const value = await secrets.get(variable).then(undefined, () => undefined);
    if (value) settings[variable] = value;
  }
  return {
    settings,
    workspaceSettings: variablesAt("workspaceValue"),
    auditOnly: !vscode.workspace.isTrusted,
  };
}

/** Says what was done, if anything. */
export async function setApiKey(secrets: vscode.SecretStorage): Promise<string | undefined> {
  const secret = await vscode.window.showQuickPick(SECRETS, { title: "mdstep: Set API Key" });
  if (!secret) return undefined;
  const value = await vscode.window.showInputBox({
    title: secret.description,
    prompt: "It is kept in VS Code's secret storage. Leave it empty to remove the stored one.",
    password: true,
    ignoreFocusOut: true,
  });
  if (value === undefined) return undefined;
  await (value.trim() ? secrets.store(secret.description, value.trim()) : secrets.delete(secret.description));
  return `${secret.description} was ${value.trim() ? "saved" : "removed"}.`;
}

/** Only what was set, so that a default here never hides the user's configuration file. */
function variablesAt(layer: "globalValue" | "workspaceValue"): Variables {
  const configuration = vscode.workspace.getConfiguration("mdstep");
  const variables = { ...configuration.inspect<Variables>("variables")?.[layer] };
  for (const name of SETTINGS) {
    const value = configuration.inspect(name)?.[layer];
    if (value !== undefined) variables[name.replace(/[A-Z]/g, "_$&").toUpperCase()] = value;
  }
  return variables;
}
