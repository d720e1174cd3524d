//! `mdstep refine`.

use std::path::{Path, PathBuf};

use super::flags::{Globals, ModelFlags, TargetFlags};
use super::terminal::{Terminal, cancellable};
use super::{input, output, plan};
use crate::document::Decoded;
use crate::error::{Error, Result};
use crate::plan::{Assistant, loses_a_secret, loses_untried_steps};
use crate::secrets::Masker;
use crate::store::cache::PlanCache;
use crate::store::logs::{self, LoggedRun};
use crate::text;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A run's id or its number in `mdstep logs list` [default: the latest]
    run: Option<String>,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    target: TargetFlags,
}

#[derive(clap::Args, Default)]
struct Saving {
    /// Save without asking
    #[arg(long, short)]
    yes: bool,
    /// Print the refined runbook, and save nothing
    #[arg(long, conflicts_with_all = ["yes", "output"])]
    dry_run: bool,
    /// Save here, and leave the original as it is
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "output")]
    force: bool,
}

/// Where the run's text is kept now.
enum Home {
    File(PathBuf, Decoded),
    Cache {
        cache: PlanCache,
        key: String,
        markdown: String,
    },
    /// A web page, or a file or plan that is gone.
    Nowhere,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let folder = input::current_folder()?;
    let settings = globals.settings(&folder, [args.model.overrides(), args.target.overrides()].concat())?;
    let assistant = plan::assistant(settings, &folder, Masker::default(), Terminal::new())?;
    refine(&assistant, args.run.as_deref(), &args.saving).await
}

/// Refines a logged run (the latest if `None`), and saves the result over its cached plan or its file.
pub async fn refine_and_save(assistant: &Assistant, run: Option<&str>) -> Result<u8> {
    refine(assistant, run, &Saving::default()).await
}

async fn refine(assistant: &Assistant, run: Option<&str>, saving: &Saving) -> Result<u8> {
    let run = logs::find(&assistant.settings, run)?;
    if let Some(path) = &saving.output {
        plan::check_destination(path, saving.force)?;
    }
    let home = Home::of(&run, assistant).await?;
    let original = home.text().unwrap_or(&run.document);
    let mut refined = cancellable(assistant.refinement(&run, original)).await?;
    let has_destination = saving.output.is_some() || home.text().is_some();
    if refined == original && saving.output.is_none() && !saving.dry_run {
        output::note("The runbook is already clean; nothing changed.");
        return Ok(0);
    }
    // A variable that was set for running steps is no consent to rewrite the user's own file.
    let yes = saving.yes || (assistant.settings.auto_approve && matches!(home, Home::Cache { .. }));
    if has_destination && assistant.front.attended() && !saving.yes && !saving.dry_run {
        let Some(accepted) = cancellable(async { Ok(assistant.review(original, refined).await) }).await?
        else {
            output::note("Nothing was saved.");
            return Ok(0);
        };
        refined = accepted;
    } else {
        let diff = text::diff(&assistant.masker.mask(original), &assistant.masker.mask(&refined));
        diff.lines().for_each(output::note);
        if saving.dry_run || !has_destination || (!yes && saving.output.is_none()) {
            plan::print(&assistant.masker.mask(&refined))?;
            return unsaved(saving.dry_run, has_destination);
        }
        if saving.output.is_none() {
            check_nothing_is_lost(assistant, &run, original, &refined)?;
        }
    }
    match &saving.output {
        Some(path) => plan::save(path, refined.as_bytes(), &refined)?,
        None => home.save(&refined).await?,
    }
    Ok(0)
}

/// Nobody has read the diff, and there is no other copy.
fn check_nothing_is_lost(
    assistant: &Assistant,
    run: &LoggedRun,
    original: &str,
    refined: &str,
) -> Result<()> {
    let lost = if assistant.masker.holds_secret(original) && loses_a_secret(original, refined) {
        "a secret"
    } else if run.subject.cache_key.is_none() && loses_untried_steps(run, original, refined) {
        "steps that this run never tried"
    } else {
        return Ok(());
    };
    Err(Error::bad_input(format!("Nothing was saved, because {lost} would be lost. Add --output FILE.")))
}

fn unsaved(dry_run: bool, has_destination: bool) -> Result<u8> {
    if !dry_run && has_destination {
        return Err(Error::bad_input("Nothing was saved: that needs a terminal to ask in, or --yes."));
    }
    if !dry_run {
        output::note(
            "This run has no file or cached plan to replace. Add --output FILE to save the runbook.",
        );
    }
    Ok(0)
}

impl Home {
    async fn of(run: &LoggedRun, assistant: &Assistant) -> Result<Self> {
        if let Some(key) = run.subject.cache_key.clone() {
            let cache = PlanCache::open(&assistant.settings).await?;
            let plan = cache.get(&key).await?;
            return Ok(plan.map_or(Self::Nowhere, |plan| Self::Cache {
                cache,
                key,
                markdown: plan.markdown,
            }));
        }
        match run.subject.file.clone().filter(|path| path.is_file()) {
            Some(path) => input::read_guide(&path).map(|decoded| Self::File(path, decoded)),
            None => Ok(Self::Nowhere),
        }
    }

    fn text(&self) -> Option<&str> {
        match self {
            Self::File(_, decoded) => Some(&decoded.text),
            Self::Cache { markdown, .. } => Some(markdown),
            Self::Nowhere => None,
        }
    }

    async fn save(&self, refined: &str) -> Result<()> {
        match self {
            Self::File(path, decoded) => save_file(path, decoded, refined),
            Self::Cache { cache, key, .. } => {
                cache.replace_text(key, refined).await?;
                output::note("Saved over the cached plan.");
                Ok(())
            }
            Self::Nowhere => plan::print(refined),
        }
    }
}

fn save_file(path: &Path, read: &Decoded, refined: &str) -> Result<()> {
    if input::read_guide(path)?.text != read.text {
        plan::print(refined)?;
        let message = format!("{} changed meanwhile, so the runbook was printed instead.", path.display());
        return Err(Error::unavailable(message));
    }
    plan::save(path, &read.encode(refined)?, refined)
}
