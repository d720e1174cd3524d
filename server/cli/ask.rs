//! `mdstep ask`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flags::{self, Globals, Overrides, PlanningFlags};
use super::terminal::{Terminal, cancellable};
use super::{input, output, plan};
use crate::app::{Guide, Order, Provenance, Runner, Work};
use crate::audit::{Context, Profile, Risk};
use crate::error::{Error, Exit, Result};
use crate::front::{Outcome, RunSummary};
use crate::gate::{Audited, Origin, Placement, Proposal};
use crate::model::Model;
use crate::plan::Assistant;
use crate::store::logs::Subject;
use crate::target::Target;
use crate::text::{fenced, shell_quote};

const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ksh"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// What the command should do
    #[arg(required = true)]
    request: Vec<String>,
    /// Print the command, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Run without asking, up to --max-risk
    #[arg(long, short)]
    yes: bool,
    /// The highest risk that --yes approves [default: medium]
    #[arg(long, value_name = "LEVEL")]
    max_risk: Option<Risk>,
    /// Also show the provider, model, risk, folder and shell
    #[arg(long, short)]
    verbose: bool,
    /// sh, bash, zsh, dash or ksh
    #[arg(long, value_name = "SHELL", default_value = "bash")]
    shell: String,
    /// The folder to run in
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// Stop the command after this long [default: 30]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<String>,
    #[command(flatten)]
    planning: PlanningFlags,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let folder = args.folder()?;
    let setup = globals.setup(&input::current_folder()?, args.overrides())?;
    let (terminal, runner) = (Terminal::new(), Arc::new(Runner::new(folder.clone())));
    let policy = setup.policy(Profile::Strict, &*terminal)?;
    let (settings, masker) = (Arc::unwrap_or_clone(setup.settings()?), runner.engine().masker().clone());
    let assistant = plan::assistant(settings, &folder, masker, terminal.clone())?;
    let assistant =
        Assistant { knowledge_files: args.planning.knowledge.files(&assistant.settings), ..assistant };
    let shell = args.shell_name(&assistant.target)?;
    let task = args.request.join(" ");
    let suggestion = cancellable(assistant.ask(&task, shell)).await?;

    let script = format!("{}\n", suggestion.command);
    let interpreter = (args.shell != "bash").then(|| shell_quote(&args.shell).into_owned());
    let placement = Placement { interpreter: interpreter.clone(), ..Placement::default() };
    let proposal = Proposal { script: script.clone(), placement, ..Proposal::default() };
    let audited = proposal.audit(&policy, &mut Context::default());
    if args.verbose {
        describe(&assistant, &audited, &folder, &args.shell)?;
    }
    let forbidden = audited.forbidden();
    if !args.dry_run || forbidden.is_some() {
        output::note(&format!("Command: {}", assistant.masker.mask(&suggestion.command)));
    }
    output::note(&assistant.masker.mask(&suggestion.explanation));
    if let Some(reason) = forbidden {
        return Err(Error::policy(format!("The command cannot run: {reason}")));
    }
    if args.dry_run {
        return plan::print(&assistant.masker.mask_known(&script)).map(|()| 0);
    }

    let subject = Subject { task: Some(task.clone()), ..Subject::default() };
    let guide = Guide::of_text(&task, fenced("bash", &script), Provenance { origin: Origin::Model, subject });
    let mut order =
        Order::new(guide, Work::Suggested { name: "Command".to_owned(), suggestion, interpreter }, setup);
    order.options.yes = args.yes;
    let summary = terminal.perform(&runner, order).await;
    runner.close().await;
    summary.map(|summary| if was_declined(&summary) { 0 } else { summary.exit_code })
}

impl Args {
    fn overrides(&self) -> Overrides {
        let own = flags::given([
            ("STEP_TIMEOUT", self.timeout.clone()),
            ("MAX_RISK", flags::name_of(self.max_risk)),
        ]);
        [own, self.planning.overrides()].concat()
    }

    fn folder(&self) -> Result<PathBuf> {
        let Some(cwd) = &self.cwd else { return input::current_folder() };
        cwd.canonicalize().ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
            Error::bad_input(format!("--cwd names {}, which is not a folder. Check the path.", cwd.display()))
        })
    }

    fn shell_name(&self, target: &Target) -> Result<&str> {
        let (shell, path) = (&self.shell, Path::new(&self.shell));
        let is_it = |name: &&str| name == shell || (path.is_absolute() && path.ends_with(name));
        let name = SHELLS.into_iter().find(is_it).ok_or_else(|| {
            Error::bad_input(format!("--shell cannot be {shell}. Choose one of {}.", SHELLS.join(", ")))
        })?;
        if *target == Target::Local && !self.dry_run && shell != "bash" && which::which(shell).is_err() {
            return Err(Error::bad_input(format!("{shell} is not installed. Choose another with --shell.")));
        }
        Ok(name)
    }
}

fn describe(assistant: &Assistant, audited: &Audited, folder: &Path, shell: &str) -> Result<()> {
    let model = Model::from_settings(&assistant.settings)?;
    let audit = audited.audit();
    let mut lines = vec![
        format!("Provider: {}", model.provider()),
        format!("Model: {}", model.name()),
        format!("Risk: {}", audit.risk),
    ];
    lines.extend(audit.findings.iter().map(|finding| format!("  {}: {}", finding.rule, finding.message)));
    lines.extend([format!("Folder: {}", folder.display()), format!("Shell: {shell}")]);
    lines.iter().for_each(|line| output::note(&assistant.masker.mask(line)));
    Ok(())
}

fn was_declined(summary: &RunSummary) -> bool {
    summary.exit_code == Exit::Interrupted.code()
        && summary.results.iter().all(|result| result.outcome == Outcome::Skipped)
}
