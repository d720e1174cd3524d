//! What became of each step, and what is running now. It follows from the events alone.

use serde::{Deserialize, Serialize};

use crate::document::{Outline, Step};
use crate::front::{Event, Outcome, StepRef, StepResult};
use crate::gate::Site;
use crate::store::journal::{Past, Stage};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Board {
    outline: Outline,
    /// One for each step of the outline.
    marks: Vec<Option<Mark>>,
    running: Option<StepRef>,
    /// Tells a running step from the one before it, which may be the same again.
    starts: u64,
    waiting: Option<bool>,
    latest: Option<String>,
    last_run: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    #[default]
    Idle,
    Running,
    Passed,
    Failed,
    Interrupted,
    Skipped,
    Refused,
    Unknown,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StepState {
    pub phase: Phase,
    /// Such as "failed with status 2 in 0.4 s"; empty if it has not run.
    pub label: String,
    /// The text that ran is not the text that the guide holds.
    pub edited: bool,
    /// The step's id when it ran, under which its output is kept.
    pub ran_as: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Mark {
    state: StepState,
    /// The fingerprint of the step's text at the time, and of what ran in its place.
    text: String,
    variant: Option<String>,
    site: String,
    has_lost_its_shell: bool,
}

impl Board {
    /// What a journal says of a run whose shells are gone.
    pub fn of_past(past: &Past) -> Self {
        let mark = |(progress, sketch): (&crate::store::journal::Progress, &crate::document::Sketch)| {
            let (phase, label) = match progress.stage {
                Stage::Ahead => return None,
                Stage::CutOff => (Phase::Unknown, "was cut off"),
                Stage::Failed | Stage::Done(Outcome::Failed) => (Phase::Failed, "failed"),
                Stage::Done(Outcome::Passed) => (Phase::Passed, "passed"),
                Stage::Done(Outcome::Skipped | Outcome::Refused) => (Phase::Skipped, "skipped"),
                Stage::Done(Outcome::Unknown) => (Phase::Skipped, "was started"),
            };
            Some(Mark {
                state: StepState { phase, label: label.to_owned(), edited: false, ran_as: sketch.id.clone() },
                text: progress.text.clone(),
                variant: progress.variant.clone(),
                site: progress.site.clone(),
                has_lost_its_shell: true,
            })
        };
        Self {
            marks: past.steps.iter().zip(&past.outline.steps).map(mark).collect(),
            outline: past.outline.clone(),
            last_run: past.log.clone(),
            ..Self::default()
        }
    }

    /// Whether it changed.
    pub fn apply(&mut self, event: &Event) -> bool {
        match event {
            Event::Reading(outline) => {
                self.marks = self.marks_in(outline).into_iter().map(Option::<&Mark>::cloned).collect();
                self.outline = outline.clone();
            }
            Event::StepStarted { step, background, .. } => {
                self.mark(self.index_of(step), step, StepState::running(*background));
                self.waiting = None;
                if !background {
                    (self.running, self.starts) = (Some(step.clone()), self.starts + 1);
                }
            }
            Event::StepFinished(result) => self.finish(result),
            Event::WaitingForInput { hidden, .. } => self.waiting = Some(*hidden),
            // A program that ends a line has gone on, if only by giving up on its question.
            Event::Output { step, bytes } if self.waiting.is_some() && bytes.contains(&b'\n') => {
                return self.running.as_ref().is_none_or(|running| running.id == *step)
                    && self.stop_waiting();
            }
            Event::RunFinished(summary) => {
                let has_steps = summary.results.iter().any(|result| result.step.number > 0);
                self.last_run = summary.id.clone().filter(|_| has_steps).or(self.last_run.take());
                self.waiting = None;
            }
            Event::ShellEnded(site) | Event::ShellRestored(site) => {
                let site = site.id();
                for mark in self.marks.iter_mut().flatten().filter(|mark| mark.site == site) {
                    mark.has_lost_its_shell = matches!(event, Event::ShellEnded(_));
                }
            }
            _ => return false,
        }
        true
    }

    /// Whether no step has a state, so that there is no need for an outline to ask with.
    pub fn is_blank(&self) -> bool {
        self.marks.iter().all(Option::is_none)
    }

    /// For each step of `now`, which may be a later version than the one that ran.
    pub fn states(&self, now: &Outline) -> Vec<StepState> {
        let marks = self.marks_in(now).into_iter().zip(&now.steps);
        marks
            .map(|(mark, sketch)| mark.map(|mark| mark.state_for(&sketch.text)).unwrap_or_default())
            .collect()
    }

    /// The step in the foreground.
    pub fn running(&self) -> Option<&StepRef> {
        self.running.as_ref()
    }

    /// Equal for as long as the same execution is in the foreground.
    pub fn foreground(&self) -> Option<u64> {
        self.running.as_ref().map(|_| self.starts)
    }

    /// Set while a program waits for input; true if it hides what is typed.
    pub fn waiting(&self) -> Option<bool> {
        self.waiting
    }

    /// The id of the step that started or ended last.
    pub fn latest(&self) -> Option<&str> {
        self.latest.as_deref()
    }

    /// The log of the last run of steps.
    pub fn last_run(&self) -> Option<&str> {
        self.last_run.as_deref()
    }

    /// Whether the step passed, as it is or amended, in a shell that still holds its effects.
    pub(super) fn has_passed(&self, index: usize) -> bool {
        let (Some(Some(mark)), Some(sketch)) = (self.marks.get(index), self.outline.steps.get(index)) else {
            return false;
        };
        let is_current = mark.text == sketch.text || mark.variant.as_ref() == Some(&sketch.text);
        mark.state.phase == Phase::Passed && is_current && !mark.has_lost_its_shell
    }

    /// As [`Self::has_passed`], and where the step would run now that `usual` is the target.
    pub(super) fn has_passed_for(&self, step: &Step, usual: &Site) -> bool {
        let (index, has_own_host) = (step.number - 1, step.attributes.ssh.is_some() || step.host.is_some());
        let is_there = |mark: &Mark| has_own_host || mark.site == usual.id();
        self.has_passed(index) && self.marks[index].as_ref().is_some_and(is_there)
    }

    /// Whether the user typed a line that a program was waiting for.
    pub(super) fn stop_waiting(&mut self) -> bool {
        self.waiting.take().is_some()
    }

    /// After a reset, nothing has run in the shell that comes next.
    pub(super) fn wipe(&mut self) {
        self.marks.fill(None);
    }

    fn finish(&mut self, result: &StepResult) {
        let step = &result.step;
        if self.running.take_if(|running| running.id == step.id).is_some() {
            self.waiting = None;
        }
        // A background step may end long after the guide was edited.
        let is_running = |mark: &Option<Mark>| {
            mark.as_ref()
                .is_some_and(|mark| mark.state.phase == Phase::Running && mark.state.ran_as == step.id)
        };
        let numbered = self.index_of(step);
        let started = numbered.filter(|&index| is_running(&self.marks[index]));
        let started = started.or_else(|| self.marks.iter().position(is_running));
        let text = started.and_then(|index| Some(self.marks[index].as_ref()?.text.clone()));
        if let Some(mark) = self.mark(started.or(numbered), step, StepState::of(result)) {
            (mark.variant, mark.site) = (result.variant.clone(), result.placement.site.id());
            mark.text = text.unwrap_or(std::mem::take(&mut mark.text));
        }
    }

    /// A script that is no step of the guide has none, and neither has a step's rehearsal.
    fn index_of(&self, step: &StepRef) -> Option<usize> {
        step.number
            .checked_sub(1)
            .filter(|&index| self.outline.steps.get(index).is_some_and(|own| own.id == step.id))
    }

    fn mark(&mut self, index: Option<usize>, step: &StepRef, state: StepState) -> Option<&mut Mark> {
        let text = self.outline.steps.get(index?)?.text.clone();
        self.latest = Some(step.id.clone());
        let state = StepState { ran_as: step.id.clone(), ..state };
        let mark = Mark { state, text, variant: None, site: String::new(), has_lost_its_shell: false };
        Some(self.marks.get_mut(index?)?.insert(mark))
    }

    fn marks_in(&self, outline: &Outline) -> Vec<Option<&Mark>> {
        outline.lineage(&self.outline).into_iter().map(|index| self.marks.get(index?)?.as_ref()).collect()
    }
}

impl Mark {
    /// A tick belongs to the very text that passed, in the shell that still holds its effects.
    fn state_for(&self, text: &str) -> StepState {
        let StepState { mut phase, mut label, ran_as, .. } = self.state.clone();
        let edited = self.variant.as_ref().unwrap_or(&self.text) != text;
        let is_untried = edited && self.variant.is_some();
        if is_untried {
            label = format!("an edited version {label}");
        } else if edited {
            label.push_str(", edited since it ran");
        }
        if phase == Phase::Passed && self.has_lost_its_shell {
            label.push_str(", in a shell that has ended");
        }
        if phase == Phase::Passed && (is_untried || self.has_lost_its_shell) {
            phase = Phase::Idle;
        }
        StepState { phase, label, edited, ran_as }
    }
}

impl StepState {
    pub fn running(background: bool) -> Self {
        let label = if background { "running in the background" } else { "running" };
        Self { phase: Phase::Running, label: label.to_owned(), ..Self::default() }
    }

    pub fn of(result: &StepResult) -> Self {
        let phase = match result.outcome {
            Outcome::Passed => Phase::Passed,
            Outcome::Failed if result.is_interrupted => Phase::Interrupted,
            Outcome::Failed => Phase::Failed,
            Outcome::Skipped => Phase::Skipped,
            Outcome::Refused => Phase::Refused,
            // Stopping a background step is neither a success nor a failure.
            Outcome::Unknown if result.stopped => Phase::Skipped,
            Outcome::Unknown => Phase::Unknown,
        };
        Self { phase, label: result.verdict(), ..Self::default() }
    }

    pub fn has_run(&self) -> bool {
        !self.label.is_empty()
    }

    pub fn title(&self) -> String {
        format!("{} {}", self.mark(), self.label)
    }

    pub fn mark(&self) -> char {
        match self.phase {
            Phase::Passed if !self.edited => '✓',
            Phase::Failed | Phase::Refused | Phase::Unknown => '✗',
            Phase::Passed | Phase::Idle | Phase::Interrupted | Phase::Skipped => '–',
            Phase::Running => '…',
        }
    }
}
