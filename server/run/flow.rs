//! A run from start to end: the order of things, and how it stops.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use tokio::sync::MutexGuard;
use tokio_util::sync::CancellationToken;

use super::agenda::{Agenda, Item};
use super::inputs::Inputs;
use super::records::Records;
use super::shells::LiveShell;
use super::task::Task;
use super::{Detail, Event, Outcome, RunRequest, RunSummary, Selection, Session, SharedFront};
use crate::document::Document;
use crate::error::{Error, Exit, Result};
use crate::gate::{Approver, Origin};
use crate::store::journal::StateChange;
use crate::target::Target;

/// How long the steps of a generated plan may take in all, unless `EXECUTE_TIMEOUT` says otherwise.
const PLAN_TIME_LIMIT: Duration = Duration::from_secs(1800);

pub(super) struct Run<'a> {
    pub session: &'a Session,
    pub request: &'a RunRequest,
    pub document: &'a Document,
    pub front: SharedFront,
    pub cancel: CancellationToken,
    pub shells: MutexGuard<'a, Vec<LiveShell>>,
    /// Where steps run unless they belong to another host.
    pub target: Target,
    /// Consent that was given before the run. With it, nobody is asked to decide anything.
    pub standing: Option<Approver>,
    /// After "Approve the rest": the ids of the `high` steps that it includes.
    pub rest: Option<HashSet<String>>,
    pub agenda: Agenda,
    pub inputs: Inputs,
    /// For each target's label, what to put back in its shell before the next step there.
    pub restore: BTreeMap<String, StateChange>,
    pub records: Records,
    pub summary: RunSummary,
    /// Time spent waiting for a person does not count.
    pub time_left: Option<Duration>,
    /// The exit code of the first failure that the user chose to go past.
    pub overlooked: Option<u8>,
}

/// The end of a run before its last step.
pub(super) struct Halt {
    pub code: u8,
    pub reason: String,
    /// After a failure, steps marked `always` still run. After the user's own stop, nothing does.
    pub failed: bool,
}

pub(super) type Flow<T = ()> = std::result::Result<T, Halt>;

impl Halt {
    pub fn quit() -> Self {
        Error::interrupted().into()
    }

    pub fn failure(code: u8, reason: String) -> Self {
        Self { code, reason, failed: true }
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self { code: error.exit.code(), reason: error.message, failed: error.exit != Exit::Interrupted }
    }
}

impl<'a> Run<'a> {
    pub async fn new(
        session: &'a Session,
        request: &'a RunRequest,
        front: SharedFront,
        cancel: CancellationToken,
    ) -> Result<Self> {
        let settings = &request.settings;
        let time_left =
            settings.execute_timeout.or((request.origin == Origin::Model).then_some(PLAN_TIME_LIMIT));
        let standing = match (request.options.yes, settings.auto_approve) {
            (true, _) => Some(Approver::YesFlag),
            (false, true) => Some(Approver::AutoApprove),
            (false, false) => None,
        };
        settings.add_secrets_to(&session.masker);
        request
            .document
            .steps
            .iter()
            .for_each(|step| session.masker.add_assignments(&step.parseable_script()));
        let rest = (request.options.keep_approval && session.memory.lock().rest_approved).then(HashSet::new);
        let target = Target::choose(settings, &request.document.front_matter, &session.folder)?;
        target.idle_flag(settings).inspect(|warning| front.warn(warning));
        Ok(Self {
            target,
            shells: session.shells.lock().await,
            document: &request.document,
            inputs: Inputs::given(request, &session.masker),
            time_left: time_left.filter(|limit| !limit.is_zero()),
            agenda: Agenda::default(),
            restore: BTreeMap::new(),
            records: Records::default(),
            summary: RunSummary::default(),
            overlooked: None,
            session,
            request,
            front,
            cancel,
            standing,
            rest,
        })
    }

    pub async fn perform(mut self) -> Result<RunSummary> {
        self.bury_dead_shells().await;
        let past = self.load_journal()?;
        // The rehearsal of one task arrives with its agenda.
        if self.agenda.items.is_empty() {
            self.agenda = self.draw_up_agenda(past.as_ref()).await?;
        }
        if let Some(past) = &past {
            self.resume_from(past).await?;
        }
        self.place_tasks().await?;
        if self.request.options.dry_run {
            return Ok(self.dry_run());
        }
        let refusal = self.preflight().await?;
        self.open_records(past.is_some(), refusal.is_none());
        let steps: Vec<_> = self.agenda.tasks().map(|task| task.step.clone()).collect();
        self.front.report(Event::RunStarted { steps: &steps, target: &self.target.label() });
        let ending = match refusal {
            Some(refusal) => Err(self.refuse_run(refusal)),
            None => self.work_through_agenda().await,
        };
        Ok(self.conclude(ending).await)
    }

    /// Whether a person makes this run's decisions.
    pub fn is_attended(&self) -> bool {
        self.standing.is_none() && self.front.attended()
    }

    /// One step or command that was asked for by itself: its result is the end, with no further question.
    pub fn is_single(&self) -> bool {
        !matches!(self.request.selection, Selection::Steps(_))
    }

    pub fn check_cancelled(&self) -> Flow {
        if self.cancel.is_cancelled() { Err(Halt::quit()) } else { Ok(()) }
    }

    async fn work_through_agenda(&mut self) -> Flow {
        let mut ending = Ok(());
        while let Some(item) = self.agenda.items.pop_front() {
            ending = self.take_up(item).await;
            if ending.is_err() {
                break;
            }
        }
        if ending.as_ref().is_err_and(|halt| halt.failed) {
            self.clean_up().await;
        }
        ending
    }

    async fn take_up(&mut self, item: Item) -> Flow {
        match item {
            Item::Task(task) if self.cancel.is_cancelled() => {
                self.agenda.items.push_front(Item::Task(task));
                Err(Halt::quit())
            }
            Item::Task(task) => self.carry_out(*task).await,
            Item::Optional(section) if self.is_attended() => self.offer_section(section).await,
            Item::Pause { line, reason, text, task } if self.is_attended() => {
                self.pause(line, &reason, text, task).await
            }
            Item::Optional(_) | Item::Pause { .. } => Ok(()),
        }
    }

    async fn carry_out(&mut self, mut task: Task) -> Flow {
        if self.is_in_background(&task) {
            self.front.info(&format!("The background {} is already running.", task.step));
            return Ok(());
        }
        let prepared = async {
            if !task.attributes.always {
                self.check_background()?;
            }
            self.restore_state(&task.target).await?;
            self.prepare(&mut task).await
        };
        let earlier = match prepared.await {
            Ok(None) => return self.see_through(task).await,
            Ok(Some(earlier)) => Ok(earlier),
            Err(halt) => Err(halt),
        };
        self.agenda.items.push_front(Item::Task(Box::new(task)));
        self.agenda.items.push_front(Item::Task(Box::new(earlier?)));
        Ok(())
    }

    /// Runs the steps marked `always` that a failure would have left undone.
    async fn clean_up(&mut self) {
        // Clean-up matters most when time has run out.
        self.time_left = None;
        self.records.end_journal();
        let is_clean_up = |item: &Item| matches!(item, Item::Task(task) if task.attributes.always);
        let (always, unreached) = std::mem::take(&mut self.agenda.items).into_iter().partition(is_clean_up);
        self.agenda.items = always;
        let mut unreached: std::collections::VecDeque<Item> = unreached;
        while let Some(item) = self.agenda.items.pop_front() {
            let before = self.agenda.items.len();
            let Err(halt) = self.take_up(item).await else { continue };
            self.front.warn(&format!("The clean-up is not complete. {}", halt.reason));
            if !halt.failed || self.agenda.items.len() > before {
                break;
            }
        }
        unreached.append(&mut self.agenda.items);
        self.agenda.items = unreached;
    }

    async fn offer_section(&mut self, index: usize) -> Flow {
        let section = &self.document.sections[index];
        let inside = |offset: usize| section.span.contains(&offset);
        let title = format!("\"{}\" is optional or cleans up. Run it?", section.title);
        if self.front.choose(&title, Detail::None, &["Yes", "No"]).await.ok_or_else(Halt::quit)? == 0 {
            return Ok(());
        }
        for task in self.agenda.remove_where(self.document, inside) {
            self.skip(&task, "Its section was declined.");
        }
        Ok(())
    }

    async fn pause(&mut self, line: usize, reason: &str, text: String, task: Option<Box<Task>>) -> Flow {
        let title = format!(
            "The block at line {line} is left out: {}. Do by hand what it needs.",
            reason.trim_end_matches('.')
        );
        let options: &[&str] =
            if task.is_some() { &["Continue", "Quit", "Run it anyway"] } else { &["Continue", "Quit"] };
        match (self.front.choose(&title, Detail::Text(self.session.masker.mask(&text)), options).await, task)
        {
            (Some(0), _) => Ok(()),
            (Some(2), Some(mut task)) => {
                self.summary.left_out.retain(|(left, _)| *left != line);
                self.place(&mut task).await?;
                self.agenda.items.push_front(Item::Task(task));
                Ok(())
            }
            _ => Err(Halt::quit()),
        }
    }

    async fn conclude(mut self, ending: Flow) -> RunSummary {
        let background_failure = self.collect_background().await;
        for task in self.agenda.remove_where(self.document, |_| true) {
            let result = self.result_without_running(&task, Outcome::Skipped, "The run ended before it.");
            self.summary.results.push(result);
        }
        let (code, reason) = match ending {
            _ if self.front.has_failed() => (Exit::Unavailable.code(), None),
            Ok(()) => (0, None),
            Err(halt) => (halt.code, Some(halt.reason)),
        };
        self.summary.exit_code =
            if code == 0 { self.overlooked.or(background_failure).unwrap_or(0) } else { code };
        self.summary.stopped = reason.map(|reason| self.session.masker.mask(&reason));
        self.summary.results.sort_by_key(|result| result.step.number);
        self.close_records();
        self.summary
    }
}
