// The language client, told that this extension is a shim.
import * as vscode from "vscode";
import {
  type ClientCapabilities,
  type DynamicFeature,
  ExecuteCommandRequest,
  LanguageClient,
  MessageType,
  ShowMessageNotification,
  type ShowMessageParams,
  type StaticFeature,
  TextDocumentContentRequest,
} from "vscode-languageclient/node";
import { PROTOCOL_VERSION } from "../protocol";
import { withoutLinks } from "../text";

/** Commands and the output document must outlive a server, so the extension registers them itself. */
const REPLACED_FEATURES: string[] = [ExecuteCommandRequest.method, TextDocumentContentRequest.method];

/** A message that names one of these gets its button. */
const REMEDIES = [
  { sign: /_API_KEY\b/, title: "Set API Key", command: "mdstep.setApiKey", arguments: [] },
  {
    sign: /\bthe setting [A-Z]|_(BASE_URL|MODEL|PROVIDER|TIMEOUT)/,
    title: "Open Settings",
    command: "workbench.action.openSettings",
    arguments: ["mdstep"],
  },
  { sign: /“Trust this folder/, title: "Trust", command: "mdstep.trust", arguments: [] },
];

export class Client extends LanguageClient {
  get protocolVersion(): number | undefined {
    const experimental = this.initializeResult?.capabilities.experimental as
      { mdstep?: { version?: number } } | undefined;
    return experimental?.mdstep?.version;
  }

  override registerFeature(feature: StaticFeature | DynamicFeature<unknown>): void {
    if ("registrationType" in feature && REPLACED_FEATURES.includes(feature.registrationType.method)) return;
    super.registerFeature(feature);
  }

  announceShim(): void {
    this.registerFeature({
      fillClientCapabilities(capabilities: ClientCapabilities) {
        capabilities.experimental = { mdstep: { version: PROTOCOL_VERSION } };
      },
      getState: () => ({ kind: "static" }),
      initialize: () => undefined,
      clear: () => undefined,
    });
    this.onNotification(ShowMessageNotification.type, (params) => void show(params));
  }
}

async function show({ type, message }: ShowMessageParams): Promise<void> {
  const { showErrorMessage, showWarningMessage, showInformationMessage } = vscode.window;
  const remedies = REMEDIES.filter(({ sign }) => sign.test(message));
  const notify =
    type === MessageType.Error
      ? showErrorMessage
      : type === MessageType.Warning
        ? showWarningMessage
        : showInformationMessage;
  const remedy = await notify(withoutLinks(message), ...remedies);
  if (remedy) await vscode.commands.executeCommand(remedy.command, ...remedy.arguments);
}
