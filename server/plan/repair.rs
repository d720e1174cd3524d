//! Proposes a replacement for a failed step.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::draft::{ScriptCheck, finish_script};
use super::{Assistant, Consultation, or_empty, prose, reason_in, unless_refused};
use crate::error::Result;
use crate::model::{Model, Prompt};
use crate::run::{Failure, Front, Repair, Repairer};
use crate::text::{clip, fenced};

/// From each end of the output.
const OUTPUT_LINES: usize = 10;
const MAX_LINE_BYTES: usize = 300;
const MAX_DIAGNOSIS_BYTES: usize = 1000;

#[derive(Deserialize, JsonSchema)]
struct Fix {
    /// Why the step failed.
    #[serde(default, deserialize_with = "or_empty")]
    diagnosis: String,
    /// The whole corrected step, as bash without a Markdown fence.
    #[serde(default, alias = "command", deserialize_with = "or_empty")]
    script: String,
    /// Why no command can fix the step; otherwise null.
    refusal: Option<String>,
}

impl Assistant {
    /// `None` with no provider.
    pub fn repairer(&self) -> Option<Arc<dyn Repairer>> {
        Model::from_settings(&self.settings).ok().map(|_| Arc::new(self.clone()) as _)
    }
}

#[async_trait::async_trait]
impl Repairer for Assistant {
    async fn propose(&self, failure: &Failure, front: &dyn Front) -> Result<Repair> {
        let consultation = Consultation::begin(&self.settings, &self.masker, &failure.target, front).await?;
        let prompt = consultation.repair_prompt(failure).await?;
        let check = ScriptCheck::default();
        let fix = consultation.answer("Repairing", prompt, |fix: &Fix| fix.validate(&check)).await?;
        unless_refused(&fix.refusal)?;
        let diagnosis = clip(&prose::one_line(&fix.diagnosis), MAX_DIAGNOSIS_BYTES);
        Ok(Repair { script: finish_script(&fix.script), diagnosis })
    }
}

impl Consultation<'_> {
    async fn repair_prompt(&self, failure: &Failure) -> Result<Prompt> {
        // A share of the budget for each part that may be cut.
        let share = self.model.prompt_budget() / 6;
        let steps = self.neighbours(failure, share);
        let task = clip(&self.masker.mask(&failure.task), share);
        let system = self.instructions("executor.md", &[("user_task", &task), ("plan", &steps)]);
        let output = self.masker.mask(&failure.output);
        let status = failure.status.map_or("no known status".to_owned(), |status| format!("status {status}"));
        let request = format!(
            "The step \"{}\":\n{}failed with {status} and this output:\n{}{}Correct the step.",
            prose::one_line(&failure.name),
            fenced("bash", &failure.script),
            fenced("", &ends_of(&output, MAX_LINE_BYTES.min(share / OUTPUT_LINES))),
            self.earlier_tries(&failure.tried, share),
        );
        let room = self.room_beside(&[&system, &request])?;
        let findings = self.search(&query(failure, &output), failure.tried.len(), room).await;
        Ok(Prompt { system, user: findings.text + &request, temperature: None })
    }

    fn neighbours(&self, failure: &Failure, room: usize) -> String {
        let Failure { before, after, .. } = failure;
        let each = room / (before.len() + after.len()).max(1);
        let show = |label: &str, script: &String| {
            format!("{label}:\n{}", fenced("bash", &clip(&self.masker.mask(script), each)))
        };
        let steps = before.iter().map(|script| show("Before", script));
        let steps: String = steps.chain(after.iter().map(|script| show("After", script))).collect();
        if steps.is_empty() { "(none)".to_owned() } else { steps }
    }

    /// The latest ones that fit, oldest first.
    fn earlier_tries(&self, tried: &[(String, String)], mut room: usize) -> String {
        let mut shown = Vec::new();
        for (script, result) in tried.iter().rev() {
            let script = fenced("bash", &clip(&self.masker.mask(script), room / 2));
            let result = clip(&ends_of(&self.masker.mask(result), room / 2), room / 2);
            let entry = format!("This was tried:\n{script}Result: {result}\n");
            room = room.saturating_sub(entry.len());
            shown.insert(0, entry);
            if room < MAX_LINE_BYTES {
                break;
            }
        }
        shown.concat()
    }
}

impl Fix {
    fn validate(&self, check: &ScriptCheck) -> Result<(), String> {
        if reason_in(&self.refusal).is_some() { Ok(()) } else { check.validate(&self.script) }
    }
}

/// The first and last lines, each within `line_bytes`.
fn ends_of(output: &str, line_bytes: usize) -> String {
    let output = output.trim_end();
    let left_out = output.lines().count().saturating_sub(2 * OUTPUT_LINES);
    let gap = (left_out > 0).then(|| format!("[{left_out} lines left out]"));
    let tail = output.lines().skip(OUTPUT_LINES + left_out).map(|line| clip(line, line_bytes));
    let head = output.lines().take(OUTPUT_LINES).map(|line| clip(line, line_bytes));
    head.chain(gap).chain(tail).collect::<Vec<_>>().join("\n")
}

/// The last line of output is usually the error.
fn query(failure: &Failure, output: &str) -> String {
    let error = output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    format!("{} {}", failure.name, clip(error, MAX_LINE_BYTES))
}
