//! Text from outside that informs a request: search results, local knowledge and documents.

use std::sync::LazyLock;

use regex::Regex;

use super::{Assistant, Consultation, prose};
use crate::front::narration;
use crate::knowledge::{Library, Lookup, Mode};
use crate::search::{Hit, Tavily};
use crate::text::clip;

const MAX_EXCERPT_BYTES: usize = 2000;
/// A shorter excerpt says nothing, so its page is left out.
const MIN_EXCERPT_BYTES: usize = 400;

#[derive(Default)]
pub struct Findings {
    /// For the prompt.
    pub text: String,
    /// The pages in it, as Markdown links.
    pub sources: Vec<String>,
}

impl Assistant {
    /// Records for a prompt, within `room`. `None` when the knowledge is off or cannot be read.
    pub(super) async fn references(
        &self,
        consultation: &Consultation<'_>,
        query: &str,
        room: usize,
    ) -> Option<Lookup> {
        if self.settings.knowledge == Mode::Off {
            return None;
        }
        let search = async {
            let library =
                Library::open(&self.knowledge_files, &self.settings, narration(&self.front)).await?;
            library.look_up(query, &self.masker).await
        };
        let found = self.front.working("Searching local knowledge", search).await;
        let Lookup { reference, note } = found
            .inspect_err(|error| self.front.warn(&format!("Going on without local knowledge. {error}")))
            .ok()?;
        self.front.info(&format!("Local knowledge for {note}"));
        let reference = if reference.is_empty() { reference } else { consultation.quote(&reference, room) };
        Some(Lookup { reference, note })
    }
}

impl Consultation<'_> {
    /// Searches the web unless `earlier_searches` reached the limit. Without results, it says why and goes on.
    pub(super) async fn search(&self, query: &str, earlier_searches: usize, room: usize) -> Findings {
        let first = earlier_searches == 0;
        let Some(tavily) = Tavily::from_settings(self.settings) else {
            return self.without_search(first, "TAVILY_API_KEY is not set");
        };
        let limit = self.settings.max_searches_per_command;
        if earlier_searches >= limit {
            return self
                .without_search(earlier_searches == limit, &format!("MAX_SEARCHES_PER_COMMAND is {limit}"));
        }
        let query = self.masker.mask_strictly(&format!("{query} {}", self.system.family));
        match self.front.working("Searching the web", tavily.search(&query)).await {
            Ok(hits) if hits.is_empty() => self.without_search(true, "it found nothing"),
            Ok(hits) => Findings::of(&hits, room),
            Err(reason) => {
                self.front.warn(&format!("Going on without a web search, which failed: {reason}."));
                Findings::default()
            }
        }
    }

    /// Masks before it cuts, because part of a secret would not be recognised.
    pub(super) fn quote(&self, text: &str, room: usize) -> String {
        reference(&clip(&self.masker.mask(text), room))
    }

    fn without_search(&self, say_so: bool, reason: &str) -> Findings {
        if say_so {
            self.front.info(&format!("Going on without a web search: {reason}."));
        }
        Findings::default()
    }
}

impl Findings {
    fn of(hits: &[Hit], room: usize) -> Self {
        let hits = &hits[..hits.len().min(room / MIN_EXCERPT_BYTES)];
        let share = (room / hits.len().max(1)).min(MAX_EXCERPT_BYTES);
        let excerpt =
            |hit: &Hit| reference(&clip(&format!("{}\n{}\n{}", hit.title, hit.url, hit.excerpt), share));
        Self {
            text: hits.iter().map(excerpt).collect(),
            sources: hits
                .iter()
                .map(|hit| prose::link(&clip(&hit.title, MIN_EXCERPT_BYTES), &hit.url))
                .collect(),
        }
    }
}

/// Marks text as data, between tags that it cannot close.
fn reference(text: &str) -> String {
    static TAG: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?i)<(\s*/?\s*reference)").ok());
    let text = TAG.as_ref().map_or(text.into(), |tag| tag.replace_all(text, "&lt;$1"));
    format!("<reference>\n{}\n</reference>\n\n", text.trim_end())
}
