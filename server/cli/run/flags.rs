//! The flags of `run`.

use std::path::PathBuf;

use super::values::ValueFlags;
use crate::audit::Risk;
use crate::cli::flags::{ModelFlags, Overrides, PolicyFlags, TargetFlags, given, name_of};
use crate::error::Result;
use crate::run::{RunOptions, Selection, Selectors};

/// Every flag of `run`, which bare `mdstep` takes too.
#[derive(clap::Args, Clone, Default)]
pub struct RunFlags {
    /// Approve steps without asking, up to --max-risk
    #[arg(short, long)]
    pub yes: bool,
    /// The most that --yes approves [default: high for a file, medium for a model's text or a URL]
    #[arg(long, value_name = "LEVEL")]
    pub max_risk: Option<Risk>,
    /// Show what would run, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Go on from the first unfinished step of the last run
    #[arg(long, conflicts_with = "step")]
    pub resume: bool,
    /// Write a report: JUnit (.xml), JSON (.json) or a transcript (.md)
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Run the steps once for each value
    #[arg(long, value_name = "NAME=A,B,C", value_parser = values)]
    pub each: Option<(String, Vec<String>)>,
    /// After the first host or value, run this many at a time [default: 1]
    #[arg(long, value_name = "N")]
    pub serial: Option<std::num::NonZeroUsize>,
    /// Ask a model to repair a step that fails
    #[arg(long)]
    pub repair: bool,
    /// Add the flags that keep package managers and pagers from waiting
    #[arg(long)]
    pub noninteractive: bool,
    #[command(flatten, next_help_heading = "Steps")]
    pub steps: StepFlags,
    #[command(flatten, next_help_heading = "Where steps run")]
    pub target: TargetFlags,
    #[command(flatten, next_help_heading = "Policy")]
    pub policy: PolicyFlags,
    #[command(flatten, next_help_heading = "Model")]
    pub model: ModelFlags,
}

/// Which steps to take, and with what values.
#[derive(clap::Args, Clone, Default)]
pub struct StepFlags {
    /// Only this step, and those it needs; may be repeated
    #[arg(long, value_name = "NAME|N", conflicts_with_all = ["from", "to", "section"])]
    step: Vec<String>,
    /// Start at this step
    #[arg(long, value_name = "NAME|N")]
    from: Option<String>,
    /// End with this step
    #[arg(long, value_name = "NAME|N")]
    to: Option<String>,
    /// Leave this step out; may be repeated
    #[arg(long, value_name = "NAME|N")]
    skip: Vec<String>,
    /// Only the steps under this heading
    #[arg(long, value_name = "HEADING")]
    section: Option<String>,
    /// Only the steps with this Runme tag; may be repeated
    #[arg(long, value_name = "TAG", conflicts_with = "step")]
    tag: Vec<String>,
    #[command(flatten)]
    values: ValueFlags,
    /// Choose among alternatives or separate procedures; may be repeated
    #[arg(long, value_name = "LABEL")]
    tab: Vec<String>,
    /// Take the route for this system: macos, windows, or an ID of os-release [default: the target's]
    #[arg(long, value_name = "ID")]
    system: Option<String>,
    /// Say where a host's steps run: an ssh destination, or local
    #[arg(long, value_name = "LABEL=DESTINATION", value_parser = pair)]
    host: Vec<(String, String)>,
    /// Stop a step after this long, such as 30 or 5m
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<String>,
}

impl RunFlags {
    pub fn overrides(&self) -> Overrides {
        let own = given([("MAX_RISK", name_of(self.max_risk))]);
        [
            own,
            self.steps.overrides(),
            self.target.overrides(),
            self.policy.overrides(),
            self.model.overrides(),
        ]
        .concat()
    }

    pub fn options(&self) -> Result<RunOptions> {
        let Self { yes, dry_run, resume, repair, noninteractive, .. } = *self;
        Ok(RunOptions {
            yes,
            dry_run,
            resume,
            repair,
            noninteractive,
            keep_output: self.report.is_some(),
            keep_approval: true,
            each: self.each.clone(),
            serial: self.serial.map_or(1, usize::from),
            ..self.steps.options(dry_run)?
        })
    }
}

impl StepFlags {
    pub fn overrides(&self) -> Overrides {
        given([("STEP_TIMEOUT", self.timeout.clone())])
    }

    pub fn selection(&self) -> Selection {
        let Self { step: steps, from, to, skip, section, tag: tags, .. } = self.clone();
        Selection::Steps(Selectors { steps, from, to, skip, section, tags, section_index: None })
    }

    pub fn options(&self, is_dry: bool) -> Result<RunOptions> {
        let (variables, hosts) = (self.values.variables(), self.host.iter().cloned().collect());
        Ok(RunOptions {
            variables,
            secrets: self.values.secrets(is_dry)?,
            hosts,
            tabs: self.tab.clone(),
            system: self.system.clone(),
            ..RunOptions::default()
        })
    }
}

fn values(text: &str) -> Result<(String, Vec<String>), &'static str> {
    let (name, values) = pair(text)?;
    let values: Vec<String> = values.split(',').map(|value| value.trim().to_owned()).collect();
    if values.iter().any(String::is_empty) {
        Err("a value is empty. Write them as NAME=A,B,C")
    } else {
        Ok((name, values))
    }
}

pub(super) fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write a name, = and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}
