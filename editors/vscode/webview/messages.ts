// What the extension and the prompt's webview say to each other.

export interface ToPage {
  /** Tells this page from the one before, so that a late click cannot answer it. */
  serial: number;
  html: string;
  typing: boolean;
}

export type FromPage =
  | { kind: "loaded" }
  | { kind: "keyboard"; held: boolean }
  | { kind: "choice"; serial: number; index: number }
  | { kind: "cancel" | "compare"; serial: number };
