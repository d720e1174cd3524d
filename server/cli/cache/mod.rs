//! `mdstep cache`.

mod edit;
mod view;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::edit::edit;
use super::flags::Globals;
use super::input;
use super::output::{self, Format};
use super::run::{Console, RunFlags};
use super::terminal::{Terminal, cancellable};
use crate::config::{CacheBackend, Settings};
use crate::error::{Error, Result};
use crate::front::Detail;
use crate::plan::Assistant;
use crate::secrets::Masker;
use crate::store::cache::{CachedPlan, PlanCache, clean, import, normalise};
use crate::target::Target;
use crate::text::{count, one_line};

/// An ambiguous choice lists no more than this many of its matches.
const MAX_LISTED: usize = 10;

/// Past the end of the list, a number up to this is a wrong index, and a larger one is part of a task, such as a port.
const LARGEST_SLIP: usize = 99;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// How to print the result of list, search and show
    #[arg(long, global = true, value_enum, default_value_t)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the cached plans, the latest first
    List,
    /// Find the plans for tasks like this one
    Search {
        /// The task, or some of its words
        #[arg(required = true, value_name = "TEXT")]
        text: Vec<String>,
    },
    /// Print a plan
    Show {
        /// Its index in the list, or part of its task
        #[arg(required = true, value_name = "INDEX|TEXT")]
        plan: Vec<String>,
    },
    /// Edit a plan in $VISUAL, $EDITOR or vim
    Edit {
        /// Its index in the list, or part of its task
        #[arg(required = true, value_name = "INDEX|TEXT")]
        plan: Vec<String>,
    },
    /// Remove one plan, or all of them
    Clear {
        /// Its index in the list, or part of its task [default: all]
        #[arg(value_name = "INDEX|TEXT")]
        plan: Vec<String>,
        /// Do not ask before removing all
        #[arg(long, short)]
        yes: bool,
    },
    /// Remove the plans that have expired
    Cleanup,
    /// Add the plans of a planner-shell database
    Import {
        /// Its SQLite file
        #[arg(default_value = ".plan_cache.db")]
        database: PathBuf,
    },
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let folder = input::current_folder()?;
    if let Some(Action::Edit { plan }) = &args.action {
        let console = Console::new(RunFlags::default(), globals, &folder)?;
        let result = edit(&console, &plan.join(" ")).await;
        console.close().await;
        return result;
    }
    let settings = Arc::new(globals.settings(&folder, Vec::new())?);
    let assistant = &Assistant::new(settings, Target::Local, Masker::default(), Terminal::new());
    let settings = &assistant.settings;
    let work = async {
        // Those two report what they remove, and a team's member may only be able to read.
        let removes = matches!(args.action, Some(Action::Cleanup | Action::Clear { .. }));
        if !removes && settings.plan_cache_backend == CacheBackend::Sqlite {
            clean(settings).await;
        }
        match args.action {
            Some(Action::Search { text }) => view::search(assistant, &text.join(" "), args.format).await,
            Some(Action::Show { plan }) => view::show(settings, &plan.join(" "), args.format).await,
            Some(Action::Clear { plan, yes }) if plan.is_empty() => clear(assistant, yes).await,
            Some(Action::Clear { plan, .. }) => remove(settings, &plan.join(" ")).await,
            Some(Action::Cleanup) => cleanup(settings).await,
            Some(Action::Import { database }) => import(assistant, &database).await,
            None | Some(Action::List | Action::Edit { .. }) => view::list(settings, args.format).await,
        }
    };
    cancellable(work).await.map(|()| 0)
}

/// With no terminal to ask on, one's own cache is cleared, but a team's takes `yes`.
pub async fn clear(assistant: &Assistant, yes: bool) -> Result<()> {
    let Assistant { settings, front, .. } = assistant;
    with_cache(settings, async |cache| {
        if !yes && cache.count().await? > 0 {
            let question = format!("Remove all {}?", cache.describe().await?);
            if front.attended() && !front.confirm(&question, Detail::None).await {
                output::note("Nothing was removed.");
                return Ok(());
            }
            if !front.attended() && settings.plan_cache_backend != CacheBackend::Sqlite {
                return Err(Error::bad_input(
                    "This would remove the whole team's plans. Add --yes to do so.",
                ));
            }
        }
        output::print(&format!("Removed {}.\n", count(cache.clear().await?, "plan")))
    })
    .await
}

pub async fn cleanup(settings: &Settings) -> Result<()> {
    let expired = with_cache(settings, async |cache| cache.remove_expired().await).await?;
    output::print(&format!("Removed {} that had expired.\n", count(expired, "plan")))
}

async fn remove(settings: &Settings, wanted: &str) -> Result<()> {
    with_cache(settings, async |cache| {
        let (_, plan) = select(cache, wanted).await?;
        cache.remove(&plan.key).await?;
        output::print(&format!("Removed the plan for \"{}\".\n", one_line(&plan.task)))
    })
    .await
}

/// A plan that is here already may have been edited, so it stays.
async fn import(assistant: &Assistant, database: &Path) -> Result<()> {
    let plans = import::planner_shell(database, &assistant.target.system().await?.family)?;
    with_cache(&assistant.settings, async |cache| {
        let mut added = 0;
        for plan in &plans {
            if cache.get(&plan.key).await?.is_none() {
                cache.put(plan).await?;
                added += 1;
            }
        }
        let kept = plans.len() - added;
        let kept =
            if kept == 0 { String::new() } else { format!("; left out {kept} that the cache already has") };
        output::print(&format!("Imported {}{kept}.\n", count(added, "plan")))
    })
    .await
}

async fn with_cache<T>(settings: &Settings, work: impl AsyncFnOnce(&PlanCache) -> Result<T>) -> Result<T> {
    let cache = PlanCache::open(settings).await?;
    let result = work(&cache).await;
    cache.take_warnings().iter().for_each(|warning| output::warning(warning));
    result
}

/// The one plan that an index or part of a task or title names, with its index.
async fn select(cache: &PlanCache, wanted: &str) -> Result<(usize, CachedPlan)> {
    let text = normalise(wanted);
    let mut plans: Vec<(usize, CachedPlan)> = (1..).zip(cache.list().await?).collect();
    match text.parse::<usize>() {
        Ok(number) if number > plans.len().max(LARGEST_SLIP) => plans.retain(|(_, plan)| {
            normalise(&plan.task).split(|c: char| !c.is_ascii_digit()).any(|digits| digits == text)
        }),
        Ok(wanted) => plans.retain(|(index, _)| *index == wanted),
        Err(_) if plans.iter().any(|(_, plan)| normalise(&plan.task) == text) => {
            plans.retain(|(_, plan)| normalise(&plan.task) == text);
        }
        Err(_) => plans.retain(|(_, plan)| mentions(plan, &text)),
    }
    if plans.len() > 1 {
        output::status(
            view::listing(plans.iter().take(MAX_LISTED).map(|(index, plan)| (*index, plan))).trim_end(),
        );
        return Err(Error::bad_input(format!(
            "{} plans match \"{wanted}\". Give the index of one.",
            plans.len()
        )));
    }
    plans.pop().ok_or_else(|| {
        Error::bad_input(format!("No cached plan matches \"{wanted}\". See `mdstep cache list`."))
    })
}

fn mentions(plan: &CachedPlan, normalised: &str) -> bool {
    !normalised.is_empty()
        && [&plan.task, &plan.title].iter().any(|text| normalise(text).contains(normalised))
}
