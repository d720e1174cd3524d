//! Where approaches and candidates come from: a model, or a replay file.

use schemars::JsonSchema;
use serde::Deserialize;

use super::disclosure::may_show_output;
use super::problem::excerpt;
use super::replay::Replay;
use super::{Attempt, Bench};
use crate::config::Settings;
use crate::error::Result;
use crate::knowledge::Lookup;
use crate::model::{Failure, Model, Prompt, Prompts};
use crate::secrets::Masker;
use crate::text::{clip, count};

/// Earlier attempts than these are left out of a prompt.
const REMEMBERED_ATTEMPTS: usize = 3;
const FEEDBACK_BYTES: usize = 400;
/// A first attempt is the model's best guess; a retry has to differ from it.
const RETRY_TEMPERATURE: f64 = 0.7;

pub(super) enum Author {
    Model { model: Model, prompts: Prompts, masker: Masker },
    Replay(Replay),
}

/// What a worker knows when it asks for a candidate.
pub(super) struct Brief<'a> {
    pub worker: usize,
    pub approach: Option<&'a str>,
    pub tried: &'a [Attempt],
    /// Whether the model has answered this worker before, usably or not.
    pub is_retry: bool,
    pub may_search: bool,
    pub lookup: Option<Lookup>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct Draft {
    #[serde(default)]
    pub command: String,
    pub refusal: Option<String>,
    pub search_knowledge: Option<String>,
}

// A draft whose schema offers no search.
#[derive(Deserialize, JsonSchema)]
struct Candidate {
    #[serde(default)]
    command: String,
    refusal: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Approaches {
    approaches: Vec<String>,
}

impl Author {
    pub fn new(replay: Option<Replay>, settings: &Settings, masker: Masker) -> Result<Self> {
        match replay {
            Some(replay) => Ok(Self::Replay(replay)),
            None => Ok(Self::Model {
                model: Model::from_settings(settings)?,
                prompts: Prompts::load(settings)?,
                masker,
            }),
        }
    }

    pub async fn approaches(&self, bench: &Bench<'_>, count: usize, reference: &str) -> Result<Vec<String>> {
        let Self::Model { model, prompts, masker } = self else { return Ok(Vec::new()) };
        let values = [("os_info", bench.runner.system()), ("count", &count.to_string())];
        let prompt = Prompt {
            system: prompts.render("solve-planner.md", &values),
            user: masker.mask(reference)
                + &bench.problem.statement(bench.runner.folder(), |text| masker.mask(text)),
            temperature: Some(0.0),
        };
        Ok(model.complete::<Approaches>(&prompt, |_| Ok(())).await?.approaches)
    }

    /// `None` when a replay has run out.
    pub async fn draft(&self, bench: &Bench<'_>, brief: &Brief<'_>) -> Result<Option<Draft>, Failure> {
        let (model, prompts, masker) = match self {
            Self::Model { model, prompts, masker } => (model, prompts, masker),
            Self::Replay(replay) => {
                let dealt = replay.dealt_to(brief.worker, bench.options.parallelism);
                return Ok(dealt.get(brief.tried.len()).map(|&draft| draft.clone()));
            }
        };
        let mut prompt = Prompt {
            system: prompts.render("solve-worker.md", &[("os_info", bench.runner.system())]),
            user: bench.problem.statement(bench.runner.folder(), |text| masker.mask(text))
                + &brief.text(bench, masker),
            temperature: Some(if brief.is_retry { RETRY_TEMPERATURE } else { 0.0 }),
        };
        if brief.may_search {
            prompt.system += &format!("\n{}", prompts.render("solve-search.md", &[]));
            let valid =
                |draft: &Draft| says_something(&draft.command, draft.query().or(draft.refusal.as_deref()));
            return model.attempt(&prompt, valid).await.map(Some);
        }
        let valid = |candidate: &Candidate| says_something(&candidate.command, candidate.refusal.as_deref());
        let Candidate { command, refusal } = model.attempt(&prompt, valid).await?;
        Ok(Some(Draft { command, refusal, search_knowledge: None }))
    }
}

impl Brief<'_> {
    /// It only grows at its end from one attempt to the next, which lets a provider reuse its work.
    fn text(&self, bench: &Bench<'_>, masker: &Masker) -> String {
        let mut text =
            self.approach.map_or_else(String::new, |approach| format!("Suggested approach: {approach}\n"));
        let recent = &self.tried[self.tried.len().saturating_sub(REMEMBERED_ATTEMPTS)..];
        let is_confined = bench.options.runner != Some(super::RunnerKind::Local);
        for attempt in recent {
            let objection = attempt.verdict.objection().unwrap_or_default();
            text +=
                &format!("\nWrong command: {}\nIt {objection}.\n", clip(&attempt.command, FEEDBACK_BYTES));
            if !may_show_output(&attempt.command, bench.problem, bench.runner.folder(), is_confined) {
                let lines = count(String::from_utf8_lossy(&attempt.stdout).lines().count(), "line");
                text +=
                    &format!("It printed {lines}, which may come from private files and cannot be shown.\n");
                continue;
            }
            for (label, bytes) in [("Its output", &attempt.stdout), ("Its errors", &attempt.stderr)] {
                // Masked before it is cut, since half a secret would not be recognised.
                let shown = clip(&masker.mask(&String::from_utf8_lossy(bytes)), FEEDBACK_BYTES);
                text += &if shown.is_empty() { shown } else { format!("{label}:\n{}", excerpt(&shown)) };
            }
        }
        match &self.lookup {
            Some(lookup) if lookup.reference.is_empty() => text += "Your search found nothing.\n",
            Some(lookup) => text += &lookup.reference,
            None => {}
        }
        if !recent.is_empty() {
            text += "Write a different command that solves the problem.\n";
        }
        masker.mask(&text)
    }
}

impl Draft {
    /// Beside a command, a query with no letter, such as `{}`, only fills the field.
    pub(super) fn query(&self) -> Option<&str> {
        let is_filler = |query: &str| !self.command.trim().is_empty() && !query.contains(char::is_alphabetic);
        self.search_knowledge.as_deref().map(str::trim).filter(|query| !query.is_empty() && !is_filler(query))
    }
}

fn says_something(command: &str, otherwise: Option<&str>) -> Result<(), String> {
    let is_silent = command.trim().is_empty() && otherwise.is_none_or(|text| text.trim().is_empty());
    if is_silent { Err("the command is empty".to_owned()) } else { Ok(()) }
}
