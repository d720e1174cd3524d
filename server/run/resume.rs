//! Goes on from the first unfinished step of the last run, with the shell's state put back.

use std::path::Path;

use super::Subject;
use super::agenda::Item;
use super::flow::{Flow, Run};
use super::task::Task;
use crate::audit::Risk;
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::gate::Origin;
use crate::store::journal::{Journal, Past};
use crate::target::Target;
use crate::text::has_word;

/// Whether the file's last run stopped before its end.
pub fn can_resume(file: &Path, settings: &Settings) -> bool {
    let path = Journal::path(settings, &Subject { file: Some(file.to_owned()), ..Subject::default() });
    let past = path.and_then(|path| Past::read(&path).ok()?);
    past.is_some_and(|past| !past.complete && !past.scope.inside.is_empty())
}

impl Run<'_> {
    pub(super) fn load_journal(&self) -> Result<Option<Past>> {
        if !self.request.options.resume {
            return Ok(None);
        }
        let path = Journal::path(&self.request.settings, &self.request.subject);
        path.as_deref().map(Journal::check_idle).transpose()?;
        let past = path.map(|path| Past::read(&path)).transpose()?.flatten();
        past.map(Some)
            .ok_or_else(|| Error::bad_input("There is no earlier run to resume. Run it without --resume."))
    }

    pub(super) async fn resume_from(&mut self, past: &Past) -> Result<()> {
        if past.complete {
            self.front.info("The last run reached its end, so there is nothing to resume.");
            self.agenda.items.clear();
            return Ok(());
        }
        let shell_survives = !self.session.memory.lock().passed.is_empty();
        self.session.memory.lock().hosts.extend(past.scope.hosts.clone());
        for (name, text) in &past.inputs {
            if !self.inputs.values.contains_key(name) {
                self.inputs.set(name, text.clone(), false, &self.session.masker);
            }
        }
        let again = if shell_survives { Vec::new() } else { self.recover_secrets(past).await? };
        // Background steps ended with the run that started them.
        let is_behind = |task: &Task| {
            let is_done = past.done.contains(&task.step.id)
                && !task.attributes.background
                && !again.contains(&task.step.id);
            is_done || past.scope.outside.contains(&task.step.id)
        };
        let document = self.document;
        let reached = |item: &&Item| matches!(item, Item::Task(task) if past.done.contains(&task.step.id));
        let reached = self.agenda.items.iter().rfind(reached).map_or(0, |item| item.offset(document));

        let mut done = 0;
        for mut item in std::mem::take(&mut self.agenda.items) {
            match &mut item {
                Item::Task(task) if past.scope.outside.contains(&task.step.id) => continue,
                Item::Task(task) if is_behind(task) => {
                    done += 1;
                    self.skip_quietly(task, "An earlier run did it.");
                    continue;
                }
                Item::Task(task) => self.flag_repeat(task, past),
                question if question.offset(document) < reached => continue,
                _ => {}
            }
            self.agenda.items.push_back(item);
        }
        if let Some(next) = self.agenda.tasks().next() {
            self.front.info(&format!(
                "Resuming at {}. Steps that are done and will not run again: {done}.",
                next.step
            ));
        }
        if self.agenda.tasks().any(|task| task.attributes.always) {
            self.front.warn(
                "The last run's `always` steps may have cleaned up what the steps that are done had made.",
            );
        }
        if !shell_survives {
            self.restore = past.state.clone();
        }
        Ok(())
    }

    /// Puts an earlier shell's folder, variables and functions into this target's new one, through the gate.
    pub(super) async fn restore_state(&mut self, target: &Target) -> Flow {
        let Some(mut change) = self.restore.remove(&target.label()) else { return Ok(()) };
        let mut secrets = change.withhold_secrets(&self.session.masker);
        let given_again =
            self.inputs.secrets_to_restore.iter().filter(|(name, _)| change.withheld.contains(name));
        secrets.extend(given_again.cloned());
        if change.is_empty() && secrets.is_empty() {
            return Ok(());
        }
        if matches!(target, Target::Sandbox(_)) {
            self.front
                .warn("This is a new sandbox: files that earlier steps made inside the last one are gone.");
        }
        let script = format!("# As the last shell was left\n{}", change.script());
        let task = Task::of_script("Restore the shell's state", &script, Origin::Document);
        self.see_through(Task { target: target.clone(), variables: secrets, internal: true, ..task }).await
    }

    /// Says so when a step may have had its effect already.
    fn flag_repeat(&self, task: &mut Task, past: &Past) {
        let note = if past.cut_off.contains(&task.step.id) {
            "was cut off in the last run, so part of it may have been done. It runs again from its first line"
        } else if !past.scope.inside.is_empty() && !past.scope.inside.contains(&task.step.id) {
            "is new or was edited since the last run, so it runs"
        } else {
            return;
        };
        self.front.warn(&format!("Line {}: {} {note}.", task.step.line, task.step));
        task.details.push(("Resumed".to_owned(), format!("It {note}.")));
    }

    /// Secrets are not journaled. Gets them again, and returns the ids of the steps that must run again to set theirs.
    async fn recover_secrets(&mut self, past: &Past) -> Result<Vec<String>> {
        let mut again = Vec::new();
        for name in past.state.values().flat_map(|change| &change.withheld) {
            if let Some(value) = self.inputs.values.get(name) {
                let given = (name.clone(), value.text.clone());
                self.inputs.secrets_to_restore.push(given);
                continue;
            }
            let setter = past
                .set_by
                .get(name)
                .and_then(|id| self.agenda.tasks().find(|task| task.step.id == *id))
                .cloned();
            let ahead = || self.agenda.tasks().filter(|task| !past.done.contains(&task.step.id));
            let is_used = ahead().any(|task| has_word(&task.script, name));
            let will_be_asked =
                ahead().any(|task| self.missing_inputs(task).iter().any(|input| input.name == *name));
            // mdstep's own variables carry a placeholder's secret for one step only.
            if name.starts_with("MDSTEP_") || will_be_asked || self.request.options.dry_run {
                continue;
            }
            if self.front.attended() {
                let or_else = setter
                    .as_ref()
                    .map_or("leaves it unset".to_owned(), |task| format!("offers {} again", task.step));
                let title = format!("{name} held a secret, which was not saved. Its value (empty {or_else})");
                let text = self.front.line(&title, None, true).await.ok_or_else(Error::interrupted)?;
                if text.is_empty() {
                    again.extend(setter.map(|task| task.step.id));
                } else {
                    self.session.masker.add(&text);
                    self.inputs.secrets_to_restore.push((name.clone(), text));
                }
                continue;
            }
            match setter {
                Some(task) if self.only_reads(&task) => {
                    self.front.warn(&format!(
                        "{name} held a secret, which was not saved, so {} runs again to set it.",
                        task.step
                    ));
                    again.push(task.step.id);
                }
                _ if is_used => {
                    let remedy = format!("Give it again with --var {name}=VALUE, or resume in a terminal.");
                    return Err(Error::bad_input(format!(
                        "{name} held a secret, which was not saved. {remedy}"
                    )));
                }
                _ => self.front.warn(&format!(
                    "{name} held a secret and is not restored. --var {name}=VALUE gives it again."
                )),
            }
        }
        Ok(again)
    }

    fn only_reads(&self, task: &Task) -> bool {
        task.proposal().audit(&self.request.policy, &mut crate::audit::Context::default()).audit().risk
            == Risk::Low
    }
}
