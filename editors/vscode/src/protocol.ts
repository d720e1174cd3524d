// The messages of docs/protocol.md. Lines start at 0.
import {
  type Command,
  type Location,
  NotificationType,
  type Range,
  RequestType,
} from "vscode-languageclient";

export const PROTOCOL_VERSION = 1;
export const OUTPUT_SCHEME = "mdstep-output";

export type Risk = "low" | "medium" | "high" | "blocked";
export type StepState = "idle" | "running" | "passed" | "failed" | "skipped" | "refused" | "unknown";
export type Variables = Record<string, unknown>;

export interface Options {
  settings: Variables;
  workspaceSettings: Variables;
  auditOnly: boolean;
}

export interface Argument {
  uri?: string;
  step?: string;
  range?: Range;
}

export interface Approve {
  id: number;
  uri: string;
  title: string;
  prose: string;
  script: string;
  language?: string;
  hash: string;
  risk: Risk;
  findings: { rule: string; risk: Risk; message: string; line: number }[];
  forbidden: string | null;
  details: { label: string; value: string }[];
  replaces: string | null;
  diff: string | null;
  choices: { choice: string; title: string; key: string }[];
}

export type Ask = {
  id: number;
  uri: string | null;
  title: string;
  detail: string | null;
  diff: { before: string; after: string; unified: string } | null;
} & (
  | { kind: "choose"; options: string[] }
  | { kind: "line"; default: string | null; secret: boolean }
  | { kind: "edit"; text: string; language: string }
);

export type AskOf<Kind> = Extract<Ask, { kind: Kind }>;
export type ApproveResult = { choice: string; hash: string } | null;
export type AskResult = { choice: number } | { text: string } | null;

export interface Step {
  id: string;
  number: number;
  title: string;
  name: string;
  section: string | null;
  line: number;
  endLine: number;
  risk: Risk;
  state: StepState;
  edited: boolean;
  label: string;
}

export interface State {
  uri: string;
  output: string;
  version: number;
  status: string;
  target: string;
  busy: boolean;
  waiting: "input" | "secret" | null;
  steps: Step[];
}

export interface Output {
  uri: string;
  output: string;
  changes: { start: number; remove: number; lines: string[] }[];
}

export interface ShowOutput {
  uri: string;
  output: string;
  line: number | null;
}

export interface TerminalText {
  uri: string;
  text: string;
}

export const approve = new RequestType<Approve, ApproveResult, void>("mdstep/approve");
export const ask = new RequestType<Ask, AskResult, void>("mdstep/ask");
export const dismiss = new NotificationType<{ id: number }>("mdstep/dismiss");
export const state = new NotificationType<State>("mdstep/state");
export const output = new NotificationType<Output>("mdstep/output");
export const showOutput = new NotificationType<ShowOutput>("mdstep/showOutput");
export const terminalOutput = new NotificationType<TerminalText>("mdstep/terminalOutput");

export const actions = new RequestType<Argument, Command[], void>("mdstep/actions");
export const source = new RequestType<{ uri: string; line: number }, Location | null, void>("mdstep/source");
export const terminalAttach = new NotificationType<{ uri: string; rows: number; columns: number }>(
  "mdstep/terminalAttach",
);
export const terminalInput = new NotificationType<TerminalText>("mdstep/terminalInput");
export const terminalDetach = new NotificationType<{ uri: string }>("mdstep/terminalDetach");
