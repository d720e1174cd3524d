//! Writes a candidate, runs it, and tries again from the result.

use super::author::{Brief, Draft};
use super::judge::Verdict;
use super::{Attempt, Bench};
use crate::error::{Error, Result};
use crate::gate::Origin;
use crate::model::Failure;
use crate::text::count;

pub(super) struct Worker<'a> {
    bench: &'a Bench<'a>,
    number: usize,
    approach: Option<String>,
    tried: Vec<Attempt>,
}

impl<'a> Worker<'a> {
    pub fn new(bench: &'a Bench<'a>, number: usize, approach: Option<String>) -> Self {
        Self { bench, number, approach, tried: Vec::new() }
    }

    /// An unusable reply costs an attempt, and any other failure of the model ends this worker alone. An error
    /// here ends them all.
    pub async fn work(mut self) -> Result<()> {
        for number in 1..=self.bench.options.max_attempts {
            let mut attempt =
                Attempt { worker: self.number, number, origin: Origin::Model, ..Attempt::default() };
            attempt.notes.extend(self.approach.iter().map(|approach| format!("approach: {approach}")));
            attempt.command = match self.write(&mut attempt).await {
                Ok(Some(command)) => command,
                Ok(None) => return Ok(()),
                Err(Failure { error, is_bad_reply: true }) => {
                    self.bench.ledger.no_candidate(attempt, error);
                    continue;
                }
                Err(Failure { error, .. }) => {
                    self.bench.ledger.remark(format!("Worker {} stopped early. {error}", self.number));
                    self.bench.ledger.no_candidate(attempt, error);
                    return Ok(());
                }
            };
            let attempt = self.test(attempt).await?;
            if attempt.verdict == (Verdict::Passed { doubt: None }) {
                return Ok(());
            }
            self.tried.push(attempt);
        }
        let Bench { options, ledger, .. } = self.bench;
        let dealt = options
            .replay
            .as_ref()
            .map_or(0, |replay| replay.dealt_to(self.number, options.parallelism).len());
        if dealt > self.tried.len() {
            let left = count(dealt - self.tried.len(), "candidate");
            ledger.remark(format!(
                "Worker {} left {left} of the replay untried. Raise --max-attempts.",
                self.number
            ));
        }
        Ok(())
    }

    /// `None` when a replay has run out.
    async fn write(&self, attempt: &mut Attempt) -> Result<Option<String>, Failure> {
        let Bench { author, library, options, .. } = self.bench;
        let library = library.as_ref().filter(|_| options.knowledge.for_workers());
        let mut brief = Brief {
            worker: self.number,
            approach: self.approach.as_deref(),
            tried: &self.tried,
            is_retry: attempt.number > 1,
            may_search: library.is_some(),
            lookup: None,
        };
        let mut draft = author.draft(self.bench, &brief).await?;
        if let Some((library, query)) = library.zip(draft.as_ref().and_then(Draft::query)) {
            let lookup = library.look_up(query, &self.bench.ledger.masker).await?;
            attempt.notes.push(format!("search_knowledge {}", lookup.note));
            (brief.may_search, brief.lookup) = (false, Some(lookup));
            draft = author.draft(self.bench, &brief).await?;
        }
        draft.map(command_of).transpose()
    }

    async fn test(&self, attempt: Attempt) -> Result<Attempt> {
        let mut pending = self.bench.ledger.begin(attempt);
        let attempt = &mut pending.attempt;
        match self.tried.iter().find(|earlier| earlier.command == attempt.command) {
            // It would end the same way, and a person would be asked about it twice.
            Some(earlier) => {
                let notes = std::mem::take(&mut attempt.notes);
                *attempt = Attempt { number: attempt.number, notes, ..earlier.clone() };
                attempt.notes.push(format!("repeats attempt {}, so it was not run again", earlier.number));
            }
            None => self.bench.runner.run(attempt, self.bench.problem).await?,
        }
        Ok(attempt.clone())
    }
}

fn command_of(draft: Draft) -> Result<String, Failure> {
    match (without_markup(&draft.command), draft.refusal) {
        ("", Some(reason)) => Err(Error::bad_input(format!("The model declined: {}", reason.trim())).into()),
        ("", None) => {
            let error = Error::bad_input("The model gave no command. Try again, or use another model.");
            Err(Failure { error, is_bad_reply: true })
        }
        (command, _) => Ok(command.to_owned()),
    }
}

/// Models wrap a command as Markdown code even inside JSON.
fn without_markup(command: &str) -> &str {
    let command = command.trim();
    let fenced = command.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let inline = || command.strip_prefix('`')?.strip_suffix('`').filter(|inner| !inner.contains('`'));
    fenced
        .map(|inner| inner.split_once('\n').map_or(inner, |(_, body)| body))
        .or_else(inline)
        .unwrap_or(command)
        .trim()
}
