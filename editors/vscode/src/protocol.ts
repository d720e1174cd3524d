// Generated from server/lsp/protocol: UPDATE_GENERATED=1 cargo test --test lsp generated
import * as lsp from "vscode-languageclient";

export const PROTOCOL_VERSION = 1;
export const OUTPUT_SCHEME = "mdstep-output";

/** The result of every command. It comes at once, and the work goes on in the background. */
export interface Accepted {
  /** The URI of the runbook's output document. */
  output: string;
}

export interface Answered {
  choice?: number | null;
  text?: string | null;
}

export interface Approve {
  id: number;
  uri: string;
  /** The name of its file. */
  runbook: string;
  /** Such as "2. Install". */
  title: string;
  /** Plain text, with a line for each paragraph and code in backticks. */
  prose: string;
  script: string;
  hash: string;
  /** Of the script, such as "bash" or "python". */
  language: string;
  risk: Risk;
  findings: Reason[];
  /** Why it cannot run as it is. */
  forbidden: string | null;
  /** The folder, the target, and the like. */
  details: Row[];
  /** The script that a repair would replace. */
  replaces: string | null;
  /** From that script to this one, unified. */
  diff: string | null;
  choices: Button[];
  /** Whether the run has further steps. */
  more: boolean;
}

export interface Approved {
  choice: string;
  hash: string;
}

/** The one argument of every command. */
export interface Argument {
  /** The runbook, or its output document. */
  uri?: string;
  /** A step's id. Without it, the step at `range`. */
  step?: string | null;
  /** The cursor or the selection. */
  range?: lsp.Range | null;
  /** Of the text that was on offer. If that has changed, nothing runs. */
  hash?: string | null;
  /** A command, task, URL or answer. It is asked for when absent. */
  text?: string | null;
}

export type Ask = {
  id: number;
  uri: string | null;
  title: string;
  /** Plain text, perhaps several lines. */
  detail: string | null;
  diff: Diff | null;
  /** It asks what to do about a step that failed, so the runbook should stay in view. */
  afterFailure: boolean;
  /** No single key may choose the first option: the user clicks it, or types "yes". */
  guarded: boolean;
} & (
  // Answered by `choice`, an index.
  | { kind: "choose"; options: string[] }
  // Answered by `text`.
  | { kind: "line"; default: string | null; secret: boolean }
  // Answered by `text`, from a real buffer.
  | { kind: "edit"; text: string; language: string }
);

export interface Button {
  /** Such as "run", "edit", "skip" or "quit". mdstep/ask follows one that needs more. */
  choice: string;
  title: string;
  key: string;
  /** No single key may choose it: the user clicks it, or types "yes". */
  guarded: boolean;
  /** Present on the choices that belong behind "More". */
  meaning: string | null;
}

export interface Cursor {
  /** Without it, only what needs no runbook is listed. */
  uri?: string | null;
  range?: lsp.Range | null;
}

export interface Diff {
  before: string;
  after: string;
  unified: string;
}

export interface Dismiss {
  id: number;
}

export interface Document {
  uri: string;
}

/** Secrets are masked. `before` is empty for a new file. */
export interface FileChange {
  path: string;
  before: string;
  after: string;
}

/** A shim sends this as `capabilities.experimental.mdstep`, and the server always answers with its own. When the versions differ, the server says so and treats the client as having no shim. */
export interface Handshake {
  version: number;
}

/** `initializationOptions`, and `settings.mdstep` of workspace/didChangeConfiguration, which replaces them whole. */
export interface Options {
  /** The user's own settings and API keys, by variable name. They are as strong as flags. */
  settings?: Record<string, unknown>;
  /** From files in the repository. They can only tighten. */
  workspaceSettings?: Record<string, unknown>;
  /** Restricted Mode: nothing runs, and no model is called. */
  auditOnly?: boolean;
}

/** Keep the lines, which start empty, and apply the changes in order. */
export interface Output {
  uri: string;
  output: string;
  changes: Splice[];
}

export interface OutputLine {
  uri: string;
  line: number;
}

export type Phase = "idle" | "running" | "passed" | "failed" | "interrupted" | "skipped" | "refused" | "unknown";

export interface Reason {
  rule: string;
  risk: Risk;
  message: string;
  /** In the script. */
  line: number;
  /** It tells little, so it belongs behind "More". */
  routine: boolean;
}

export interface Rehearsed {
  uri: string;
  files: FileChange[];
}

export type Risk = "low" | "medium" | "high" | "blocked";

export interface Row {
  label: string;
  value: string;
}

export interface ShowOutput {
  uri: string;
  output: string;
  line: number | null;
}

/** `lines.splice(start, remove, ...lines)`. */
export interface Splice {
  start: number;
  remove: number;
  lines: string[];
}

export interface State {
  uri: string;
  output: string;
  /** Of the runbook. */
  version: number | null;
  /** Such as "Running 2/5: Install". Empty when the document has no steps. */
  status: string;
  target: string;
  busy: boolean;
  /** An approval or a question is open. */
  asking: boolean;
  /** The id of the step that is running or waits for approval. */
  current: string | null;
  /** A program waits for input: offer the terminal. */
  waiting: Waiting | null;
  steps: Step[];
}

export interface Step {
  id: string;
  number: number;
  name: string;
  /** Such as "2. Install". */
  title: string;
  section: string | null;
  /** The first line of its script that is no comment. */
  command: string;
  /** Null for the runbook's own target. */
  host: string | null;
  line: number;
  endLine: number;
  risk: Risk;
  state: Phase;
  /** Since it ran. */
  edited: boolean;
  /** Such as "failed with status 2 in 0.4 s". Empty when idle. */
  label: string;
}

export interface TerminalSize {
  uri: string;
  rows: number;
  columns: number;
}

export interface TerminalText {
  uri: string;
  text: string;
}

export type Waiting = "input" | "secret";

/** Any reply but a listed choice with the same hash is `quit`. */
export const approve = new lsp.RequestType<Approve, Approved | null, void>("mdstep/approve");

/** Null dismisses the question. */
export const ask = new lsp.RequestType<Ask, Answered | null, void>("mdstep/ask");

/** Close this prompt, whose answer is no longer wanted. */
export const dismiss = new lsp.NotificationType<Dismiss>("mdstep/dismiss");

/** Sent on opening a runbook, and whenever any of it changes. */
export const state = new lsp.NotificationType<State>("mdstep/state");

/** At most 20 a second, each of bounded size. */
export const output = new lsp.NotificationType<Output>("mdstep/output");

/** Show the output document beside the runbook, without taking focus. */
export const showOutput = new lsp.NotificationType<ShowOutput>("mdstep/showOutput");

/** The text files that a rehearsal would create or modify. Its report follows in the output. */
export const rehearsed = new lsp.NotificationType<Rehearsed>("mdstep/rehearsed");

/** What the program wrote, escape codes included and secrets masked. */
export const terminalOutput = new lsp.NotificationType<TerminalText>("mdstep/terminalOutput");

/** What can be done here and now, the most fitting first. Send the chosen one to workspace/executeCommand. */
export const actions = new lsp.RequestType<Cursor, lsp.Command[], void>("mdstep/actions");

/** The step that a line of the output document belongs to. */
export const source = new lsp.RequestType<OutputLine, lsp.Location | null, void>("mdstep/source");

/** Sent again on each resize. The first replays the running step's recent output. */
export const terminalAttach = new lsp.NotificationType<TerminalSize>("mdstep/terminalAttach");

/** Keys, which are dropped unless a step is running. */
export const terminalInput = new lsp.NotificationType<TerminalText>("mdstep/terminalInput");

/** The terminal was closed. */
export const terminalDetach = new lsp.NotificationType<Document>("mdstep/terminalDetach");
