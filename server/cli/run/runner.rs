//! Runs files, pages and plans from the terminal, and deals with what a run leaves: reports and repairs.

use std::path::Path;
use std::sync::Arc;

use super::RunFlags;
use crate::audit::{Policy, Profile};
use crate::cli::flags::{self, Globals};
use crate::cli::terminal::{Terminal, cancellable};
use crate::cli::{input, output};
use crate::document::{Decoded, Document, FrontMatter, Severity};
use crate::error::{Error, Result};
use crate::gate::Origin;
use crate::model::{Model, Prompts};
use crate::plan::memory::Plan;
use crate::plan::{Assistant, Goal};
use crate::run::{Front, RunRequest, RunSummary, Session, Subject, report};
use crate::store::files;
use crate::target::Target;
use crate::text::{self, visible};

/// Keeps one shell, and `y!`, for as long as it lives.
pub struct Runner {
    flags: RunFlags,
    session: Session,
    terminal: Arc<Terminal>,
    assistant: Assistant,
    policy: Arc<Policy>,
}

impl Runner {
    /// The shell will start in `folder`, whose settings are loaded.
    pub fn new(flags: RunFlags, globals: &Globals, folder: &Path) -> Result<Self> {
        flags.report.as_deref().map(check_report_path).transpose()?;
        let settings = Arc::new(globals.settings(folder, flags.overrides())?);
        if flags.repair {
            Model::from_settings(&settings)?;
            Prompts::load(&settings)?;
        }
        let (session, terminal) = (Session::new(folder.to_owned()), Terminal::new());
        let target = Target::choose(&settings, &FrontMatter::default(), folder)?;
        let assistant = Assistant::new(settings, target, session.masker(), terminal.clone());
        let policy = Arc::new(flags::policy(&assistant.settings, Profile::Runbook)?);
        Ok(Self { flags, session, terminal, assistant, policy })
    }

    /// Has the settings, the terminal and the target.
    pub fn assistant(&self) -> &Assistant {
        &self.assistant
    }

    pub async fn run_file(&self, path: &Path) -> Result<u8> {
        if self.flags.report.as_ref().is_some_and(|report| files::is_same(report, path)) {
            return Err(Error::bad_input("--report names the guide itself. Choose another file."));
        }
        let decoded = input::read_guide(path)?;
        let document = Arc::new(Document::parse(decoded.text.clone()));
        let subject = Subject { file: std::path::absolute(path).ok(), ..Subject::default() };
        let summary = self.run(&path.display().to_string(), &document, subject, Origin::Document).await?;
        if !summary.repairs.is_empty() {
            self.save_repairs(path, &decoded, &document, &summary).await?;
        }
        Ok(summary.exit_code)
    }

    /// Runs the page's own steps, or plans it if it has none.
    pub async fn run_url(&self, url: &str) -> Result<u8> {
        let front: &dyn Front = &*self.terminal;
        let text = cancellable(front.working(&format!("Fetching {url}"), crate::search::fetch(url))).await?;
        let document = Arc::new(Document::parse(text.clone()));
        let subject = Subject { url: Some(url.to_owned()), ..Subject::default() };
        if !document.steps.is_empty() {
            return Ok(self.run(url, &document, subject, Origin::Url).await?.exit_code);
        }
        if let Err(error) = Model::from_settings(&self.assistant.settings) {
            return Err(Error::bad_input(format!(
                "{url} has no steps, but a model could plan them. {error}"
            )));
        }
        output::note("The page has no steps of its own, so they will be planned from its text.");
        let plan =
            cancellable(self.assistant.recall_or_plan(&Goal::Url { url: url.to_owned(), text })).await?;
        self.run_planned(url, subject, plan).await
    }

    /// Plans (or recalls) and runs.
    pub async fn run_task(&self, task: &str) -> Result<u8> {
        let plan = cancellable(self.assistant.recall_or_plan(&Goal::Task(task.to_owned()))).await?;
        self.run_plan(task, plan).await
    }

    pub async fn run_plan(&self, task: &str, plan: Plan) -> Result<u8> {
        self.run_planned(task, Subject { task: Some(task.to_owned()), ..Subject::default() }, plan).await
    }

    pub async fn close(self) {
        self.session.reset().await;
    }

    async fn run_planned(&self, source: &str, subject: Subject, plan: Plan) -> Result<u8> {
        if !self.flags.dry_run {
            output::note(&format!("\n{}\n", plan.markdown.trim_end()));
        }
        let document = Arc::new(Document::parse(plan.markdown));
        let subject = Subject { cache_key: plan.cache_key.clone(), knowledge: plan.knowledge, ..subject };
        let summary = self.run(source, &document, subject, Origin::Model).await?;
        if let Some(key) = plan.cache_key.filter(|_| !self.flags.dry_run) {
            self.assistant.remember_run(&key, &summary).await;
        }
        if !summary.repairs.is_empty() {
            output::note(
                "This run needed repairs. `mdstep refine` makes a clean runbook from it and saves that over the plan.",
            );
        }
        Ok(summary.exit_code)
    }

    async fn run(
        &self,
        source: &str,
        document: &Arc<Document>,
        subject: Subject,
        origin: Origin,
    ) -> Result<RunSummary> {
        let masker = self.session.masker();
        for problem in document.problems.iter().filter(|problem| problem.severity == Severity::Warning) {
            output::warning(&masker.mask(&format!(
                "Line {}: {}",
                document.line(problem.span.start),
                problem.message
            )));
        }
        let request = RunRequest {
            document: Arc::clone(document),
            subject,
            origin,
            selection: self.flags.steps.selection(),
            options: self.flags.options(),
            settings: Arc::clone(&self.assistant.settings),
            policy: Arc::clone(&self.policy),
            repairer: self.assistant.repairer(),
        };
        let result = self.terminal.run(&self.session, request).await;
        if let Some(path) = &self.flags.report {
            let stopped = |error: Error| RunSummary {
                exit_code: error.exit.code(),
                stopped: Some(error.message),
                ..RunSummary::default()
            };
            let report = report::Format::of(path)?
                .render(&masker.mask(source), &result.clone().unwrap_or_else(stopped));
            std::fs::write(path, report)
                .map_err(|error| Error::unavailable(format!("Cannot write {}: {error}.", path.display())))?;
        }
        let summary = result?;
        if self.flags.dry_run {
            output::print(&visible(&dry_run_listing(&summary)))?;
        }
        Ok(summary)
    }

    async fn save_repairs(
        &self,
        path: &Path,
        read: &Decoded,
        document: &Document,
        summary: &RunSummary,
    ) -> Result<()> {
        let is_watched = !self.flags.yes && !self.assistant.settings.auto_approve;
        let edits =
            if is_watched { summary.accepted_repairs(document, &*self.terminal).await } else { Vec::new() };
        if edits.is_empty() {
            output::note(
                "This run needed repairs, and the file is unchanged. `mdstep refine` makes a clean runbook from it.",
            );
        } else if input::read_guide(path)?.text != read.text {
            output::warning(
                "The file changed during the run, so the repairs were not saved. `mdstep logs show` has them.",
            );
        } else {
            let bytes = read.encode(&text::apply(&document.text, &edits))?;
            files::replace(path, &bytes)
                .map_err(|error| Error::unavailable(format!("Cannot write {}: {error}.", path.display())))?;
            output::note(&format!("Saved {}.", path.display()));
        }
        Ok(())
    }
}

/// Found out before the run, not after it.
fn check_report_path(path: &Path) -> Result<()> {
    report::Format::of(path)?;
    std::fs::create_dir_all(input::folder_of(path))
        .map_err(|error| Error::bad_input(format!("Cannot make the folder for {}: {error}.", path.display())))
}

fn dry_run_listing(summary: &RunSummary) -> String {
    let entry = |result: &crate::run::StepResult| {
        let (step, notes) =
            (&result.step, result.notes.iter().map(|note| format!("#   {note}\n")).collect::<String>());
        format!(
            "# {} (line {}, {} risk, on {})\n{notes}{}",
            step.title(),
            step.line,
            result.risk,
            result.target,
            result.script
        )
    };
    summary.results.iter().map(entry).collect::<Vec<_>>().join("\n")
}
