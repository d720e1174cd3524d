//! Follows the guide as it is edited during a run, so that a step runs as it reads when its turn comes.

use std::sync::Arc;

use super::{Reading, Run};
use crate::document::{Document, Outline, Severity};
use crate::front::Detail;
use crate::run::halt::{Flow, Halt};
use crate::run::task::Task;

impl Run<'_> {
    /// Between two steps.
    pub(super) async fn follow_edits(&mut self) -> Flow {
        let document = loop {
            let Some(document) = self.edited_guide() else { return Ok(()) };
            // Once the agenda is empty, only a step that was added matters, and half of one is none.
            let is_needed = self.agenda.has_steps();
            let problem = document.problems.iter().find(|problem| problem.severity == Severity::Error);
            let Some(problem) = problem.filter(|_| self.request.selection.follows_the_guide()) else {
                break document;
            };
            if !is_needed {
                return Ok(());
            }
            let title = format!(
                "The guide was edited. Line {}: {}",
                document.line(problem.span.start),
                problem.message
            );
            if self.front.choose(&title, Detail::None, &["Read it again", "Quit"]).await != Some(0) {
                return Err(Halt::quit());
            }
        };
        let later = Reading::of(document);
        for visit in self.agenda.follow(&self.guide.outline, &later.outline, &later.document) {
            let task = self.task_of(&visit);
            self.front.warn(&format!("The guide no longer holds {}, so it is left out.", task.step));
            match visit.failure {
                Some(failure) => self.record.overlook(failure.code),
                None => self.record.sum_up(self.without_running(&task, "It was removed from the guide.")),
            }
        }
        self.learn_secrets(&later.document);
        self.record.reading(&later.outline);
        self.guide = later;
        Ok(())
    }

    /// Whether the guide now says something else for this step, or no longer has it.
    pub(super) fn is_outdated(&self, task: &Task) -> bool {
        let (Some(index), Some(document)) = (task.index, self.edited_guide()) else { return false };
        let (earlier, later) = (&self.guide.outline, Outline::of(&document));
        let heir = later.lineage(earlier).iter().position(|ancestor| *ancestor == Some(index));
        heir.is_none_or(|heir| {
            let expected = |document: &Document, index: usize| {
                let span = document.steps[index].expectation.as_ref()?.span.clone();
                document.text.get(span).map(str::to_owned)
            };
            later.steps[heir].text != earlier.steps[index].text
                || expected(&document, heir) != expected(&self.guide.document, index)
        })
    }

    fn edited_guide(&self) -> Option<Arc<Document>> {
        let known = &self.guide.document;
        self.request.live.as_ref().filter(|_| self.guide.name.is_none())?()
            .filter(|now| !Arc::ptr_eq(now, known) && now.text != known.text)
    }
}
