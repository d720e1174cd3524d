// The language client, told that this extension is a shim.
import * as vscode from "vscode";
import {
  type ClientCapabilities,
  type DynamicFeature,
  ExecuteCommandRequest,
  LanguageClient,
  MessageType,
  ShowMessageNotification,
  type StaticFeature,
  TextDocumentContentRequest,
} from "vscode-languageclient/node";
import { PROTOCOL_VERSION } from "../protocol";
import { withoutLinks } from "../text";

/** Commands and the output document must outlive a server, so the extension registers them itself. */
const REPLACED_FEATURES: string[] = [ExecuteCommandRequest.method, TextDocumentContentRequest.method];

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
    this.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      const text = withoutLinks(message);
      if (type === MessageType.Error) void vscode.window.showErrorMessage(text);
      else if (type === MessageType.Warning) void vscode.window.showWarningMessage(text);
      else void vscode.window.showInformationMessage(text);
    });
  }
}
