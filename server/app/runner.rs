//! Carries out orders for one runbook. An order is plain data, and does the same whichever front gives it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::guide::Whereabouts;
use super::rounds::{self, Rounds};
use super::{Following, Guide, Revision, Setup, amendments, given_or_asked, report};
use crate::audit::Profile;
use crate::config::Settings;
use crate::document::{Document, FrontMatter};
use crate::error::{Error, Result};
use crate::front::{Event, Front, RunSummary, SharedFront};
use crate::gate::Origin;
use crate::model::Model;
use crate::plan::{Assistant, Suggestion};
use crate::run::{Engine, LiveText, Rehearsal, RunOptions, RunRequest, Selection, Turn};
use crate::store::journal::Journal;

/// For a command that a model suggested, unless the settings give a limit.
const SUGGESTION_TIME_LIMIT: Duration = Duration::from_secs(30);

pub struct Runner {
    engine: Engine,
    text: Arc<Mutex<Whereabouts>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub guide: Guide,
    pub work: Work,
    pub options: RunOptions,
    pub setup: Setup,
    /// Where to write a report of the run.
    pub report: Option<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Work {
    Run(Selection),
    Rehearse(Selection),
    /// A command that the user types, or has typed.
    Type(Option<String>),
    /// Asks a model for one command, for a wish that the user types or has typed, and runs it.
    Ask(Option<String>),
    /// The second half of `Ask`.
    Suggested {
        name: String,
        suggestion: Suggestion,
        interpreter: Option<String>,
    },
    Reset,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Done {
    pub summary: RunSummary,
    /// What the user chose to keep of the run's edits and repairs, for the editor to apply.
    pub revision: Option<Revision>,
}

impl Order {
    pub fn new(guide: Guide, work: Work, setup: Setup) -> Self {
        Self { guide, work, options: RunOptions::default(), setup, report: None }
    }
}

impl Runner {
    /// Its shells will start in `folder`.
    pub fn new(folder: PathBuf) -> Self {
        Self { engine: Engine::new(folder), text: Arc::default() }
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The editor's text has changed; `None` once it is closed.
    pub fn revise(&self, document: Option<Arc<Document>>) {
        self.text.lock().in_editor = document;
    }

    /// The runbook's file has a new name. Its journal goes with it, if `settings` say where that is.
    pub fn rename(&self, old: &Path, new: &Path, settings: Option<&Settings>) {
        settings.inspect(|settings| Journal::rename(settings, old, new));
        self.text.lock().renamed = Some(new.to_owned());
    }

    pub fn current_text(&self, guide: &Guide) -> Arc<Document> {
        self.text.lock().text(guide).unwrap_or_else(|| Arc::clone(&guide.document))
    }

    /// Takes the order's place in the queue. A reset cancels the runs before it, so that those after it get a new shell.
    pub fn enqueue(&self, order: &Order, key: Option<String>) -> Result<Turn> {
        if matches!(order.work, Work::Reset) {
            self.engine.cancel();
        }
        self.engine.enqueue(key)
    }

    /// An error means that no step ran.
    pub async fn perform(&self, turn: Turn, order: Order, front: SharedFront) -> Result<Done> {
        turn.wait(&*front).await?;
        let work = turn.cancellation().run_until_cancelled(self.complete(&order, &front)).await;
        let summary = match work.ok_or_else(Error::interrupted)?? {
            Work::Run(selection) => return self.run_guide(&turn, &order, selection, &front).await,
            Work::Rehearse(selection) => {
                let rehearsal = self.rehearse(&turn, &order, selection, &front).await?;
                rehearsal.show("Rehearsal", &*front);
                front.report(&Event::RunFinished(Box::new(rehearsal.summary.clone())));
                rehearsal.summary
            }
            Work::Type(command) => {
                let selection = command_line("Command", &command.unwrap_or_default(), None);
                let request = RunRequest {
                    origin: Origin::Edit,
                    ..self.request(&order, selection, Profile::Runbook, &front)?
                };
                self.engine.run(&turn, &request, &front).await?
            }
            Work::Suggested { name, suggestion, interpreter } => {
                let selection = command_line(&name, &suggestion.command, interpreter);
                let mut request = self.request(&order, selection, Profile::Strict, &front)?;
                Arc::make_mut(&mut request.settings).step_timeout.get_or_insert(SUGGESTION_TIME_LIMIT);
                (request.origin, request.assistant, request.subject.knowledge) =
                    (Origin::Model, None, suggestion.knowledge);
                self.engine.run(&turn, &request, &front).await?
            }
            Work::Ask(_) | Work::Reset => {
                self.engine.reset().await;
                if let Ok(settings) = order.setup.settings() {
                    Journal::forget_steps_by_hand(
                        &settings,
                        &order.guide.provenance.subject,
                        &order.guide.document,
                    );
                }
                front.info("The shell was reset. The next step starts a new one.");
                RunSummary::default()
            }
        };
        Ok(Done { summary, revision: None })
    }

    /// Leaves showing the result to the caller.
    pub async fn rehearse(
        &self,
        turn: &Turn,
        order: &Order,
        selection: Selection,
        front: &SharedFront,
    ) -> Result<Rehearsal> {
        self.engine.rehearse(turn, &self.request(order, selection, Profile::Runbook, front)?, front).await
    }

    /// Types a block into the program that waits for input. It needs no turn, as that program's run has it.
    pub async fn send_block(&self, text: &str, setup: &Setup, front: &dyn Front) -> Result<()> {
        self.engine.send_to_program(text, &*setup.policy(Profile::Runbook, front)?, front).await
    }

    /// It knows the secrets that this runbook's runs have met. With no provider, the error says how to set one up.
    pub fn assistant(
        &self,
        setup: &Setup,
        front_matter: &FrontMatter,
        front: &SharedFront,
    ) -> Result<Assistant> {
        Model::from_settings(&*setup.settings()?)?;
        setup.assistant(front_matter, self.engine.masker().clone(), Arc::clone(front))
    }

    /// Cancels every run, and ends every shell.
    pub async fn close(&self) {
        self.engine.cancel();
        self.engine.reset().await;
    }

    /// The order's work, with the text that it still lacks.
    async fn complete(&self, order: &Order, front: &SharedFront) -> Result<Work> {
        let assistant = || self.assistant(&order.setup, &order.guide.document.front_matter, front);
        Ok(match order.work.clone() {
            Work::Type(given) => Work::Type(Some(
                given_or_asked(&**front, given, "Command to run in this runbook's shell").await?,
            )),
            Work::Ask(given) => {
                let assistant = assistant()?;
                let wish = given_or_asked(&**front, given, "What should the command do?").await?;
                let suggestion = assistant.ask(&wish, "bash").await?;
                Work::Suggested { name: suggestion.explanation.clone(), suggestion, interpreter: None }
            }
            work @ Work::Run(Selection::Repair(_)) => assistant().map(|_| work)?,
            work => work,
        })
    }

    async fn run_guide(
        &self,
        turn: &Turn,
        order: &Order,
        selection: Selection,
        front: &SharedFront,
    ) -> Result<Done> {
        let Order { guide, setup, .. } = order;
        let write_report = |summary: &RunSummary| {
            order
                .report
                .iter()
                .try_for_each(|path| report::write(path, &self.engine.masker().mask(&guide.name), summary))
        };
        let request = self.request(order, selection, Profile::Runbook, front)?;
        write_report(&RunSummary::unfinished())?;
        let result = match Rounds::of(&request, self.engine.folder(), self.engine.masker()).await {
            Ok(None) => self.engine.run(turn, &request, front).await,
            Ok(Some(plan)) => rounds::run(&self.engine, turn, &request, plan, front).await,
            Err(error) => Err(error),
        };
        write_report(&result.clone().unwrap_or_else(RunSummary::of_error))?;
        let summary = result?;
        if let Some(key) =
            guide.provenance.subject.cache_key.as_ref().filter(|_| request.selection.follows_the_guide())
        {
            let assistant = setup.assistant(
                &guide.document.front_matter,
                self.engine.masker().clone(),
                Arc::clone(front),
            )?;
            assistant.remember_run(key, &guide.document.text, &summary, request.selection.is_all()).await;
        }
        let following = self.text.lock().following(guide);
        let revision = amendments::offer(&request, &following, &summary, &**front).await?;
        Ok(Done { summary, revision })
    }

    fn request(
        &self,
        order: &Order,
        selection: Selection,
        profile: Profile,
        front: &SharedFront,
    ) -> Result<RunRequest> {
        let Order { guide, setup, .. } = order;
        let settings = setup.settings()?;
        let mut options = order.options.clone();
        options.repair |= guide.provenance.is_plan() && !selection.is_single();
        options.keep_output |= order.report.is_some();
        let is_followed = match &guide.following {
            Following::Editor => true,
            // What was approved in advance is the text as it was then.
            Following::File(..) => front.attended() && !options.yes && !settings.auto_approve,
            Following::Nothing => false,
        };
        let (text, followed) = (Arc::clone(&self.text), guide.clone());
        let live = is_followed.then(|| Arc::new(move || text.lock().text(&followed)) as LiveText);
        let mut subject = guide.provenance.subject.clone();
        subject.file = self.text.lock().renamed.clone().or(subject.file);
        Ok(RunRequest {
            document: Arc::clone(&guide.document),
            live,
            subject,
            origin: guide.provenance.origin,
            selection,
            options,
            policy: setup.policy(profile, &**front)?,
            assistant: self.assistant(setup, &guide.document.front_matter, front).ok(),
            settings,
        })
    }
}

fn command_line(name: &str, command: &str, interpreter: Option<String>) -> Selection {
    Selection::Script { name: name.to_owned(), script: format!("{command}\n"), interpreter }
}
