//! `mdstep rehearse`.

use std::path::PathBuf;
use std::sync::Arc;

use super::flags::{self, Globals, PolicyFlags, given};
use super::input;
use super::output::{self, Format};
use super::run::StepFlags;
use super::terminal::Terminal;
use crate::audit::Profile;
use crate::document::Document;
use crate::error::Result;
use crate::gate::Origin;
use crate::run::{RunRequest, Session, Subject};
use crate::text::visible;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A Markdown file
    file: PathBuf,
    /// How to print the changes
    #[arg(long, default_value = "text")]
    format: Format,
    /// Let steps use the network; what they do to other machines is real
    #[arg(long)]
    network: bool,
    #[command(flatten, next_help_heading = "Steps")]
    steps: StepFlags,
    #[command(flatten, next_help_heading = "Policy")]
    policy: PolicyFlags,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let document = Arc::new(Document::parse(input::read_guide(&args.file)?.text));
    let folder = input::folder_of(&args.file);
    let network = given([("SANDBOX_NETWORK", args.network.then(|| "true".to_owned()))]);
    let settings =
        globals.settings(&folder, [network, args.steps.overrides(), args.policy.overrides()].concat())?;
    let request = RunRequest {
        document,
        subject: Subject::default(),
        origin: Origin::Document,
        selection: args.steps.selection(),
        options: args.steps.options(),
        policy: Arc::new(flags::policy(&settings, Profile::Runbook)?),
        settings: Arc::new(settings),
        repairer: None,
    };
    let (session, terminal) = (Session::new(folder), Terminal::new());
    if args.format == Format::Json {
        terminal.show_output_on_stderr();
    }
    let rehearsal =
        terminal.drive(&session, session.rehearse_quietly(request, Arc::clone(&terminal) as _)).await?;
    match args.format {
        Format::Text => output::print(&visible(&rehearsal.describe()))?,
        Format::Json => output::print_json(&rehearsal.to_json())?,
    }
    Ok(rehearsal.summary.exit_code)
}
