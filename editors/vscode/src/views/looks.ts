// How a step's state and risk read, wherever they are shown.
import type { Phase, Risk, Step } from "../protocol";

export const LOOKS: Record<Phase, { icon: string; color: string }> = {
  idle: { icon: "circle-large-outline", color: "testing.iconUnset" },
  running: { icon: "loading~spin", color: "progressBar.background" },
  passed: { icon: "pass", color: "testing.iconPassed" },
  failed: { icon: "error", color: "testing.iconFailed" },
  skipped: { icon: "debug-step-over", color: "testing.iconSkipped" },
  interrupted: { icon: "debug-stop", color: "testing.iconSkipped" },
  refused: { icon: "circle-slash", color: "testing.iconErrored" },
  unknown: { icon: "question", color: "testing.iconQueued" },
};

export const WANTED = { input: "input", secret: "a password" };

export function describeRisk(risk: Risk): string {
  return risk === "blocked" ? risk : `${risk} risk`;
}

export function describe(step: Step): string {
  return step.label || describeRisk(step.risk);
}
