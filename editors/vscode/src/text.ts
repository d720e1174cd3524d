// Keeps a runbook's text from being read as markup by VS Code's widgets.

/** Notifications turn `[text](command:…)` into a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** The status bar and quick picks turn `$(name)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
