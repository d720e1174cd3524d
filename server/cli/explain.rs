//! `mdstep explain`.

use std::fmt::Write;

use super::flags::{self, Globals, PolicyFlags};
use super::{input, output};
use crate::audit::{Policy, Profile};
use crate::error::{Error, Exit, Result};
use crate::text::visible;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The rule's name, as a finding gives it [default: list every rule]
    rule: Option<String>,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let settings = globals.settings(&input::current_folder()?, args.policy.overrides())?;
    let policy = flags::policy(&settings, Profile::Runbook)?;
    let text = match args.rule.as_deref().map(str::trim) {
        Some(name) => {
            policy.find(name).map_err(|cause| Error::bad_input(format!("Cannot explain that: {cause}.")))?;
            policy.explain(name).unwrap_or_default()
        }
        None => list(&policy),
    };
    output::print(&visible(&text))?;
    Ok(Exit::Done.code())
}

fn list(policy: &Policy) -> String {
    let width = policy.rules().map(|rule| rule.name.len()).max().unwrap_or(0);
    policy.rules().fold(String::new(), |mut text, rule| {
        let _ = writeln!(text, "{:width$}  {:7}  {}", rule.name, policy.level(rule), rule.summary());
        text
    })
}
