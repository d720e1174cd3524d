//! `mdstep completions`.

use std::io::{self, Write};

use clap_mangen::Man;

use super::output;
use crate::error::{Error, Result};

/// What the manual page says before the subcommands, in roff.
const OVERVIEW: &str = include_str!("overview.roff");

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The shell to complete in [default: the one in $SHELL]
    shell: Option<clap_complete::Shell>,
    /// Print the manual page, mdstep.1, instead
    #[arg(long, conflicts_with = "shell")]
    man: bool,
}

pub fn main(args: &Args) -> Result<u8> {
    let mut text = Vec::new();
    if args.man {
        manual_page(&mut text).map_err(|error| Error::unavailable(error.to_string()))?;
    } else {
        let unknown = || Error::bad_input("Name the shell: mdstep completions bash, zsh or fish.");
        let shell = args.shell.or_else(clap_complete::Shell::from_env).ok_or_else(unknown)?;
        let mut command = if shell == clap_complete::Shell::Zsh { without_task() } else { super::command() };
        clap_complete::generate(shell, &mut command, "mdstep", &mut text);
    }
    output::print(&String::from_utf8_lossy(&text))?;
    Ok(0)
}

/// zsh's script would take every subcommand for the task or file of bare `mdstep`, and complete nothing after it.
fn without_task() -> clap::Command {
    let root = super::command();
    let flags = root.get_arguments().filter(|argument| !argument.is_positional());
    clap::Command::new("mdstep")
        .version(env!("CARGO_PKG_VERSION"))
        .args(flags.cloned())
        .subcommands(root.get_subcommands().cloned())
}

/// One page, with a section for each subcommand.
fn manual_page(out: &mut Vec<u8>) -> io::Result<()> {
    let mut root = super::command().disable_help_subcommand(true);
    root.build();
    // An empty date would be left out, and the version read in its place.
    let page = Man::new(root.clone()).date("\"\"");
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    out.extend(OVERVIEW.bytes());
    let mut pending: Vec<&clap::Command> = root.get_subcommands().collect();
    pending.reverse();
    while let Some(command) = pending.pop() {
        let mut sections = Vec::new();
        let page = Man::new(command.clone());
        page.render_synopsis_section(&mut sections)?;
        page.render_description_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        writeln!(out, ".SH \"{}\"", command.get_bin_name().unwrap_or_default().to_uppercase())?;
        out.extend(String::from_utf8_lossy(&sections).replace(".SH ", ".SS ").bytes());
        pending.extend(command.get_subcommands().collect::<Vec<_>>().into_iter().rev());
    }
    Ok(())
}
