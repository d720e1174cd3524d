//! Every question but an approval.

use serde::{Deserialize, Serialize};

use super::Front;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Question {
    pub title: String,
    pub detail: Detail,
    pub kind: QuestionKind,
    /// Its first option approves `high` steps, so neither Enter nor one letter may choose it.
    pub is_grave: bool,
    /// Its answer is a fact about the run, so it is not asked again for the next host or value.
    pub holds_for_every_round: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Detail {
    None,
    Text(String),
    Diff { before: String, after: String },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum QuestionKind {
    /// Answered by [`Answer::Choice`].
    Choose { options: Vec<String> },
    /// Answered by [`Answer::Text`].
    Line { default: Option<String>, secret: bool },
    /// Opens `text` in an editor; answered by [`Answer::Text`].
    Edit { text: String, language: String },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Choice(usize),
    Text(String),
}

impl Question {
    pub fn new(title: &str, detail: Detail, kind: QuestionKind) -> Self {
        Self { title: title.to_owned(), detail, kind, is_grave: false, holds_for_every_round: false }
    }

    pub fn among(title: &str, detail: Detail, options: &[&str]) -> Self {
        let options = options.iter().map(|&option| option.to_owned()).collect();
        Self::new(title, detail, QuestionKind::Choose { options })
    }
}

impl dyn Front + '_ {
    /// The index of the option that was chosen.
    pub async fn put(&self, question: &Question) -> Option<usize> {
        match (self.ask_if_attended(question).await?, &question.kind) {
            (Answer::Choice(index), QuestionKind::Choose { options }) if index < options.len() => Some(index),
            _ => None,
        }
    }

    pub async fn choose(&self, title: &str, detail: Detail, options: &[&str]) -> Option<usize> {
        self.put(&Question::among(title, detail, options)).await
    }

    /// As `choose`, among values with their labels.
    pub async fn pick<T: Clone>(&self, title: &str, detail: Detail, options: &[(&str, T)]) -> Option<T> {
        let labels: Vec<&str> = options.iter().map(|(label, _)| *label).collect();
        Some(options[self.choose(title, detail, &labels).await?].1.clone())
    }

    pub async fn confirm(&self, title: &str, detail: Detail) -> bool {
        self.choose(title, detail, &["Yes", "No"]).await == Some(0)
    }

    pub async fn line(&self, title: &str, default: Option<&str>, secret: bool) -> Option<String> {
        let kind = QuestionKind::Line { default: default.map(str::to_owned), secret };
        self.text(&Question::new(title, Detail::None, kind)).await
    }

    /// As `line`, for a value that is the same in every round of a run.
    pub async fn value(&self, title: &str, default: Option<&str>, secret: bool) -> Option<String> {
        let kind = QuestionKind::Line { default: default.map(str::to_owned), secret };
        self.text(&Question { holds_for_every_round: true, ..Question::new(title, Detail::None, kind) }).await
    }

    pub async fn edit(&self, title: &str, text: &str, language: &str) -> Option<String> {
        let kind = QuestionKind::Edit { text: text.to_owned(), language: language.to_owned() };
        self.text(&Question::new(title, Detail::None, kind)).await
    }

    async fn text(&self, question: &Question) -> Option<String> {
        match self.ask_if_attended(question).await? {
            Answer::Text(text) => Some(text),
            Answer::Choice(_) => None,
        }
    }

    async fn ask_if_attended(&self, question: &Question) -> Option<Answer> {
        if self.attended() { self.ask(question).await } else { None }
    }
}
