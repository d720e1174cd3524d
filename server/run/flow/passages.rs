//! Brings the shell to where a step belongs: inside the shells that the guide has opened for it, and no others.

use super::Run;
use crate::document::Passage;
use crate::error::Error;
use crate::run::halt::Flow;
use crate::run::opened::Crossing;
use crate::run::pins;
use crate::run::task::Task;
use crate::syntax;

pub(super) enum Reach {
    There,
    /// The step with this index must first open a shell.
    After(usize),
    /// It does not run, for this reason.
    Never(String),
}

impl Run<'_> {
    /// "Restart your shell" is there to have the start-up file read, unless the step itself sees to that.
    pub(super) async fn restart_as_the_prose_says(&mut self, task: &Task) -> Flow {
        let is_due = task.source(&self.guide.document).is_some_and(|step| step.follows_restart);
        if !is_due || syntax::restarts_shell(&task.script) || pins::sources_a_file(&task.script) {
            return Ok(());
        }
        let script = "if [ -f ~/.bashrc ]; then . ~/.bashrc; fi";
        let mut reading = Task::of_script("Restart the shell", script, self.request.origin);
        (reading.target, reading.is_internal) = (task.target.clone(), true);
        reading.nesting.inside.clone_from(&task.nesting.inside);
        self.see_through(&mut reading, None).await
    }

    pub(super) async fn reach_shell(&mut self, task: &Task) -> Flow<Reach> {
        let (open, wanted) = (self.shells.inside(&task.target), &task.nesting.inside);
        let shared = open.iter().zip(wanted).take_while(|(open, wanted)| open == wanted).count();
        match &task.nesting.crossing {
            Some(Crossing::Replaced) => {
                return Ok(Reach::Never(format!("That host's steps run on {}.", task.target.label())));
            }
            Some(Crossing::Leaves) if shared < wanted.len() => {
                return Ok(Reach::Never("The shell that it leaves is not open.".to_owned()));
            }
            _ => {}
        }
        for opened in open[shared..].iter().rev() {
            self.front
                .info(&format!("Leaving the shell of `{}`.", self.engine.masker().mask(&opened.command)));
            self.shells.step_out(&task.target).await?;
        }
        let Some(missing) = wanted.get(shared) else { return Ok(Reach::There) };
        let steps = &self.guide.document.steps;
        let opener = steps.iter().position(|step| step.passage == Some(Passage::Opens(missing.index)));
        if let Some(opener) = opener.filter(|&opener| self.reopened.insert((task.step.id.clone(), opener))) {
            return Ok(Reach::After(opener));
        }
        let reason = format!(
            "It belongs inside `{}`, which is not open.",
            self.engine.masker().mask(&missing.command)
        );
        if self.is_attended() {
            return Ok(Reach::Never(reason));
        }
        Err(Error::unavailable(format!("Stopped at {}. {reason}", task.step.with_line())).into())
    }
}
