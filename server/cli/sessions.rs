//! `mdstep sessions` and `mdstep attach`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::output::{self, Format};
use super::table::table;
use super::terminal::{Terminal, cancellable};
use crate::error::{Error, Result};
use crate::front::{Detail, Front};
use crate::session::{self, Card, Client, Link, Registry, State};

#[derive(clap::Args)]
#[group(skip)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// How to print the list
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// End a session, with its running step and its shells
    Stop {
        /// The session, or its runbook
        #[arg(value_name = "ID|FILE", required_unless_present = "all", conflicts_with = "all")]
        session: Option<PathBuf>,
        /// Every session
        #[arg(long)]
        all: bool,
    },
    /// The session's own process
    #[command(hide = true)]
    Serve {
        id: String,
        folder: PathBuf,
        #[arg(long)]
        detach: bool,
    },
}

#[derive(clap::Args)]
#[group(skip)]
pub struct AttachArgs {
    /// The session's runbook or id. With none, the only session, or a choice
    #[arg(value_name = "FILE|ID")]
    session: Option<PathBuf>,
}

#[derive(Serialize)]
struct Listing<'a> {
    version: u32,
    sessions: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    file: &'a str,
    state: State,
    activity: &'a str,
    pid: u32,
}

pub async fn main(args: Args) -> Result<u8> {
    match args.action {
        None => list(&Registry::of_user().cards()?, args.format)?,
        Some(Action::Stop { session, all }) => {
            let cards = match session.filter(|_| !all) {
                Some(name) => vec![named(&name)?],
                None => Registry::of_user().cards()?,
            };
            futures_util::future::try_join_all(cards.iter().map(|card| session::stop(&card.id))).await?;
            cards
                .iter()
                .for_each(|card| output::note(&format!("Stopped session {} of {}.", card.id, card.file)));
        }
        Some(Action::Serve { id, folder, detach: true }) => session::detach(&id, &folder)?,
        Some(Action::Serve { id, folder, detach: false }) => session::serve(&id, folder).await?,
    }
    Ok(0)
}

pub async fn attach(args: AttachArgs) -> Result<u8> {
    let terminal = Terminal::new();
    let named = args.session.as_deref().map(named).transpose()?;
    if !terminal.attended() {
        return Err(Error::bad_input(
            "Attaching needs a terminal. `mdstep sessions` and `mdstep logs show` do not.",
        ));
    }
    let card = match named {
        Some(card) => card,
        None => chosen(&*terminal).await?,
    };
    let ended = Error::bad_input(format!("Session {} has just ended.", card.id));
    let (link, notices) = Link::attach(card, Client::Terminal).await?.ok_or(ended)?;
    if let Some(file) = args.session.filter(|file| file.is_file() && session::name_of(file) != link.card.file)
    {
        link.send(&session::Request::Renamed(session::name_of(&file).into()));
    }
    terminal.follow(link, notices, None).await
}

fn named(name: &Path) -> Result<Card> {
    let (registry, given) = (Registry::of_user(), name.to_string_lossy());
    let by_id = registry.cards()?.into_iter().find(|card| card.id == given || card.file == given);
    by_id.map_or_else(|| registry.find(&session::name_of(name)), |card| Ok(Some(card)))?.ok_or_else(|| {
        let remedy = match name.is_file() {
            true => format!("`mdstep run {given} --resume` goes on with a run that did not finish."),
            false => "`mdstep sessions` lists them.".to_owned(),
        };
        Error::bad_input(format!("{given} is no live session, and has none. {remedy}"))
    })
}

async fn chosen(front: &dyn Front) -> Result<Card> {
    let cards = Registry::of_user().cards()?;
    let labels: Vec<String> =
        cards.iter().map(|card| format!("{} ({})", card.file, card.state.name())).collect();
    let options: Vec<(&str, Card)> = labels.iter().map(String::as_str).zip(cards).collect();
    match options.as_slice() {
        [] => Err(Error::bad_input("No session is live. `mdstep run FILE` starts one.")),
        [(_, only)] => Ok(only.clone()),
        _ => {
            cancellable(async {
                front.pick("Attach to", Detail::None, &options).await.ok_or_else(Error::interrupted)
            })
            .await
        }
    }
}

fn list(cards: &[Card], format: Format) -> Result<()> {
    if format == Format::Json {
        let sessions = cards.iter().map(|Card { id, file, state, activity, pid, .. }| Entry {
            id,
            file,
            state: *state,
            activity,
            pid: *pid,
        });
        return output::print_json(&Listing { version: 1, sessions: sessions.collect() });
    }
    if cards.is_empty() {
        output::note("No session is live.");
        return Ok(());
    }
    let row = |card: &Card| {
        [card.id.clone(), card.state.name().to_owned(), card.file.clone(), card.activity.clone()]
    };
    output::print(&table(["ID", "STATE", "RUNBOOK", "NOW"], cards.iter().map(row)))
}
