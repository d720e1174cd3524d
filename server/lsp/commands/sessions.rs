//! The picker of live sessions, and bringing back the shell of one that has gone.

use std::path::Path;

use super::{Call, notice};
use crate::app::{Order, Work};
use crate::error::{Error, Result};
use crate::front::{Detail, Front};
use crate::lsp::workspace::uri_of;
use crate::run::Selection;
use crate::session::{self, Card, Registry, Request};

pub fn pick(call: &Call) -> Result<()> {
    let cards = Registry::of_user().cards()?;
    if cards.is_empty() {
        return Err(notice("No session is live. One starts when you run a step."));
    }
    call.start("Sessions", "", |job| async move {
        let (front, workspace): (&dyn Front, _) = (&*job, &job.runbook.workspace);
        let root = workspace.root();
        let labels: Vec<String> = cards.iter().map(|card| label(card, &root)).collect();
        let options: Vec<(&str, &Card)> = labels.iter().map(String::as_str).zip(&cards).collect();
        let card = front.pick("Sessions", Detail::None, &options).await.ok_or_else(Error::interrupted)?;
        let (file, id) = (Path::new(&card.file), &card.id);
        let title = format!("What about {}?", label(card, &root));
        match front.choose(&title, Detail::None, &["Open", "Stop"]).await.ok_or_else(Error::interrupted)? {
            0 if file.is_absolute() && file.is_file() => workspace.show_document(&uri_of(file), true, None),
            0 => job.say(&format!("It has no file. In a terminal, `mdstep attach {id}` returns to it.")),
            _ => {
                session::stop(id).await?;
                job.say(&format!("Stopped the session of {}.", card.file));
            }
        }
        Ok(())
    })
}

pub fn restore(call: &Call) -> Result<()> {
    if call.runbook.lost_from().is_none() {
        return Err(notice("There is no shell to restore."));
    }
    call.order("", Work::Run(Selection::Restore))
}

/// Sends `order`. If it would start in a new shell after steps that passed in a lost one, the user chooses first.
pub(super) fn send(call: &Call, order: Order, key: String) -> Result<()> {
    let request = |order, key, restores_first| Request::Order {
        order: Box::new(order),
        key: Some(key),
        restores_first,
    };
    let follows_lost = call
        .runbook
        .lost_from()
        .is_some_and(|lost| first_step(call, &order.work).is_some_and(|first| first > lost));
    if !follows_lost {
        call.runbook.attachment.order(request(order, key, false));
        call.runbook.states_changed();
        return Ok(());
    }
    call.start("Run", "", |job| async move {
        let title = "The shell in which the earlier steps passed has ended.";
        let detail =
            "Restoring brings back its place, folder and variables, and runs no step again.".to_owned();
        let options = [("Restore the shell first", true), ("Use a new shell", false)];
        let chosen = (&*job as &dyn Front).pick(title, Detail::Text(detail), &options).await;
        job.runbook.attachment.order(request(order, key, chosen.ok_or_else(Error::interrupted)?));
        Ok(())
    })
}

/// The number of the step that the work starts at; a typed command comes after them all.
fn first_step(call: &Call, work: &Work) -> Option<usize> {
    let snapshot = &call.snapshot;
    match work {
        Work::Run(Selection::Step(id) | Selection::Repair(id)) => Some(snapshot.step(id)?.number),
        Work::Run(Selection::Steps(selectors)) => match selectors.section_index {
            Some(index) => {
                Some(snapshot.steps_in(&snapshot.document.sections.get(index)?.span).first()?.number)
            }
            None => selectors.from.as_ref()?.parse().ok(),
        },
        Work::Run(Selection::Script { .. }) | Work::Type(_) | Work::Ask(_) => Some(usize::MAX),
        _ => None,
    }
}

fn label(card: &Card, root: &Path) -> String {
    let file = Path::new(&card.file);
    let doing = if card.activity.is_empty() { card.state.name() } else { &card.activity };
    format!("{} ({doing})", file.strip_prefix(root).unwrap_or(file).display())
}
