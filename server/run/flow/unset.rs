//! What to do about a variable that a step uses, and that nothing has set.

use super::Detail;
use super::flow::{Flow, Halt, Run};
use super::task::Task;
use crate::document::FreeVariable;
use crate::secrets::is_secret_name;
use crate::target::Target;

impl Run<'_> {
    pub(super) async fn check_free_variables(&mut self, task: &Task) -> Flow<Option<Task>> {
        let (Some(index), Some(live)) = (task.index, self.live_shell(&task.target)) else { return Ok(None) };
        if !task.script.contains('$') {
            return Ok(None);
        }
        let state = live.shell.state();
        let free =
            self.inputs.free_variables.get_or_init(|| self.document.free_variables()).get(index).cloned();
        for FreeVariable { name, set_by, may_be_sourced, .. } in free.unwrap_or_default() {
            let is_given = self.inputs.values.contains_key(&name)
                || self.document.steps[index].inputs.contains(&name)
                || self.session.memory.lock().outputs.contains_key(&name);
            let is_given = is_given || (may_be_sourced && task.sources_a_file());
            let absence = (task.target.label(), format!("${name}"));
            if state.variables.contains_key(&name) || is_given || !self.inputs.settled.insert(absence) {
                continue;
            }
            let pending = set_by.filter(|&earlier| {
                !self.session.memory.lock().passed.contains(&self.document.steps[earlier].id)
            });
            match pending.map(|earlier| Task::of_step(self.document, earlier, self.request.origin)) {
                Some(earlier) => {
                    if let Some(earlier) = self.offer_earlier_step(task, &name, earlier).await? {
                        return Ok(Some(earlier));
                    }
                }
                None => self.offer_as_input(task, &name).await?,
            }
        }
        Ok(None)
    }

    async fn offer_earlier_step(&self, task: &Task, name: &str, mut earlier: Task) -> Flow<Option<Task>> {
        let fact = format!(
            "${name} is not set: {} uses it, and {} sets it but has not run.",
            task.step, earlier.step
        );
        if !self.is_attended() {
            self.warn_of_unset(fact);
            return Ok(None);
        }
        let first = format!("Run step {} first", earlier.step.number);
        match self.front.choose(&fact, Detail::None, &[&first, "Continue without it", "Quit"]).await {
            Some(0) => {
                self.place(&mut earlier).await?;
                Ok(Some(earlier))
            }
            Some(1) => Ok(None),
            _ => Err(Halt::quit()),
        }
    }

    fn warn_of_unset(&self, warning: String) {
        self.front.warn(&warning);
        if matches!(self.target, Target::Overlay(_)) {
            self.session.memory.lock().unset.push(warning);
        }
    }

    async fn offer_as_input(&mut self, task: &Task, name: &str) -> Flow {
        let fact = format!("${name} is not set, and {} uses it.", task.step);
        if !self.is_attended() {
            self.warn_of_unset(format!("{fact} Give it a value with --var {name}=VALUE."));
            return Ok(());
        }
        let secret = is_secret_name(name);
        let title = format!("{fact} Its value (empty leaves it unset)");
        let text = self.front.line(&title, None, secret).await.ok_or_else(Halt::quit)?;
        if !text.is_empty() {
            self.inputs.set(name, text, secret, &self.session.masker);
        }
        Ok(())
    }
}
