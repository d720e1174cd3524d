//! Runs files, pages and plans from the terminal.

use std::path::Path;
use std::sync::Arc;

use super::RunFlags;
use crate::app::{self, Guide, Order, Setup, Work, drafting};
use crate::audit::Profile;
use crate::cli::flags::Globals;
use crate::cli::terminal::{Terminal, cancellable};
use crate::cli::{input, output};
use crate::document::{FrontMatter, Severity};
use crate::error::Result;
use crate::front::{RunSummary, StepResult};
use crate::gate::Origin;
use crate::model::{Model, Prompts};
use crate::plan::Assistant;
use crate::plan::memory::Plan;
use crate::text::visible;

/// Keeps one shell, and `y!`, for as long as it lives.
pub struct Console {
    flags: RunFlags,
    globals: Globals,
    setup: Setup,
    runner: Arc<app::Runner>,
    terminal: Arc<Terminal>,
    assistant: Assistant,
    /// Several runs will share its shell, as at the interactive prompt, so none gets a session of its own.
    is_shared: bool,
}

impl Console {
    /// The shell will start in `folder`, whose settings are loaded.
    pub fn new(flags: RunFlags, globals: &Globals, folder: &Path) -> Result<Self> {
        flags.report.as_deref().map(app::report::check_destination).transpose()?;
        let report = flags.report.clone();
        Self::open(flags, globals, folder).inspect_err(|error| report_failure(report.as_deref(), "", error))
    }

    pub fn share_shell(&mut self) {
        self.is_shared = true;
    }

    /// Has the settings, the terminal and the target.
    pub fn assistant(&self) -> &Assistant {
        &self.assistant
    }

    pub async fn run_file(&self, path: &Path) -> Result<u8> {
        self.run(&path.display().to_string(), Guide::of_file(path, self.globals.encoding)).await
    }

    /// In a shell of its own, with its own folder's settings and policy.
    pub async fn run_file_apart(&self, path: &Path) -> Result<u8> {
        let console = Self::new(self.flags.clone(), &self.globals, &input::folder_of(path))?;
        let result = console.run_file(path).await;
        console.close().await;
        result
    }

    pub async fn run_url(&self, url: &str) -> Result<u8> {
        self.run(url, cancellable(drafting::of_url(url, &self.assistant)).await).await
    }

    pub async fn run_task(&self, task: &str) -> Result<u8> {
        self.run(task, cancellable(drafting::of_task(task, &self.assistant)).await).await
    }

    pub async fn run_plan(&self, task: &str, plan: Plan) -> Result<u8> {
        self.run(task, Ok(drafting::of_plan(task, plan))).await
    }

    pub async fn close(self) {
        self.runner.close().await;
    }

    fn open(flags: RunFlags, globals: &Globals, folder: &Path) -> Result<Self> {
        let setup = globals.setup(folder, flags.overrides())?;
        if flags.repair {
            Model::from_settings(&*setup.settings()?)?;
            Prompts::load(&*setup.settings()?)?;
        }
        let (runner, terminal) = (Arc::new(app::Runner::new(folder.to_owned())), Terminal::new());
        let assistant =
            setup.assistant(&FrontMatter::default(), runner.engine().masker().clone(), terminal.clone())?;
        // A broken policy is reported before a model is asked for anything.
        setup.policy(Profile::Runbook, &*terminal)?;
        Ok(Self { flags, globals: globals.clone(), setup, runner, terminal, assistant, is_shared: false })
    }

    async fn run(&self, name: &str, guide: Result<Guide>) -> Result<u8> {
        let (masker, report) = (&self.assistant.masker, self.flags.report.clone());
        let guide =
            guide.inspect_err(|error| report_failure(report.as_deref(), &masker.mask(name), error))?;
        let document = &guide.document;
        if guide.provenance.origin == Origin::Model
            && guide.provenance.subject.file.is_none()
            && !self.flags.dry_run
        {
            output::note(&format!("\n{}\n", document.text.trim_end()));
        }
        for problem in document.problems.iter().filter(|problem| problem.severity == Severity::Warning) {
            output::warning(&masker.mask(&format!(
                "Line {}: {}",
                document.line(problem.span.start),
                problem.message
            )));
        }
        let work = Work::Run(self.flags.steps.selection());
        let order =
            Order { options: self.flags.options()?, report, ..Order::new(guide, work, self.setup.clone()) };
        if !self.is_shared && !self.flags.dry_run && self.terminal.can_leave(&order) {
            let file = order.guide.provenance.subject.file.as_deref();
            let name = file.map_or_else(|| masker.mask(name).to_string(), crate::session::name_of);
            return self.terminal.order_in_session(&name, order).await;
        }
        let summary = self.terminal.perform(&self.runner, order).await?;
        if self.flags.dry_run {
            output::print(&visible(&dry_run_listing(&summary)))?;
        }
        Ok(summary.exit_code)
    }
}

/// An earlier run's report must not stand for one that could not start.
fn report_failure(report: Option<&Path>, source: &str, error: &crate::error::Error) {
    if let Some(Err(unwritten)) =
        report.map(|path| app::report::write(path, source, &RunSummary::of_error(error.clone())))
    {
        output::warning(&unwritten.message);
    }
}

fn dry_run_listing(summary: &RunSummary) -> String {
    let entry = |result: &StepResult| {
        let StepResult { step, risk, placement, script, .. } = result;
        let notes: String = result.notes.iter().map(|note| format!("#   {note}\n")).collect();
        format!("# {} (line {}, {risk} risk, on {placement})\n{notes}{script}", step.title(), step.line)
    };
    let left_out =
        summary.left_out.iter().map(|(line, reason)| format!("# Left out line {line}: {reason}\n"));
    summary.results.iter().map(entry).chain(left_out).collect::<Vec<_>>().join("\n")
}
