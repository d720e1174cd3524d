//! A run from start to end. These files hold the order of things; the state is in the parts that they call.
//!
//! `preflight` looks at the whole agenda. Each step then goes through `values`, `approval` and `execution` and, if it
//! fails, `recovery` and `repair`. `resume` takes up an earlier run, and `edits` follows the guide as it changes.

mod approval;
mod branching;
mod deeds;
mod edits;
mod execution;
mod ownership;
mod passages;
mod preflight;
mod recovery;
mod repair;
mod resume;
mod services;
mod telling;
mod values;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

pub(super) use execution::{judge, run_until};

use super::agenda::{Agenda, Drawing, Item, Visit};
use super::consents::Consents;
use super::engine::{Holdings, Memory};
use super::halt::{Flow, Halt};
use super::inputs::Inputs;
use super::places::Places;
use super::record::RunRecord;
use super::rehearsal::{ELSEWHERE, Witness};
use super::shells::Shells;
use super::task::Task;
use super::{Board, Engine, RunRequest, Turn};
use crate::document::{Document, FreeVariable, Outline};
use crate::error::Result;
use crate::front::{Detail, Event, Front, Outcome, RunSummary, SharedFront, StepResult};
use crate::gate::Origin;
use crate::store::journal::{Past, StateChange};
use crate::store::logs;
use crate::target::Target;

/// How long the steps of a generated plan may take in all, unless `EXECUTE_TIMEOUT` says otherwise.
const PLAN_TIME_LIMIT: Duration = Duration::from_secs(1800);
const UNREACHED: &str = "The run ended before it.";

/// What sets a rehearsal apart from a run.
pub(super) struct Terms {
    pub target: Target,
    pub consents: Consents,
    /// Whether it has a log and a journal.
    pub is_stored: bool,
    /// What to put into the target's shell first.
    pub start: Option<StateChange>,
    /// In place of the request's selection.
    pub task: Option<Task>,
}

pub(super) struct Run<'a> {
    engine: &'a Engine,
    turn: &'a Turn,
    request: &'a RunRequest,
    front: SharedFront,
    cancel: CancellationToken,
    guide: Reading,
    agenda: Agenda,
    consents: Consents,
    places: Places<'a>,
    inputs: Inputs<'a>,
    shells: &'a mut Shells,
    record: RunRecord<'a>,
    failures: &'a mut HashMap<String, StepResult>,
    is_rest_approved: &'a mut bool,
    series: &'a mut Option<(String, String)>,
    is_stored: bool,
    /// Each step that has waited for its shell to be opened, with the step that opens it.
    reopened: HashSet<(String, usize)>,
    witness: Option<&'a mut Witness>,
    /// Time spent waiting for a person does not count.
    time_left: Option<Duration>,
}

/// The version of the guide that the run follows.
struct Reading {
    document: Arc<Document>,
    outline: Outline,
    /// Of its file, if it is a guide that the run's own links to.
    name: Option<String>,
    free_variables: std::sync::OnceLock<Vec<Vec<FreeVariable>>>,
}

impl Terms {
    pub fn of(request: &RunRequest, engine: &Engine, turn: &Turn, front: &dyn Front) -> Result<Self> {
        let target = Target::choose(&request.settings, &request.document.front_matter, engine.folder())?;
        target.idle_flag(&request.settings).inspect(|warning| front.warn(warning));
        let consents = Consents::given(request, turn.follows_failure());
        Ok(Self { target, consents, is_stored: true, start: None, task: None })
    }
}

impl Reading {
    fn of(document: Arc<Document>) -> Self {
        Self {
            outline: Outline::of(&document),
            document,
            name: None,
            free_variables: std::sync::OnceLock::new(),
        }
    }
}

impl<'a> Run<'a> {
    pub fn new(
        engine: &'a Engine,
        holdings: &'a mut Holdings,
        turn: &'a Turn,
        request: &'a RunRequest,
        front: SharedFront,
        terms: Terms,
    ) -> Self {
        let (Holdings { shells, memory }, masker) = (holdings, engine.masker());
        let Memory { answers, hosts, failures, is_rest_approved, series } = memory;
        let Terms { target, mut consents, is_stored, start, task } = terms;
        let RunRequest { document, settings, options, .. } = request;
        settings.add_secrets_to(masker);
        if options.keep_approval && *is_rest_approved {
            consents.approve_the_rest(HashSet::new());
        }
        shells.restore_only(start.map(|start| (target.site().id(), start)));
        let time_left =
            settings.execute_timeout.or((request.origin == Origin::Model).then_some(PLAN_TIME_LIMIT));
        Self {
            cancel: turn.cancellation(),
            guide: Reading::of(Arc::clone(document)),
            agenda: task.map(Agenda::of_script).unwrap_or_default(),
            places: Places::new(target, hosts),
            inputs: Inputs::new(request, answers, masker),
            record: RunRecord::new(Arc::clone(&front), masker, options.keep_output),
            time_left: time_left.filter(|limit| !limit.is_zero()),
            engine,
            turn,
            request,
            front,
            consents,
            shells,
            failures,
            is_rest_approved,
            series,
            is_stored,
            reopened: HashSet::new(),
            witness: None,
        }
    }

    pub fn witnessed_by(self, witness: &'a mut Witness) -> Self {
        Self { witness: Some(witness), ..self }
    }

    pub async fn perform(mut self) -> Result<RunSummary> {
        self.learn_secrets(&self.request.document);
        self.record.reading(&self.guide.outline);
        self.shells.bury_the_dead(&*self.front).await;
        let past = self.past_to_resume()?;
        if self.tasks_ahead().is_empty() {
            self.agenda = self.draw_up(self.request, past.as_ref()).await?;
        }
        if let Some(past) = &past {
            self.resume_from(past).await?;
        }
        self.places.map(&self.request.options.hosts);
        if self.request.options.dry_run {
            return self.dry_run();
        }
        let refused = self.preflight().await?;
        if self.is_stored {
            let series = self.series(past.as_ref());
            let past = if refused.is_empty() { self.journal_start(past) } else { None };
            self.record.open(self.request, past, series);
        }
        let steps = self.tasks_ahead().into_iter().map(|task| task.step).collect();
        self.front.report(&Event::RunStarted { steps, target: self.places.usual().label() });
        let ending =
            if refused.is_empty() { self.work_through_agenda().await } else { Err(self.refuse_run(refused)) };
        Ok(self.conclude(ending).await)
    }

    async fn draw_up(&self, request: &RunRequest, past: Option<&Past>) -> Result<Agenda> {
        let is_own = self.guide.name.is_none() && Arc::ptr_eq(&request.document, &self.guide.document);
        let board = if is_own { self.engine.board().borrow().clone() } else { Board::default() };
        Drawing {
            request,
            past,
            board: &board,
            front: &*self.front,
            target: self.places.usual(),
            masker: self.engine.masker(),
            is_attended: self.is_attended(),
        }
        .draw_up()
        .await
    }

    /// One transcript holds a run, those that resume it, and all that follow it in the same shell.
    fn series(&mut self, resumed: Option<&Past>) -> String {
        let subject = &self.request.subject;
        let given = subject.series.clone().or_else(|| resumed?.series.clone());
        let ongoing =
            self.series.take().filter(|(label, _)| *label == subject.label()).map(|(_, series)| series);
        self.series.insert((subject.label(), given.or(ongoing).unwrap_or_else(logs::new_id))).1.clone()
    }

    fn learn_secrets(&self, document: &Document) {
        self.engine.masker().learn_guide(document);
    }

    /// Whether a person makes this run's decisions.
    fn is_attended(&self) -> bool {
        self.consents.standing().is_none() && self.front.attended()
    }

    fn check_cancelled(&self) -> Flow {
        if self.cancel.is_cancelled() { Err(Halt::quit()) } else { Ok(()) }
    }

    fn tasks_ahead(&self) -> Vec<Task> {
        self.agenda.tasks(&self.guide.document, self.request.origin).collect()
    }

    fn task_of(&self, visit: &Visit) -> Task {
        let mut task = visit.task(&self.guide.document, self.request.origin);
        if let Some(guide) = &self.guide.name {
            let step = &mut task.step;
            (step.id, step.name, task.is_linked) =
                (format!("{guide}:{}", step.id), format!("{} ({guide})", step.name), true);
        }
        task
    }

    async fn work_through_agenda(&mut self) -> Flow {
        let ending: Flow = async {
            self.restore_on_request().await?;
            loop {
                self.follow_edits().await?;
                let Some(item) = self.agenda.next() else { return self.hold_for_last_service().await };
                self.take_up(item).await?;
            }
        }
        .await;
        if ending.as_ref().is_err_and(Halt::is_failure) {
            self.clean_up().await;
        }
        ending
    }

    async fn take_up(&mut self, item: Item) -> Flow {
        match item {
            Item::Step(visit) => self.carry_out(self.task_of(&visit), Some(visit)).await,
            Item::Script(task) => self.carry_out(*task, None).await,
            Item::Optional { title, prose, steps } if self.is_attended() => {
                self.offer_section(&title, &prose, &steps).await
            }
            Item::Closing(prose) => {
                self.front.details("After the last step", &self.engine.masker().mask(&prose));
                Ok(())
            }
            Item::Pause { line, reason, text, step } if self.is_attended() => {
                self.pause(line, &reason, &text, step).await
            }
            Item::Optional { .. } | Item::Pause { .. } => Ok(()),
            Item::Junction => self.junction().await,
            Item::Assign { name, value } => {
                self.front.info(&format!("Next round: {name}={value}"));
                self.inputs.assign(&name, value);
                Ok(())
            }
        }
    }

    async fn carry_out(&mut self, mut task: Task, visit: Option<Visit>) -> Flow {
        if task.attributes.background && self.engine.background().steps().contains(&task.step.id) {
            self.front.info(&format!("The background {} is already running.", task.step));
            return Ok(());
        }
        let ending = async {
            self.check_cancelled()?;
            self.engine.background().failure().filter(|_| !task.attributes.always).map_or(Ok(()), Err)?;
            self.stop_services_before(&task).await;
            self.place(&mut task).await?;
            if self.places.is_out_of_reach(&task) {
                self.skip(&task, ELSEWHERE);
                return Ok(());
            }
            let earlier = match self.reach_shell(&task).await? {
                passages::Reach::Never(reason) => {
                    self.skip(&task, &reason);
                    return Ok(());
                }
                passages::Reach::After(opener) => Some(opener),
                passages::Reach::There => {
                    self.restore_state(&task.target, &task.nesting.inside).await?;
                    self.restart_as_the_prose_says(&task).await?;
                    self.give_values(&mut task).await?
                }
            };
            match earlier {
                None => self.see_through(&mut task, visit).await,
                Some(earlier) => {
                    visit.into_iter().for_each(|visit| self.agenda.put_back(visit));
                    self.agenda.put_first(Visit::of(earlier));
                    Ok(())
                }
            }
        }
        .await;
        if ending.is_err() && !self.record.has_result_of(&task) {
            self.record.not_run(self.without_running(&task, UNREACHED));
        }
        ending
    }

    async fn place(&mut self, task: &mut Task) -> Result<()> {
        self.places.warning(task).inspect(|warning| self.front.warn(warning));
        let known = self.places.destinations().len();
        if self.is_attended() {
            self.places.confirm(task, &*self.front).await?;
        }
        self.places.settle(task, &*self.front).await?;
        if self.places.destinations().len() > known {
            self.record.mapped(self.places.destinations());
        }
        Ok(())
    }

    /// Runs the steps marked `always` that a failure would have left undone.
    async fn clean_up(&mut self) {
        // Clean-up matters most when time has run out.
        self.time_left = None;
        self.record.end_journal();
        let document = Arc::clone(&self.guide.document);
        let always = self.agenda.extract(|index| document.steps[index].attributes.always);
        let unreached = std::mem::take(&mut self.agenda);
        always.into_iter().rev().for_each(|visit| self.agenda.put_first(visit));
        while let Some(item) = self.agenda.next() {
            let Err(halt) = self.take_up(item).await else { continue };
            self.front.warn(&format!("The clean-up is not complete. {}", halt.reason));
            if !halt.is_failure() {
                break;
            }
        }
        let left = std::mem::replace(&mut self.agenda, unreached).extract(|_| true);
        left.into_iter().for_each(|visit| self.agenda.put_first(visit));
    }

    async fn offer_section(&mut self, title: &str, prose: &str, steps: &[usize]) -> Flow {
        let title = format!("\"{title}\" is optional or cleans up. Run it?");
        let prose = Detail::Text(self.engine.masker().mask(prose));
        if self.front.choose(&title, prose, &["Yes", "No"]).await.ok_or_else(Halt::quit)? == 1 {
            for visit in self.agenda.pass_over(|index| steps.contains(&index)) {
                self.skip(&self.task_of(&visit), "Its section was declined.");
            }
        }
        Ok(())
    }

    async fn pause(&mut self, line: usize, reason: &str, text: &str, step: Option<usize>) -> Flow {
        let title = format!(
            "The block at line {line} is left out: {}. Do by hand what it needs.",
            reason.trim_end_matches('.')
        );
        let options: &[&str] =
            if step.is_some() { &["Continue", "Quit", "Run it anyway"] } else { &["Continue", "Quit"] };
        match (self.front.choose(&title, Detail::Text(self.engine.masker().mask(text)), options).await, step)
        {
            (Some(0), _) => Ok(()),
            (Some(2), Some(step)) => {
                self.agenda.take_in(line, step);
                Ok(())
            }
            _ => Err(Halt::quit()),
        }
    }

    fn skip(&mut self, task: &Task, reason: &str) {
        self.record.finished(task, self.without_running(task, reason));
        self.settle(task, Outcome::Skipped);
    }

    /// The run is done with this task, and goes on after it with the shell as it is now.
    fn settle(&mut self, task: &Task, outcome: Outcome) {
        if task.is_linked {
            // What it changed is journalled with the next of the run's own steps.
            return;
        }
        let change = self.shells.settle(task, outcome == Outcome::Passed, &self.guide.document);
        self.record.done(task, outcome, change, self.inputs.storable());
    }

    /// The result of a task that does not run, with the risk that it has on paper and the place that it would have.
    fn without_running(&self, task: &Task, note: &str) -> StepResult {
        let mut task = task.clone();
        // A place in doubt leaves nothing to say about it.
        let _ = self.places.foresee(&mut task);
        if task.deed == crate::gate::Deed::Script {
            let _ = self.give_deed(&mut task);
        }
        let audited =
            task.as_written(&self.guide.document).audit(&self.request.policy, &mut Default::default());
        let notes = vec![self.engine.masker().mask(note)];
        StepResult { outcome: Outcome::Skipped, notes, ..self.record.blank(&task, audited.audit().risk) }
    }

    fn sum_up_the_unreached(&mut self) {
        for visit in self.agenda.extract(|_| true) {
            match &visit.failure {
                Some(failure) => self.record.overlook_for_now(failure.code),
                None => self.record.not_run(self.without_running(&self.task_of(&visit), UNREACHED)),
            }
        }
    }

    async fn conclude(mut self, ending: Flow) -> RunSummary {
        let (results, background_failure) = self.engine.background().collect().await;
        for mut result in results {
            self.record.log(&mut result);
            self.record.sum_up(result);
        }
        self.sum_up_the_unreached();
        let ending = match (self.turn.fault(), ending) {
            (Some(fault), _) => Err(Halt::from(fault).by_the_user()),
            (None, Err(halt)) if halt.code != 0 => Err(halt),
            (None, ending) => background_failure.map_or(ending, Err),
        };
        self.record.close(ending, self.request.selection.follows_the_guide(), self.agenda.take_left_out())
    }
}
