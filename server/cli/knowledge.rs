//! `mdstep knowledge`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::flags::{Globals, given};
use super::output::{self, Format};
use super::{input, terminal};
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::knowledge::{Embedder, Files, Hit, Library, Progress, Vectors, man};
use crate::text::{count, visible};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Download the embedding model and check that it runs
    Prepare(Sources),
    /// Embed the records and save their vectors
    Build(Sources),
    /// Show the records that best match a query
    Search(Search),
    /// Make records from the installed man pages
    Man(Man),
}

#[derive(clap::Args)]
struct Sources {
    /// Records as JSON Lines [default: the starter idioms and those from `knowledge man`]
    #[arg(long, value_name = "FILE")]
    dataset: Option<PathBuf>,
    /// Their vectors [default: beside --dataset, or else in the data folder]
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// The embedding model: a Hugging Face name or a folder
    #[arg(long, visible_alias = "model", value_name = "NAME")]
    knowledge_model: Option<String>,
}

#[derive(clap::Args)]
struct Search {
    /// A few words, in English or Japanese
    #[arg(required = true)]
    query: Vec<String>,
    /// How many records to show
    #[arg(long, value_name = "N", default_value = "10")]
    top_k: std::num::NonZeroUsize,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    sources: Sources,
}

#[derive(clap::Args)]
struct Man {
    /// Which pages to read, and how much of each
    #[arg(long, value_enum, default_value_t)]
    profile: man::Profile,
    /// Read these pages in place of the profile's, such as awk,sed
    #[arg(long, value_name = "NAMES", value_delimiter = ',', num_args = 1..)]
    commands: Vec<String>,
    /// Manual sections, such as 1,8 or all [default: 1, or all with --profile all]
    #[arg(long, value_name = "SECTIONS", value_delimiter = ',', num_args = 1..)]
    sections: Vec<String>,
    /// Read at most this many pages
    #[arg(long, value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,
    /// Prefer pages in this language, such as ja [default: yours]
    #[arg(long)]
    locale: Option<String>,
    /// Where to write the records [default: in the data folder]
    #[arg(long, value_name = "FILE")]
    dataset: Option<PathBuf>,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let work = async {
        match args.action {
            Action::Prepare(sources) => prepare(sources, globals).await,
            Action::Build(sources) => build(sources, globals).await,
            Action::Search(args) => search(args, globals).await,
            Action::Man(args) => read_man_pages(args, globals).await,
        }
    };
    output::print(&terminal::cancellable(work).await?).map(|()| 0)
}

async fn prepare(sources: Sources, globals: &Globals) -> Result<String> {
    let (_, settings) = sources.load(globals)?;
    let embedder = Embedder::load_showing(&settings, progress_bar()).await?;
    embedder.embed(&["count the lines".to_owned()])?;
    Ok(format!("{} is ready ({} dimensions).\n", visible(embedder.name()), embedder.dimensions()))
}

async fn build(sources: Sources, globals: &Globals) -> Result<String> {
    let (files, settings) = sources.load(globals)?;
    let (dataset, path) = (files.load_dataset(&settings)?, files.vectors_path(&settings));

    Vectors::check_destination(&path)?;
    let progress = progress_bar();
    let embedder = Embedder::load_showing(&settings, progress.clone()).await?;
    let progress = |done, total| progress("Embedding records", done, total);
    Vectors::compute(&dataset, &embedder, &progress).await?.write(&path, &dataset)?;
    Ok(format!("Wrote the vectors of {} records to {}.\n", dataset.records.len(), path.display()))
}

async fn search(args: Search, globals: &Globals) -> Result<String> {
    let query = args.query.join(" ");
    if query.trim().is_empty() {
        return Err(Error::bad_input("The query is empty. Give a few words, such as \"sum a column\"."));
    }
    let (files, settings) = args.sources.load(globals)?;
    let library = Library::open(&files, &settings, progress_bar()).await?;
    let hits = library.search(&query, args.top_k.get()).await?;
    if args.format == Format::Json {
        let mode = if library.is_hybrid() { "hybrid" } else { "text" };
        return Ok(format!("{:#}\n", serde_json::json!({ "version": 1, "mode": mode, "results": hits })));
    }
    if hits.is_empty() {
        output::note("No record matches.");
    }
    let entry = |(rank, hit): (usize, &Hit)| {
        format!("{rank}. {}\n   {}\n", visible(&hit.record.id), visible(&hit.record.summary()))
    };
    Ok((1..).zip(&hits).map(entry).collect())
}

async fn read_man_pages(args: Man, globals: &Globals) -> Result<String> {
    let settings = globals.settings(&input::current_folder()?, Vec::new())?;
    let words =
        |list: &[String]| list.iter().flat_map(|item| item.split_whitespace()).map(str::to_owned).collect();
    let request = man::Request {
        profile: args.profile,
        commands: words(&args.commands),
        sections: words(&args.sections),
        limit: args.limit.map(usize::from),
        locale: args.locale,
    };
    let path = Files { dataset: args.dataset, vectors: None }.man_dataset(&settings);
    man::check_destination(&path)?;
    let harvest = man::harvest(request, progress_bar()).await?;
    for (problem, names) in [("No man page for", &harvest.missing), ("Could not read", &harvest.unreadable)] {
        if !names.is_empty() {
            output::warning(&format!("{problem}: {}", names.join(", ")));
        }
    }
    harvest.dataset.write(&path)?;
    if Embedder::is_enabled(&settings) {
        output::note("Run `mdstep knowledge build` to embed them once, and not at every search.");
    }
    let (records, pages, translated) =
        (count(harvest.dataset.records.len(), "record"), count(harvest.pages, "page"), harvest.translated);
    Ok(format!("Wrote {records} from {pages} ({translated} translated) to {}.\n", path.display()))
}

impl Sources {
    fn load(self, globals: &Globals) -> Result<(Files, Settings)> {
        let flags = given([("KNOWLEDGE_MODEL", self.knowledge_model)]);
        let settings = globals.settings(&input::current_folder()?, flags)?;
        Ok((Files { dataset: self.dataset, vectors: self.vectors }, settings))
    }
}

/// A bar that clears itself when dropped; without a terminal, one line for each stage.
fn progress_bar() -> Progress {
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    let style =
        |template| ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = parking_lot::Mutex::new(bar);
    Arc::new(move |stage, done, total| {
        let bar = bar.lock();
        if bar.message() != stage {
            bar.set_style(style(if total == 0 { "{msg}" } else { "{msg}\n{wide_bar} {pos}/{len} {eta}" }));
            bar.set_message(stage.to_owned());
            if !std::io::stderr().is_terminal() {
                output::note(&if total == 0 { stage.to_owned() } else { format!("{stage}: {total}") });
            }
        }
        bar.set_length(total);
        bar.set_position(done);
    })
}
