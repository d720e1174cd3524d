//! Proposes a replacement for a failed step.

use schemars::JsonSchema;
use serde::Deserialize;

use super::draft::{ScriptCheck, finish_program, finish_script};
use super::{Assistant, Consultation, or_empty, prose, reason_in, unless_refused};
use crate::error::Result;
use crate::front::Front;
use crate::model::Prompt;
use crate::target::Target;
use crate::text::{clip, fenced};

/// From each end of the output.
const OUTPUT_LINES: usize = 10;
const MAX_LINE_BYTES: usize = 300;
const MAX_DIAGNOSIS_BYTES: usize = 1000;

/// A failed step, masked, as a model may see it.
#[derive(Debug, Clone, Default)]
pub struct Failure {
    pub task: String,
    pub target: Target,
    pub name: String,
    pub script: String,
    /// `None` for bash.
    pub language: Option<String>,
    pub status: Option<i32>,
    pub output: String,
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// Earlier proposals for this step, each with the user's feedback, the gate's refusal or how it failed.
    pub tried: Vec<(String, String)>,
}

#[derive(Debug, Clone)]
pub struct Repair {
    pub script: String,
    pub diagnosis: String,
}

#[derive(Deserialize, JsonSchema)]
struct Fix {
    /// Why the step failed.
    #[serde(default, deserialize_with = "or_empty")]
    diagnosis: String,
    /// The whole corrected step, in its own language and without a Markdown fence.
    #[serde(default, alias = "command", deserialize_with = "or_empty")]
    script: String,
    /// Why no command can fix the step; otherwise null.
    refusal: Option<String>,
}

impl Assistant {
    /// Proposes one replacement. The run loop shows it, counts the tries and notices repeats.
    pub async fn repair(&self, failure: &Failure, front: &dyn Front) -> Result<Repair> {
        let consultation = Consultation::begin(&self.settings, &self.masker, &failure.target, front).await?;
        let prompt = consultation.repair_prompt(failure).await?;
        let check = ScriptCheck::default();
        let fix = consultation.answer("Repairing", prompt, |fix: &Fix| fix.validate(failure, &check)).await?;
        unless_refused(&fix.refusal)?;
        let diagnosis = clip(&prose::one_line(&fix.diagnosis), MAX_DIAGNOSIS_BYTES);
        let finish = if failure.language.is_some() { finish_program } else { finish_script };
        Ok(Repair { script: finish(&fix.script), diagnosis })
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
            "The step \"{}\":\n{}failed with {status} and this output:\n{}{}Correct the step.{}",
            prose::one_line(&failure.name),
            fenced(failure.language.as_deref().unwrap_or("bash"), &failure.script),
            fenced("", &ends_of(&output, MAX_LINE_BYTES.min(share / OUTPUT_LINES))),
            self.earlier_tries(&failure.tried, share),
            failure
                .language
                .as_ref()
                .map(|language| format!(
                    " It is {language}, not bash, and the script must be {language} too."
                ))
                .unwrap_or_default(),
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
    fn validate(&self, failure: &Failure, check: &ScriptCheck) -> Result<(), String> {
        match &failure.language {
            _ if reason_in(&self.refusal).is_some() => Ok(()),
            None => check.validate(&self.script),
            Some(language) if self.script.trim().is_empty() => Err(format!("the script holds no {language}")),
            Some(_) => Ok(()),
        }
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
