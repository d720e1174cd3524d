//! Goes on from the first unfinished step of the last run, in its place and with its shells' state put back.

use std::collections::HashSet;

use super::Run;
use crate::audit::{Context, Risk};
use crate::error::{Error, Result};
use crate::front::{Event, Outcome};
use crate::gate::Origin;
use crate::run::agenda::Visit;
use crate::run::halt::Flow;
use crate::run::opened::{Opened, shell_id};
use crate::run::task::Task;
use crate::run::{Board, Selection};
use crate::store::journal::{Journal, Past, Scope, Stage};
use crate::target::Target;
use crate::text::has_word;

impl Run<'_> {
    pub(super) fn past_to_resume(&self) -> Result<Option<Past>> {
        let request = self.request;
        if !request.options.resume && request.selection != Selection::Restore {
            return Ok(None);
        }
        Journal::path(&request.settings, &request.subject).as_deref().map(Journal::check_idle).transpose()?;
        let past = Journal::read(&request.settings, &request.subject, &request.document)?;
        past.map(Some)
            .ok_or_else(|| Error::bad_input("There is no earlier run to resume. Run it without --resume."))
    }

    /// What this run's journal goes on from; `None` if it leaves the journal as it is.
    pub(super) fn journal_start(&self, resumed: Option<Past>) -> Option<Past> {
        let (request, site) = (self.request, self.places.usual().site());
        let begin = |scope, taken: Option<HashSet<usize>>| {
            let is_taken = |index| taken.as_ref().map(|taken| taken.contains(&index));
            Past::begin(self.guide.outline.clone(), scope, site.clone(), is_taken)
        };
        let mut past = match (&request.selection, resumed) {
            (Selection::Script { .. } | Selection::Restore, _) => return None,
            (_, Some(past)) => Some(past).filter(|past| !past.complete)?,
            (selection, None) if selection.follows_the_guide() => {
                let scope = if selection.is_all() { Scope::Whole } else { Scope::Part };
                Past {
                    tabs: self.agenda.tabs().to_vec(),
                    ..begin(scope, Some(self.agenda.steps().collect()))
                }
            }
            // A step that is run by hand is part of the unfinished run, if it runs where that did.
            (_, None) => match Journal::read(&request.settings, &request.subject, &request.document) {
                Ok(Some(past)) if !past.complete && past.site.id() == site.id() => past,
                Ok(Some(past)) if past.can_resume() => return None,
                _ => begin(Scope::ByHand, None),
            },
        };
        past.site = site;
        past.hosts.extend(self.places.destinations().clone());
        past.inputs.extend(self.inputs.storable());
        Some(past)
    }

    pub(super) async fn resume_from(&mut self, past: &Past) -> Result<()> {
        let request = self.request;
        if past.complete && request.selection != Selection::Restore {
            self.front.info("The last run reached its end, so there is nothing to resume.");
            self.agenda.clear();
            past.overlooked.inspect(|&code| self.overlook_earlier(code));
            return Ok(());
        }
        self.places.return_to(
            &past.site,
            &request.settings,
            &request.document.front_matter,
            self.engine.folder(),
        )?;
        self.places.map(&past.hosts);
        for (name, text) in &past.inputs {
            if self.inputs.get(name).is_none() {
                self.inputs.set(name, text.clone(), false);
            }
        }
        let shell_survives =
            (0..past.steps.len()).any(|index| self.engine.board().borrow().has_passed(index));
        let mut again = Vec::new();
        if !shell_survives && !request.options.dry_run {
            again = self.recover_secrets(past).await?;
            self.engine.recall(Board::of_past(past));
            self.shells.restore_only(past.state.clone());
        }
        if request.selection == Selection::Restore {
            return Ok(());
        }
        past.overlooked.inspect(|&code| self.overlook_earlier(code));

        // Background steps ended with the run that started them.
        let steps = &request.document.steps;
        let reached =
            (0..steps.len()).rfind(|&index| past.is_done(index)).map_or(0, |index| steps[index].span.start);
        let is_done = |index: usize| {
            past.is_done(index)
                && steps[index].service().is_none_or(|service| {
                    service.follows_log || service.stops_at.is_some_and(|at| at < reached)
                })
                && !again.contains(&index)
        };
        let done = self.agenda.pass_over(is_done);
        if let Some(path) = &past.path {
            self.agenda.take_path(path);
            again.iter().rev().for_each(|&index| self.agenda.put_first(Visit::of(index)));
        }
        for visit in &done {
            let note = match past.steps[visit.index].stage {
                Stage::Done(Outcome::Failed) => "It failed in an earlier run, which went on.",
                Stage::Done(Outcome::Skipped) => "An earlier run skipped it.",
                _ => "An earlier run did it.",
            };
            self.record.sum_up(self.without_running(&self.task_of(visit), note));
        }
        self.agenda.visits_mut().for_each(|visit| visit.remark = remark(past, visit).map(str::to_owned));
        self.announce_resumption(done.len());
        Ok(())
    }

    /// Puts back every shell of the last run, when that is all that was asked for.
    pub(super) async fn restore_on_request(&mut self) -> Flow {
        if self.request.selection == Selection::Restore {
            for target in self.places.every_target(&self.guide.document) {
                self.restore_state(&target, &[]).await?;
            }
        }
        Ok(())
    }

    /// Puts an earlier shell's folder, variables and functions into this target's new one, through the gate.
    pub(super) async fn restore_state(&mut self, target: &Target, inside: &[Opened]) -> Flow {
        let Some(mut change) = self.shells.take_restoration(&shell_id(target, inside)) else { return Ok(()) };
        self.start_early(target).await?;
        self.shells.state_on(target).inspect(|state| change.leave_out_what_holds(state));
        let mut secrets = change.withhold_secrets(self.engine.masker());
        secrets.extend(
            change
                .withheld
                .iter()
                .filter_map(|name| Some((name.clone(), self.inputs.recovered(name)?.to_owned()))),
        );
        if !change.is_empty() || !secrets.is_empty() {
            if matches!(target, Target::Sandbox(_)) {
                self.front.warn(
                    "This is a new sandbox: files that earlier steps made inside the last one are gone.",
                );
            }
            let script = format!("# As the last shell was left\n{}", change.script());
            let mut task = Task::of_script("Restore the shell's state", &script, Origin::Document);
            (task.target, task.variables, task.is_internal) = (target.clone(), secrets, true);
            task.nesting.inside = inside.to_vec();
            self.see_through(&mut task, None).await?;
        }
        self.front.report(&Event::ShellRestored(target.site()));
        Ok(())
    }

    fn overlook_earlier(&mut self, code: u8) {
        self.front.warn("The last run went past a failure, which still decides the exit code.");
        self.record.overlook(code);
    }

    fn announce_resumption(&mut self, done: usize) {
        let ahead: Vec<Visit> = self.agenda.visits_mut().map(|visit| visit.clone()).collect();
        for (visit, remark) in ahead.iter().filter_map(|visit| Some((visit, visit.remark.as_ref()?))) {
            let step = self.task_of(visit).step;
            self.front.warn(&format!("Line {}: {step} {remark}.", step.line));
        }
        if let Some(next) = ahead.first() {
            let (step, place) = (self.task_of(next).step, self.places.usual().label());
            self.front.info(&format!(
                "Resuming at {step}, on {place}. Steps that are done and will not run again: {done}."
            ));
        }
        if ahead.iter().any(|visit| self.guide.document.steps[visit.index].attributes.always) {
            self.front.warn(
                "The last run's `always` steps may have cleaned up what the steps that are done had made.",
            );
        }
    }

    /// Secrets are not journalled. Gets them again, and returns the steps that must run again to set theirs.
    async fn recover_secrets(&mut self, past: &Past) -> Result<Vec<usize>> {
        let document = &self.request.document;
        let (done, ahead): (Vec<Task>, Vec<Task>) = self
            .tasks_ahead()
            .into_iter()
            .partition(|task| task.index.is_some_and(|index| past.is_done(index)));
        let mut again = Vec::new();
        for name in past.state.values().flat_map(|change| &change.withheld) {
            let will_be_asked = ahead
                .iter()
                .any(|task| self.inputs.missing(task, document).iter().any(|input| input.name == *name));
            // mdstep's own variables carry a placeholder's secret for one step only.
            if self.inputs.recovered(name).is_some() || name.starts_with("MDSTEP_") || will_be_asked {
                continue;
            }
            let settings = &self.request.settings;
            if let Some(text) = settings.env_file_value(name) {
                self.inputs.recover(name, text.to_owned());
                continue;
            }
            let setter = done
                .iter()
                .rfind(|task| task.index.is_some_and(|index| past.steps[index].withheld.contains(name)));
            let fact = format!("{name} held a secret, which was not saved");
            if self.front.attended() {
                let or_else =
                    setter.map_or("leaves it unset".to_owned(), |task| format!("offers {} again", task.step));
                let title = format!("{fact}. Its value (empty {or_else})");
                match self.front.line(&title, None, true).await.ok_or_else(Error::interrupted)? {
                    text if text.is_empty() => again.extend(setter.and_then(|task| task.index)),
                    text => self.inputs.recover(name, text),
                }
            } else if let Some(task) = setter.filter(|task| self.only_reads(task)) {
                self.front.warn(&format!("{fact}, so {} runs again to set it.", task.step));
                again.extend(task.index);
            } else if ahead.iter().any(|task| has_word(&task.script, name)) {
                return Err(Error::bad_input(format!(
                    "{fact}. Give it again with --env-file or --var-from {name}=COMMAND, or resume in a terminal."
                )));
            } else {
                self.front.warn(&format!(
                    "{name} held a secret and is not restored. --var-from {name}=COMMAND gives it again."
                ));
            }
        }
        Ok(again)
    }

    fn only_reads(&self, task: &Task) -> bool {
        task.proposal().audit(&self.request.policy, &mut Context::default()).audit().risk == Risk::Low
    }
}

/// Why a step may have had its effect already.
fn remark(past: &Past, visit: &Visit) -> Option<&'static str> {
    match past.steps[visit.index].stage {
        Stage::CutOff => Some(
            "was cut off in the last run, so part of it may have been done. It runs again from its first line",
        ),
        Stage::Ahead if past.scope == Scope::ByHand => None,
        _ => past.is_edited(visit.index).then_some("is new or was edited since the last run, so it runs"),
    }
}
