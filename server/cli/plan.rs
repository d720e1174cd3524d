//! `mdstep plan`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flags::{self, Globals, PlanningFlags};
use super::terminal::{Terminal, cancellable};
use super::{input, output};
use crate::app::Provenance;
use crate::audit::{Auditor, Policy, Profile, Risk};
use crate::config::Settings;
use crate::document::{Document, FrontMatter};
use crate::error::{Error, Result};
use crate::front::SharedFront;
use crate::gate::Origin;
use crate::model::Prompts;
use crate::plan::{Assistant, Goal};
use crate::search;
use crate::secrets::Masker;
use crate::store::files;
use crate::target::Target;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// What to do, or a document to turn into steps
    #[arg(required = true, value_name = "TASK|FILE|URL")]
    goal: Vec<String>,
    /// Write the runbook here in place of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    planning: PlanningFlags,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let folder = input::current_folder()?;
    let settings = globals.settings(&folder, args.planning.overrides())?;
    let policy = flags::policy(&settings, Profile::Runbook)?;
    let assistant = assistant(settings, &folder, Masker::default(), Terminal::new())?;
    let assistant =
        Assistant { knowledge_files: args.planning.knowledge.files(&assistant.settings), ..assistant };
    let destination = args.output.filter(|path| path != Path::new("-"));
    if let Some(path) = &destination {
        check_destination(path, args.force)?;
    }
    let plan = cancellable(async {
        let goal = goal(&args.goal.join(" "), globals, &assistant).await?;
        assistant.recall_or_plan(&goal).await
    });
    let markdown = plan.await?.markdown;
    match &destination {
        Some(path) => {
            save(path, markdown.as_bytes(), &markdown)?;
            if let Err(error) = (Provenance { origin: Origin::Model, ..Provenance::default() }).remember(path)
            {
                output::warning(&format!(
                    "Cannot record that a model wrote it: {error}. It will count as your own text."
                ));
            }
        }
        None => print(&markdown)?,
    }
    warn_of_risks(&markdown, policy);
    Ok(0)
}

/// For commands that start from no document. A broken prompt is reported here, before any work.
pub fn assistant(settings: Settings, folder: &Path, masker: Masker, front: SharedFront) -> Result<Assistant> {
    Prompts::load(&settings)?;
    let target = Target::choose(&settings, &FrontMatter::default(), folder)?;
    Ok(Assistant::new(Arc::new(settings), target, masker, front))
}

/// Control characters from a model are spelt out for a terminal, and left as they are for a file or a pipe.
pub fn print(text: &str) -> Result<()> {
    let is_terminal = std::io::IsTerminal::is_terminal(&std::io::stdout());
    output::print(&if is_terminal { crate::text::visible(text) } else { text.into() })
}

/// If the file cannot be written, `markdown` is printed so that it is not lost.
pub fn save(path: &Path, bytes: &[u8], markdown: &str) -> Result<()> {
    if let Err(error) = files::replace(path, bytes) {
        print(markdown)?;
        let message = format!("Cannot write {}: {error}. The runbook was printed instead.", path.display());
        return Err(Error::unavailable(message));
    }
    output::note(&format!("Saved {}.", path.display()));
    Ok(())
}

pub fn check_destination(path: &Path, may_replace: bool) -> Result<()> {
    let problem = match path.metadata() {
        Ok(metadata) if metadata.is_dir() => "it is a folder. Name a file",
        Ok(metadata) if metadata.is_file() && metadata.len() > 0 && !may_replace => {
            "it exists. Choose another name, or add --force"
        }
        Err(_) if !input::folder_of(path).is_dir() => "its folder does not exist. Create it first",
        _ => return Ok(()),
    };
    Err(Error::bad_input(format!("Cannot write {}: {problem}.", path.display())))
}

async fn goal(text: &str, globals: &Globals, assistant: &Assistant) -> Result<Goal> {
    let text = text.trim();
    let one_word = !text.contains(char::is_whitespace);
    if one_word && search::is_url(text) {
        let page = assistant.front.working("Fetching the page", search::fetch(text)).await?;
        return Ok(Goal::Url { url: text.to_owned(), text: page });
    }
    let path = Path::new(text);
    let is_document = crate::app::is_markdown(path) || input::has_extension(path, &["txt", "rst", "html"]);
    // A mistyped file name must not be planned as a task.
    if path.is_file() || (one_word && text.is_ascii() && (text.contains('/') || is_document)) {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        return Ok(Goal::File { text: crate::app::read_guide(path, globals.encoding)?.text, path: absolute });
    }
    if text.is_empty() {
        return Err(Error::bad_input("The task is empty. Say what the runbook should do."));
    }
    Ok(Goal::Task(text.to_owned()))
}

fn warn_of_risks(markdown: &str, policy: Policy) {
    let document = Document::parse(markdown);
    let audit = Auditor::new(Arc::new(policy)).audit(&document);
    for (step, audit) in document.steps.iter().zip(&audit.steps) {
        for finding in audit.findings.iter().filter(|finding| finding.risk >= Risk::High) {
            output::warning(&format!(
                "Step {} is {} ({}): {}",
                step.number, finding.risk, finding.rule, finding.message
            ));
        }
    }
}
