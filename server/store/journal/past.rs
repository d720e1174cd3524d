//! How far a run has come, and the happenings that move it on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::StateChange;
use crate::document::Outline;
use crate::gate::Site;
use crate::store::logs::Outcome;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Past {
    pub outline: Outline,
    /// One for each step of the outline.
    pub steps: Vec<Progress>,
    pub scope: Scope,
    /// Where steps ran unless they belonged to another host.
    pub site: Site,
    pub tabs: Vec<String>,
    pub hosts: BTreeMap<String, String>,
    pub inputs: BTreeMap<String, String>,
    /// For each [site's id](Site::id).
    pub state: BTreeMap<String, StateChange>,
    /// The exit code of the first failure that the user chose to go past.
    pub overlooked: Option<u8>,
    /// The id of the last run's log.
    pub log: Option<String>,
    pub series: Option<String>,
    /// What is still ahead, once the user has left the guide's order.
    pub path: Option<Vec<Leg>>,
    pub complete: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Leg {
    Step(usize),
    /// The start of another round of a section.
    Assign {
        name: String,
        value: String,
    },
}

/// What a run set out to do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    /// Nothing: steps were run one at a time.
    #[default]
    ByHand,
    Whole,
    /// A section, a range or a tag.
    Part,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress {
    /// Whether the run took it; `None` if it was added since.
    pub is_taken: Option<bool>,
    pub stage: Stage,
    /// The fingerprint of the step's text when it last started, or else when the run began.
    pub text: String,
    /// That of an edit or a repair which ran in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// The id of the site where it ran.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub site: String,
    /// The secrets that it set, by name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    #[default]
    Ahead,
    /// It started, and did not come to an end of its own.
    CutOff,
    Failed,
    /// The run went on after it.
    Done(Outcome),
}

/// Steps are given by their index in the last outline.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Happening {
    /// The guide was edited.
    Reading {
        outline: Outline,
    },
    Mapped {
        hosts: BTreeMap<String, String>,
    },
    Started {
        step: usize,
        site: String,
    },
    Failed {
        step: usize,
    },
    Done {
        step: usize,
        outcome: Outcome,
        variant: Option<String>,
        site: String,
        change: Box<StateChange>,
        inputs: BTreeMap<String, String>,
    },
    Overlooked {
        code: u8,
    },
    Turned {
        path: Vec<Leg>,
    },
    /// Nothing is left to resume.
    Complete,
}

impl Past {
    /// Before its first step. `is_taken` says which steps, by index, the run is for.
    pub fn begin(
        outline: Outline,
        scope: Scope,
        site: Site,
        is_taken: impl Fn(usize) -> Option<bool>,
    ) -> Self {
        let steps = outline.steps.iter().enumerate();
        let steps = steps.map(|(index, sketch)| Progress {
            is_taken: is_taken(index),
            text: sketch.text.clone(),
            ..Progress::default()
        });
        Self { steps: steps.collect(), outline, scope, site, ..Self::default() }
    }

    pub fn can_resume(&self) -> bool {
        !self.complete && self.scope != Scope::ByHand
    }

    /// Whether the step's text is neither what it was nor what ran in its place. A new step counts as edited.
    pub fn is_edited(&self, step: usize) -> bool {
        let (progress, now) = (&self.steps[step], &self.outline.steps[step].text);
        progress.text != *now && progress.variant.as_ref() != Some(now)
    }

    pub fn is_done(&self, step: usize) -> bool {
        matches!(self.steps[step].stage, Stage::Done(_)) && !self.is_edited(step)
    }

    /// Whether the run was for this step; `None` leaves that to the route. A step that was added to part of a guide
    /// belongs to the run only if it stands among the run's own.
    pub fn takes(&self, step: usize) -> Option<bool> {
        let known = |progress: &Progress| progress.is_taken;
        self.steps[step].is_taken.or_else(|| {
            let before = self.steps[..step].iter().rev().find_map(known);
            let after = self.steps[step..].iter().find_map(known);
            let is_among = before == Some(true) && after == Some(true);
            (self.scope == Scope::Part && !is_among).then_some(false)
        })
    }

    pub(super) fn apply(&mut self, happening: Happening) {
        match happening {
            Happening::Reading { outline } => {
                let inherited = |ancestor: Option<usize>| self.steps.get(ancestor?).cloned();
                let lineage = outline.lineage(&self.outline);
                self.steps = lineage.iter().copied().map(inherited).map(Option::unwrap_or_default).collect();
                let moved = |leg: Leg| match leg {
                    Leg::Step(old) => {
                        lineage.iter().position(|ancestor| *ancestor == Some(old)).map(Leg::Step)
                    }
                    assign => Some(assign),
                };
                self.path = self.path.take().map(|path| path.into_iter().filter_map(moved).collect());
                self.outline = outline;
            }
            Happening::Mapped { hosts } => self.hosts.extend(hosts),
            Happening::Started { step, site } => {
                self.reach(step, Stage::CutOff, |progress| (progress.site, progress.variant) = (site, None));
            }
            Happening::Failed { step } => self.reach(step, Stage::Failed, |_| {}),
            Happening::Done { step, outcome, variant, site, change, inputs } => {
                let withheld = change.withheld.iter().cloned().collect();
                self.reach(step, Stage::Done(outcome), |progress| {
                    (progress.variant, progress.withheld, progress.site) = (variant, withheld, site.clone());
                });
                self.state.entry(site).or_default().merge(*change);
                self.inputs.extend(inputs);
                if let Some(path) = &mut self.path {
                    let next = path.iter().position(|leg| matches!(leg, Leg::Step(_)));
                    path.drain(..next.filter(|&at| path[at] == Leg::Step(step)).map_or(0, |at| at + 1));
                }
            }
            Happening::Overlooked { code } => self.overlooked = self.overlooked.or(Some(code)),
            Happening::Turned { path } => self.path = Some(path),
            Happening::Complete => self.complete = true,
        }
    }

    fn reach(&mut self, step: usize, stage: Stage, more: impl FnOnce(&mut Progress)) {
        if let Some((progress, sketch)) = self.steps.get_mut(step).zip(self.outline.steps.get(step)) {
            (progress.stage, progress.text) = (stage, sketch.text.clone());
            more(progress);
        }
    }
}
