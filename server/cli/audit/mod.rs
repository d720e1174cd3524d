//! `mdstep audit`.

mod baseline;
mod formats;
mod report;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::baseline::Baseline;
use self::formats::{Format, Printer};
use self::report::Report;
use super::flags::{self, Globals, PolicyFlags};
use super::{input, output};
use crate::audit::{Policy, Profile, Risk};
use crate::error::{Error, Exit, Result};
use crate::{cores, text};

/// How many files are audited side by side before their results are printed and dropped.
const BATCH: usize = 128;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Markdown files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with 3 if a finding reaches this level
    #[arg(long, value_name = "LEVEL", default_value = "high")]
    fail_on: Risk,
    /// Leave out the findings recorded in this file, so that only new ones fail
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the present findings in the baseline
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

#[derive(Default)]
struct Totals {
    files: usize,
    steps: usize,
    findings: usize,
    silenced: usize,
    in_baseline: usize,
    unreadable: usize,
    gravest: Option<Risk>,
}

/// Each guide is judged by the policy of its own folder, as it is when it runs.
struct Policies<'a> {
    globals: &'a Globals,
    flags: &'a PolicyFlags,
    by_folder: HashMap<PathBuf, Arc<Policy>>,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let mut policies = Policies { globals, flags: &args.policy, by_folder: HashMap::new() };
    let mut printer = Printer::new(args.format);
    let mut totals = Totals::default();
    let mut baseline =
        args.baseline.as_deref().map(|path| Baseline::open(path, args.update_baseline)).transpose()?;
    let mut guides = crate::app::guides_under(&args.paths).peekable();
    while guides.peek().is_some() {
        let mut batch = Vec::new();
        for guide in guides.by_ref().take(BATCH) {
            batch.push(match guide {
                Ok(path) => Ok((policies.of(&path)?, path)),
                Err(error) => Err(error),
            });
        }
        policies.forget_old();
        let mut reports = audit_batch(batch, &args, globals);
        if let Some(baseline) = &mut baseline {
            for report in reports.iter_mut().flatten() {
                if args.update_baseline {
                    baseline.record(report);
                }
                totals.in_baseline += baseline.excuse(report);
            }
        }
        print_batch(reports, &mut printer, &mut totals)?;
    }
    if let Some(baseline) = baseline.filter(|_| args.update_baseline && totals.files > 0) {
        baseline.save()?;
    }
    if totals.files > 0 {
        output::print(&printer.finish())?;
    }
    totals.conclude(&args)
}

fn audit_batch(
    batch: Vec<Result<(Arc<Policy>, PathBuf)>>,
    args: &Args,
    globals: &Globals,
) -> Vec<Result<Report>> {
    let audit = |guide: Result<(Arc<Policy>, PathBuf)>| {
        let (policy, path) = guide?;
        Report::of(&path, globals.encoding, policy, args.fail_on.min(Risk::High), args.format)
    };
    cores::map(batch, 2, audit)
}

fn print_batch(reports: Vec<Result<Report>>, printer: &mut Printer, totals: &mut Totals) -> Result<()> {
    let mut text = String::new();
    for report in reports {
        match report {
            Ok(report) => {
                totals.add(&report);
                text.push_str(&printer.file(&report));
            }
            Err(error) => {
                totals.unreadable += 1;
                output::error(&error.message);
                printer.note_failure(error.message);
            }
        }
    }
    output::print(&text)
}

impl Policies<'_> {
    fn of(&mut self, guide: &Path) -> Result<Arc<Policy>> {
        let folder = guide.parent().unwrap_or(guide);
        if let Some(policy) = self.by_folder.get(folder) {
            return Ok(policy.clone());
        }
        let settings = self.globals.settings(&input::folder_of(guide), self.flags.overrides())?;
        let policy = Arc::new(flags::policy(&settings, Profile::Runbook)?);
        self.by_folder.insert(folder.to_owned(), policy.clone());
        Ok(policy)
    }

    fn forget_old(&mut self) {
        if self.by_folder.len() > BATCH {
            self.by_folder.clear();
        }
    }
}

impl Totals {
    fn add(&mut self, report: &Report) {
        self.files += 1;
        self.steps += report.steps;
        self.findings += report.findings.len();
        self.silenced += report.silenced;
        let least = (report.steps > 0).then_some(Risk::Low);
        self.gravest =
            report.findings.iter().map(|finding| finding.risk).chain(least).chain(self.gravest).max();
    }

    fn conclude(&self, args: &Args) -> Result<u8> {
        if self.files + self.unreadable == 0 {
            return Err(Error::bad_input(
                "Found no Markdown files there. Check the path, and what .gitignore hides.",
            ));
        }
        if args.format == Format::Text && self.files > 0 {
            let aside = [(self.silenced, "silenced"), (self.in_baseline, "in the baseline")];
            let aside = aside.iter().filter(|(number, _)| *number > 0);
            let aside: String = aside.map(|(number, why)| format!(", {number} {why}")).collect();
            let (findings, steps) = (count(self.findings, "finding"), count(self.steps, "step"));
            output::note(&format!("Audited {steps} in {}: {findings}{aside}.", count(self.files, "file")));
        }
        let exit = match self.gravest {
            _ if self.unreadable > 0 => Exit::BadInput,
            Some(risk) if risk >= args.fail_on => Exit::Policy,
            _ => Exit::Done,
        };
        Ok(exit.code())
    }
}

fn count(number: usize, noun: &str) -> String {
    if number == 0 { format!("no {noun}s") } else { text::count(number, noun) }
}
