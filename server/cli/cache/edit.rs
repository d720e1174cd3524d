//! Editing a cached plan in the user's editor.

use super::{select, with_cache};
use crate::cli::output;
use crate::cli::run::Console;
use crate::cli::terminal::{cancellable, edit_externally};
use crate::error::{Error, Result};
use crate::front::Detail;
use crate::plan::Assistant;
use crate::store::cache::CachedPlan;
use crate::text::visible;

/// Edits, shows the result, and offers to run it or to edit again.
pub async fn edit(console: &Console, wanted: &str) -> Result<u8> {
    let Assistant { settings, front, .. } = console.assistant();
    let (_, mut plan) = with_cache(settings, async |cache| select(cache, wanted).await).await?;
    loop {
        let text = edit_externally(&plan.markdown, "md").await?;
        let text = text.replace("\r\n", "\n");
        if text.trim().is_empty() {
            output::note(
                "The text is empty, so the plan stays as it was. `mdstep cache clear INDEX` removes one.",
            );
        } else if text.trim_end() == plan.markdown.trim_end() {
            output::note("No changes, so nothing was saved.");
        } else {
            plan = save(console.assistant(), plan, &text).await?;
            output::note(&format!("Saved \"{}\".", plan.title));
        }
        output::print(&visible(&plan.markdown))?;
        let next = front.choose("What next?", Detail::None, &["Run it", "Edit again", "Done"]);
        match cancellable(async { Ok(next.await) }).await? {
            Some(0) => return console.run_plan(&plan.task.clone(), plan.into()).await,
            Some(1) => {}
            _ => return Ok(0),
        }
    }
}

/// Puts the whole entry back, since it may have expired or been cleared while the editor was open.
async fn save(assistant: &Assistant, plan: CachedPlan, text: &str) -> Result<CachedPlan> {
    let edited = CachedPlan { last_run_succeeded: None, ..plan.with_text(text, &assistant.masker) };
    match with_cache(&assistant.settings, async |cache| cache.put(&edited).await).await {
        Ok(()) => Ok(edited),
        Err(error) => {
            output::print(&visible(text))?;
            Err(Error::new(error.exit, format!("{error} Your text is printed above.")))
        }
    }
}
