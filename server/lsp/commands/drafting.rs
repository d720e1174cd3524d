//! The commands that open a new runbook: planned, fetched, or from the cache.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Call, given_or_asked};
use crate::app::{Guide, drafting};
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::front::{Detail, Front};
use crate::lsp::job::Job;
use crate::lsp::workspace::uri_of;
use crate::search;
use crate::store::cache::{CachedPlan, PlanCache};

const MAX_NAME_CHARS: usize = 50;

pub fn new_runbook(call: &Call) -> Result<()> {
    let given = call.argument.text.clone();
    call.start("New runbook", &given.clone().unwrap_or_default(), |job| async move {
        let front: &dyn Front = &*job;
        let wish = given_or_asked(front, given, "A task, or the URL of a guide").await?;
        cache_settings(&job)?;
        let (runbook, masker) = (&job.runbook, crate::secrets::Masker::default());
        let assistant =
            runbook.setup().assistant(&job.snapshot.document.front_matter, masker, job.clone())?;
        let guide = match search::is_url(&wish) {
            true => drafting::of_url(&wish, &assistant).await?,
            false => drafting::of_task(&wish, &assistant).await?,
        };
        open(&job, &guide)
    })
}

pub fn open_cached_plan(call: &Call) -> Result<()> {
    call.start("Open a cached plan", "", |job| async move {
        let (front, settings): (&dyn Front, _) = (&*job, cache_settings(&job)?);
        let cache = PlanCache::open(&settings).await?;
        let plans = cache.list().await?;
        cache.take_warnings().iter().for_each(|warning| front.warn(warning));
        drop(cache);
        if plans.is_empty() {
            job.say("The cache holds no plans yet. A new runbook from a task is kept there.");
            return Ok(());
        }
        let labels: Vec<_> = plans.iter().map(label).collect();
        let options: Vec<_> = labels.iter().map(String::as_str).collect();
        let index = front
            .choose("Open a cached plan", Detail::None, &options)
            .await
            .ok_or_else(Error::interrupted)?;
        open(&job, &drafting::of_plan(&plans[index].task, plans[index].clone().into()))
    })
}

/// Saves the guide beside the runbook in hand, under a name that is free, and has the editor open it.
fn open(job: &Job, guide: &Guide) -> Result<()> {
    let (front, workspace): (&dyn Front, _) = (job, &job.runbook.workspace);
    let (stem, markdown) =
        (file_stem(guide.document.title.as_deref().unwrap_or_default()), &guide.document.text);
    let path = match save(&job.runbook.folder, &stem, markdown) {
        Ok(path) => path,
        Err(error) => {
            front.warn(&format!(
                "Cannot write in {}: {error}. The runbook is in a temporary file; save it elsewhere to keep it.",
                job.runbook.folder.display()
            ));
            workspace.scratch.create(&stem, "md", markdown)?
        }
    };
    if let Err(error) = workspace.add_draft(&path, &guide.provenance) {
        front.warn(&format!(
            "Cannot record where the runbook came from: {error}. After a restart it counts as your own text."
        ));
    }
    workspace.show_document(&uri_of(&path), true, None);
    job.say(&format!("The runbook is {}. Nothing has run.", path.display()));
    Ok(())
}

fn cache_settings(job: &Job) -> Result<Arc<Settings>> {
    let settings = Arc::new(job.runbook.load_settings()?);
    job.runbook.workspace.keep_cache_clean(Arc::clone(&settings));
    Ok(settings)
}

fn label(plan: &CachedPlan) -> String {
    format!("{} ({})", plan.task.replace('\n', " "), plan.last_run())
}

fn file_stem(title: &str) -> String {
    let words: Vec<_> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("-").to_lowercase().chars().take(MAX_NAME_CHARS).collect();
    if stem.is_empty() { "runbook".to_owned() } else { stem }
}

/// Never replaces a file; one that already holds this text is used again.
pub(super) fn save(folder: &Path, stem: &str, markdown: &str) -> std::io::Result<PathBuf> {
    let mut path = folder.join(format!("{stem}.md"));
    for copy in 2.. {
        match std::fs::File::create_new(&path) {
            Ok(mut file) => return file.write_all(markdown.as_bytes()).map(|()| path),
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            Err(_)
                if path.is_file() && std::fs::read(&path).is_ok_and(|bytes| bytes == markdown.as_bytes()) =>
            {
                break;
            }
            Err(_) => path = folder.join(format!("{stem}-{copy}.md")),
        }
    }
    Ok(path)
}
