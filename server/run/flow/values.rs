//! Completes a step's script with its values, and deals with a variable that it uses and nothing has set.

use super::Run;
use crate::document::FreeVariable;
use crate::error::Result;
use crate::front::{Detail, StepRef};
use crate::run::halt::{Flow, Halt};
use crate::run::pins;
use crate::run::task::Task;
use crate::secrets::is_secret_name;
use crate::syntax::noninteractive;
use crate::text;

impl Run<'_> {
    /// Returns an earlier step, if the user wants that to run first.
    pub(super) async fn give_values(&mut self, task: &mut Task) -> Flow<Option<usize>> {
        self.start_early(&task.target).await?;
        if let Some(earlier) = self.check_free_variables(task).await? {
            return Ok(Some(earlier));
        }
        let is_attended = self.is_attended();
        self.inputs.obtain(task, &self.guide.document, &*self.front, is_attended).await?;
        self.shells.anchor(task);
        self.fill(task)?;
        self.look_at_file(task);
        Ok(None)
    }

    pub(super) fn fill(&self, task: &mut Task) -> Result<()> {
        // Also with an input missing, so that a file's contents are never audited as commands.
        let filled = self.inputs.fill(task, &self.guide.document);
        self.give_deed(task).and(filled)?;
        if self.request.options.noninteractive && task.is_bash() {
            task.script = text::apply(&task.script, &noninteractive::edits(&task.script));
        }
        Ok(())
    }

    async fn check_free_variables(&mut self, task: &Task) -> Flow<Option<usize>> {
        let (Some(index), Some(state)) = (task.index, self.shells.state_on(&task.target)) else {
            return Ok(None);
        };
        if task.is_data || !task.script.contains('$') {
            return Ok(None);
        }
        let free = self
            .guide
            .free_variables
            .get_or_init(|| self.guide.document.free_variables())
            .get(index)
            .cloned();
        for FreeVariable { name, set_by, may_be_sourced, .. } in free.unwrap_or_default() {
            let is_given = state.variables.contains_key(&name)
                || self.inputs.provides(&name)
                || self.guide.document.steps[index].inputs.contains(&name)
                || (may_be_sourced && pins::sources_a_file(&task.script));
            if is_given
                || (set_by.is_none() && self.inputs.take_from_env_file(&name))
                || !self.inputs.note_absence(task, &name)
            {
                continue;
            }
            let (steps, usual) = (&self.guide.document.steps, self.places.usual().site());
            match set_by
                .filter(|&earlier| !self.engine.board().borrow().has_passed_for(&steps[earlier], &usual))
            {
                Some(earlier) if self.wants_first(task, &name, earlier).await? => return Ok(Some(earlier)),
                Some(_) => {}
                None => self.offer_as_input(task, &name).await?,
            }
        }
        Ok(None)
    }

    async fn wants_first(&mut self, task: &Task, name: &str, earlier: usize) -> Flow<bool> {
        let earlier = StepRef::of(&self.guide.document.steps[earlier], &self.guide.document);
        let fact =
            format!("${name} is not set: {} uses it, and {earlier} sets it but has not run.", task.step);
        if !self.is_attended() {
            self.record.unset(fact);
            return Ok(false);
        }
        let first = format!("Run step {} first", earlier.number);
        let options = [(first.as_str(), Some(true)), ("Continue without it", Some(false)), ("Quit", None)];
        self.front.pick(&fact, Detail::None, &options).await.flatten().ok_or_else(Halt::quit)
    }

    async fn offer_as_input(&mut self, task: &Task, name: &str) -> Flow {
        let fact = format!("${name} is not set, and {} uses it.", task.step);
        if !self.is_attended() {
            let flag = if is_secret_name(name) {
                format!("--var-from {name}=COMMAND")
            } else {
                format!("--var {name}=VALUE")
            };
            self.record.unset(format!("{fact} Give it a value with {flag}."));
            return Ok(());
        }
        let secret = is_secret_name(name);
        let title = format!("{fact} Its value (empty leaves it unset)");
        let text = self.front.line(&title, None, secret).await.ok_or_else(Halt::quit)?;
        if !text.is_empty() {
            self.inputs.set(name, text, secret);
        }
        Ok(())
    }
}
