//! Offers to keep the edits and repairs that passed in a run.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::guide::as_text;
use super::{Following, read_guide};
use crate::document::{Document, Encoding, Step};
use crate::error::{Error, Result};
use crate::files;
use crate::front::{Amendment, Detail, Front, RunSummary};
use crate::run::RunRequest;
use crate::text::{self, Edit};

/// Edits to one version of a guide.
#[derive(Serialize, Deserialize)]
pub struct Revision {
    #[serde(with = "as_text")]
    pub document: Arc<Document>,
    pub edits: Vec<Edit>,
}

/// Saves what the user accepts to the guide's file, or returns it for the editor.
pub(super) async fn offer(
    request: &RunRequest,
    following: &Following,
    summary: &RunSummary,
    front: &dyn Front,
) -> Result<Option<Revision>> {
    if summary.amendments.is_empty() {
        return Ok(None);
    }
    // Only a run that somebody watches follows its text.
    let document = request.live.as_ref().and_then(|live| live());
    let edits = match &document {
        Some(document) => accepted(document, &summary.amendments, front).await,
        None => Vec::new(),
    };
    match (following, document.filter(|_| !edits.is_empty())) {
        (Following::File(path, encoding), Some(document)) => save(path, *encoding, &document, &edits, front)?,
        (Following::Editor, document) => return Ok(document.map(|document| Revision { document, edits })),
        _ if !summary.needed_repair() => {}
        (Following::File(..), None) => {
            front.info("This run needed repairs, and the file is unchanged. `mdstep refine` makes a clean runbook from it.");
        }
        (Following::Nothing, _) => {
            front.info("This run needed repairs. `mdstep refine` makes a clean runbook from it and saves that over the plan.");
        }
    }
    Ok(None)
}

async fn accepted(document: &Document, amendments: &[Amendment], front: &dyn Front) -> Vec<Edit> {
    let mut edits = Vec::new();
    for Amendment { step: amended, script, is_repair } in amendments {
        let what = if *is_repair { "repair" } else { "edit" };
        let is_it = |step: &&Step| step.id == amended.id && step.name == amended.name;
        match (document.steps.iter().find(is_it), script) {
            (Some(step), Some(script)) if step.script == *script => {}
            (Some(step), Some(script)) => {
                let diff = Detail::Diff { before: step.script.clone(), after: script.clone() };
                if front.confirm(&format!("Save the {what} of {amended} to the file?"), diff).await {
                    edits.push(document.replace_script(step, script));
                }
            }
            (None, _) => front.warn(&format!(
                "The file changed during the run, so the {what} of {amended} was not saved. `mdstep logs show` has it."
            )),
            (_, None) => front.warn(&format!(
                "The {what} of {amended} holds a value of this run, so it was not saved. `mdstep logs show` has it."
            )),
        }
    }
    edits
}

fn save(
    path: &Path,
    encoding: Encoding,
    document: &Document,
    edits: &[Edit],
    front: &dyn Front,
) -> Result<()> {
    let now = read_guide(path, encoding)?;
    if now.text != document.text {
        front.warn("The file changed meanwhile, so nothing was saved. `mdstep logs show` has what ran.");
        return Ok(());
    }
    files::save(path, &now.encode(&text::apply(&document.text, edits))?)
        .map_err(|error| Error::unavailable(format!("Cannot write {}: {error}.", path.display())))?;
    front.info(&format!("Saved {}.", path.display()));
    Ok(())
}
