//! Lets many rounds speak through one front: one prompt at a time, and none that has been answered already.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::audit::Risk;
use crate::front::{Answer, Approval, Choice, Chosen, Event, Front, Question, QuestionKind, SharedFront};

#[derive(Clone)]
pub(super) struct Chorus(Arc<Shared>);

struct Shared {
    front: SharedFront,
    labels: Vec<String>,
    /// Held by the round whose prompt is open.
    floor: tokio::sync::Mutex<Answers>,
    /// While a prompt is open: what the other rounds have had to say since.
    held: Mutex<Option<Vec<Event>>>,
}

/// With the round that gave each, since a round that asks again wants a new answer.
#[derive(Default)]
struct Answers {
    approvals: HashMap<Approved, (usize, Choice)>,
    inputs: HashMap<String, (usize, Answer)>,
}

/// An approval covers another round only where all of this is the same.
#[derive(PartialEq, Eq, Hash)]
struct Approved {
    step: String,
    script: String,
    risk: String,
    /// The gravest reasons, which name what the live shell would lose.
    reasons: Vec<String>,
}

struct Voice {
    shared: Arc<Shared>,
    round: usize,
    /// No other round is going, so its output can stream.
    is_alone: bool,
    /// Otherwise, the start of its step, which is shown with the step's end.
    start: Mutex<Option<Event>>,
}

impl Chorus {
    pub fn new(front: SharedFront, labels: Vec<String>) -> Self {
        Self(Arc::new(Shared { front, labels, floor: tokio::sync::Mutex::default(), held: Mutex::default() }))
    }

    pub fn voice(&self, round: usize, is_alone: bool) -> SharedFront {
        if is_alone {
            self.0.front.info(&format!(
                "Round {} of {}: {}",
                round + 1,
                self.0.labels.len(),
                self.0.labels[round]
            ));
        }
        Arc::new(Voice { shared: Arc::clone(&self.0), round, is_alone, start: Mutex::default() })
    }
}

impl Shared {
    fn say(&self, events: impl IntoIterator<Item = Event>) {
        match &mut *self.held.lock() {
            Some(held) => held.extend(events),
            None => events.into_iter().for_each(|event| self.front.report(&event)),
        }
    }

    async fn prompting<T>(&self, prompt: impl Future<Output = T>) -> T {
        struct Release<'a>(&'a Shared);
        impl Drop for Release<'_> {
            fn drop(&mut self) {
                let mut held = self.0.held.lock();
                held.take().into_iter().flatten().for_each(|event| self.0.front.report(&event));
            }
        }
        *self.held.lock() = Some(Vec::new());
        let _release = Release(self);
        prompt.await
    }
}

impl Voice {
    fn label(&self) -> &str {
        &self.shared.labels[self.round]
    }
}

#[async_trait::async_trait]
impl Front for Voice {
    fn attended(&self) -> bool {
        self.shared.front.attended()
    }

    async fn approve(&self, request: &Approval) -> Option<Chosen> {
        let mut answers = self.shared.floor.lock().await;
        let grave = request.reasons.iter().filter(|reason| reason.risk >= Risk::High);
        let approved = Approved {
            step: request.step.id.clone(),
            script: request.script.clone(),
            risk: request.risk.to_string(),
            reasons: grave.map(|reason| reason.message.clone()).collect(),
        };
        if let Some(&(_, choice)) = answers.approvals.get(&approved).filter(|(round, _)| *round != self.round)
        {
            return Some(Chosen { choice, hash: request.hash.clone() });
        }
        let mut request = request.clone();
        let later = &self.shared.labels[self.round + 1..];
        request.details.push(("Round".to_owned(), self.label().to_owned()));
        if !later.is_empty() {
            request.details.push((
                "Also for".to_owned(),
                format!("{}, where its text and risk are the same", later.join(", ")),
            ));
        }
        let chosen = self.shared.prompting(self.shared.front.approve(&request)).await?;
        if chosen.choice.runs() && chosen.hash == request.hash {
            answers.approvals.insert(approved, (self.round, chosen.choice));
        }
        Some(chosen)
    }

    async fn ask(&self, question: &Question) -> Option<Answer> {
        let mut answers = self.shared.floor.lock().await;
        // Another host's system may leave other options, and an answer is an index into them.
        let key = match &question.kind {
            QuestionKind::Choose { options } => format!("{}\n{}", question.title, options.join("\n")),
            QuestionKind::Line { .. } | QuestionKind::Edit { .. } => question.title.clone(),
        };
        if let Some((_, answer)) = answers.inputs.get(&key).filter(|(round, _)| *round != self.round) {
            return Some(answer.clone());
        }
        let is_line = matches!(question.kind, QuestionKind::Line { .. });
        let title = if self.is_alone || is_line {
            question.title.clone()
        } else {
            format!("{}: {}", self.label(), question.title)
        };
        let answer =
            self.shared.prompting(self.shared.front.ask(&Question { title, ..question.clone() })).await?;
        if question.holds_for_every_round {
            answers.inputs.insert(key, (self.round, answer.clone()));
        }
        Some(answer)
    }

    fn report(&self, event: &Event) {
        let labelled = |message: &str| format!("{}: {message}", self.label());
        match event {
            Event::RunFinished(_) => {}
            _ if self.is_alone => self.shared.front.report(event),
            Event::StepStarted { .. } => *self.start.lock() = Some(event.clone()),
            Event::StepFinished(result) => {
                let bytes = result.output.replace('\n', "\r\n").into_bytes();
                let output =
                    (!bytes.is_empty()).then(|| Event::Output { step: result.step.id.clone(), bytes });
                self.shared.say(self.start.lock().take().into_iter().chain(output).chain([event.clone()]));
            }
            Event::Info(message) => self.shared.say([Event::Info(labelled(message))]),
            Event::Warning(message) => self.shared.say([Event::Warning(labelled(message))]),
            Event::Details { .. } => self.shared.say([event.clone()]),
            _ => {}
        }
    }
}
