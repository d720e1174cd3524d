//! A cached plan, and the key that finds it again.

use unicode_normalization::UnicodeNormalization;

use crate::secrets::Masker;
use crate::text::{sha256, squeeze};

const MAX_TITLE_CHARS: usize = 200;

const GAP_NOTE: &str =
    "> A secret was masked in this plan. Put a variable in its place, then remove this line.";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CachedPlan {
    pub key: String,
    pub task: String,
    pub title: String,
    pub markdown: String,
    pub last_run_succeeded: Option<bool>,
    pub os_family: String,
    /// The file or URL that it was made from. Such a plan is found only by that text.
    pub source: Option<String>,
    /// In milliseconds since 1970. They differ once the plan is edited, and then it never expires.
    pub created_at: i64,
    pub updated_at: i64,
}

impl CachedPlan {
    /// An entry with no text yet.
    pub fn for_task(task: &str, os_family: &str) -> Self {
        let key = sha256(format!("task\0{os_family}\0{}", normalise(task)));
        Self { key, task: task.trim().into(), os_family: os_family.into(), ..Self::default() }
    }

    /// Case and spacing matter in a document's commands, so only its line ends are folded.
    pub fn for_document(source: &str, text: &str, os_family: &str) -> Self {
        let key = sha256(format!("document\0{os_family}\0{}", text.replace("\r\n", "\n").trim_end()));
        let source = source.to_owned();
        Self {
            key,
            task: source.clone(),
            source: Some(source),
            os_family: os_family.into(),
            ..Self::default()
        }
    }

    /// With new text, masked. To a shell the mask is a wildcard, so text that lost a secret says so.
    pub fn with_text(self, markdown: &str, masker: &Masker) -> Self {
        // The text after an edit is the user's, and may hold a password of theirs.
        if self.created_at != 0 {
            masker.add_labelled(markdown);
        }
        let mut masked = masker.mask_known(markdown);
        if masked != markdown && !masked.contains(GAP_NOTE) {
            masked = format!("{}\n\n{GAP_NOTE}\n", masked.trim_end());
        }
        Self { title: title_of(&masked, &self.task), markdown: masked, ..self }
    }

    /// Whether masking changed it, so that it is not the text that was written.
    pub fn has_gaps(&self) -> bool {
        self.markdown.contains(GAP_NOTE)
    }

    pub fn last_run(&self) -> &'static str {
        match self.last_run_succeeded {
            Some(true) => "last run succeeded",
            Some(false) => "last run failed",
            None => "not run yet",
        }
    }
}

/// Folds case, spacing and Unicode width.
pub fn normalise(task: &str) -> String {
    let folded: String = task.nfkc().flat_map(char::to_lowercase).collect();
    squeeze(&folded)
}

/// The first line, without its heading marks; the task, if that line opens a code block or front matter.
fn title_of(markdown: &str, task: &str) -> String {
    let first = markdown.trim_start_matches('\u{feff}').trim_start().lines().next().unwrap_or_default();
    let title = first.trim_start_matches('#').trim();
    let is_markup =
        title.is_empty() || ["```", "~~~", "---", "+++"].iter().any(|mark| title.starts_with(mark));
    if is_markup { task } else { title }.chars().take(MAX_TITLE_CHARS).collect()
}
