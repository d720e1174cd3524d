//! `mdstep refine`.

use std::path::PathBuf;

use super::flags::{Globals, ModelFlags, TargetFlags};
use super::terminal::{Terminal, cancellable};
use super::{input, output, plan};
use crate::app::refining::Home;
use crate::document::Encoding;
use crate::error::{Error, Result};
use crate::plan::{Assistant, loses_a_secret};
use crate::secrets::Masker;
use crate::store::logs;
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

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let folder = input::current_folder()?;
    let settings = globals.settings(&folder, [args.model.overrides(), args.target.overrides()].concat())?;
    let assistant = plan::assistant(settings, &folder, Masker::default(), Terminal::new())?;
    refine(&assistant, args.run.as_deref(), &args.saving, globals.encoding).await
}

/// Refines a logged run (the latest if `None`), and saves the result over its cached plan or its file.
pub async fn refine_and_save(assistant: &Assistant, run: Option<&str>) -> Result<u8> {
    refine(assistant, run, &Saving::default(), Encoding::default()).await
}

async fn refine(assistant: &Assistant, run: Option<&str>, saving: &Saving, encoding: Encoding) -> Result<u8> {
    let run = logs::find(&assistant.settings, run)?;
    if let Some(path) = &saving.output {
        plan::check_destination(path, saving.force)?;
    }
    let home = Home::of(&run, encoding, assistant).await?;
    let original = home.as_ref().map_or(run.document.as_str(), Home::text);
    let mut refined =
        cancellable(assistant.refinement(&run, original, saving.output.is_some() || home.is_none())).await?;
    let has_destination = saving.output.is_some() || home.is_some();
    if refined == original && saving.output.is_none() && !saving.dry_run {
        output::note("The runbook is already clean; nothing changed.");
        return Ok(0);
    }
    // A variable that was set for running steps is no consent to rewrite the user's own file.
    let yes = saving.yes || (assistant.settings.auto_approve && matches!(home, Some(Home::Cache { .. })));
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
        // Nobody has read the diff, and there is no other copy.
        if saving.output.is_none()
            && assistant.masker.holds_secret(original)
            && loses_a_secret(original, &refined)
        {
            return Err(Error::bad_input(
                "Nothing was saved, because a secret would be lost. Add --output FILE.",
            ));
        }
    }
    if let Some(path) = &saving.output {
        plan::save(path, refined.as_bytes(), &refined)?;
    } else if let Some(home) = &home
        && let Err(error) = home.save(&refined, assistant).await
    {
        plan::print(&refined)?;
        return Err(Error::new(error.exit, format!("{error} The runbook was printed instead.")));
    }
    Ok(0)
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
