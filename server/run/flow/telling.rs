//! What the shell is told about a step beyond its script, and what the user is told about its failure.

use std::time::Duration;

use super::Run;
use super::execution::Attempt;
use crate::front::Detail;
use crate::gate::Deed;
use crate::run::halt::{Flow, Halt};
use crate::run::task::Task;
use crate::shell::{Ending, Failure, StepEnd, StepOptions};
use crate::syntax;
use crate::text::{clip, count, has_word, one_line};

const SHOWN_BYTES: usize = 120;
const SHOWN_LINES: usize = 3;

impl Run<'_> {
    pub(super) fn step_options(&self, task: &Task, timeout: Option<Duration>) -> StepOptions {
        let steps = &self.guide.document.steps;
        let later = task.index.and_then(|index| steps.get(index + 1..)).unwrap_or_default();
        let name = task.attributes.name.as_deref().filter(|name| *name == name.to_ascii_uppercase());
        let is_used = name.is_some_and(|name| later.iter().any(|step| has_word(&step.script, name)))
            || later.first().is_some_and(|next| has_word(&next.script, "__"));
        // Innovation Engine compares standard output alone.
        let expectation = task.source(&self.guide.document).and_then(|step| step.expectation.as_ref());
        let is_compared = expectation.is_some_and(|it| it.similarity.is_some() || it.pattern.is_some());
        let reader = later
            .first()
            .filter(|next| next.attributes.interpreter.is_none() && syntax::reads_status(&next.script));
        // Only a step that really comes next can handle the status.
        let comes_next = |id: &str| self.tasks_ahead().first().is_some_and(|next| next.step.id == id);
        StepOptions {
            timeout,
            keeps_output: is_used || is_compared,
            status_is_read: reader.is_some_and(|reader| comes_next(&reader.id)),
            watched: if task.is_bash() {
                self.engine.masker().learn_script(&task.script)
            } else {
                Vec::new()
            },
        }
    }

    /// Names the command at which the step stopped, and what that left undone.
    pub(super) fn describe_failure(&self, task: &Task, end: &StepEnd) -> Vec<String> {
        // The script of a file or of statements is mdstep's own.
        let Some(failure) = end.failure.as_ref().filter(|_| task.deed == Deed::Script) else {
            return Vec::new();
        };
        let show =
            |text: &str| format!("`{}`", clip(&one_line(&self.engine.masker().mask(text)), SHOWN_BYTES));
        let verb = if matches!(end.ending, Ending::Status(_)) { "failed" } else { "was running" };
        let mut notes = vec![format!("{}: {} {verb}.", self.line_of(task, failure), show(&failure.command))];
        if !failure.not_run.is_empty() {
            let mut lines: Vec<String> =
                failure.not_run.iter().take(SHOWN_LINES).map(|line| show(line)).collect();
            let more = failure.not_run.len() - lines.len();
            lines.extend((more > 0).then(|| format!("and {}", count(more, "more line"))));
            notes.push(format!("Not run: {}.", lines.join(", ")));
        }
        notes.extend(failure.needs_rc_files.iter().map(|command| {
            format!(
                "{command} comes from your shell's start-up files. Set LOAD_RC_FILES=1 to have them read."
            )
        }));
        notes
    }

    /// After a command was missing that start-up files define.
    pub(super) async fn offer_rc_files(&mut self, task: &Task, attempt: &Attempt) -> Flow {
        let failure = attempt.end.failure.as_ref().filter(|_| self.is_attended());
        let Some(command) = failure.and_then(|failure| failure.needs_rc_files.as_ref()) else {
            return Ok(());
        };
        let title = format!("{command} is missing. Read your profile and ~/.bashrc into this shell?");
        if self.front.choose(&title, Detail::None, &["Yes", "No"]).await.ok_or_else(Halt::quit)? == 0 {
            let shell = &mut self.shells.on(&task.target)?.shell;
            shell.load_rc_files().await?;
            let state = shell.state();
            self.shells.learn(&state);
        }
        Ok(())
    }

    /// In the guide, unless the script is no longer the guide's. Values that are filled in add lines only at its top.
    fn line_of(&self, task: &Task, failure: &Failure) -> String {
        let document = &self.guide.document;
        let in_guide = task.source(document).filter(|_| !task.is_amended).and_then(|step| {
            let added = task.script.lines().count().checked_sub(step.script.lines().count())?;
            let start =
                step.script.split_inclusive('\n').take(failure.line.checked_sub(added)?).map(str::len).sum();
            Some(document.line(step.locate(start..start).start))
        });
        in_guide
            .map_or_else(|| format!("Line {} of the script", failure.line + 1), |line| format!("Line {line}"))
    }
}
