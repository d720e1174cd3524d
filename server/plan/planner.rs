//! Writes a runbook for a task or a document.

use url::Url;

use super::draft::{Runbook, ScriptCheck};
use super::memory::Plan;
use super::{Assistant, Consultation, Goal, prose, unless_refused};
use crate::error::{Error, Result};
use crate::knowledge::Mode;
use crate::model::Prompt;

pub const SOURCES_HEADING: &str = "## Sources";
const FOLLOW_THE_DOCUMENT: &str = "Carry out the procedure that the reference describes, and nothing else.";
/// Of the document that steps are planned into.
const MAX_SURROUNDINGS_BYTES: usize = 16 << 10;

/// A model's runbook, and what informed it.
struct Researched {
    runbook: Runbook,
    sources: Vec<String>,
    knowledge: Option<String>,
}

impl Assistant {
    /// A new runbook as Markdown that starts with its title. See [`Assistant::recall_or_plan`] for the cache.
    pub async fn plan(&self, goal: &Goal) -> Result<Plan> {
        let consultation = self.consult().await?;
        let (title, Researched { runbook, sources, knowledge }) = match goal {
            Goal::Task(task) => (task.clone(), self.plan_task(&consultation, task, "").await?),
            Goal::File { path, text } => {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let source = prose::escape(&name);
                (name, consultation.plan_document(text, Some(source)).await?)
            }
            Goal::Url { url, text } => {
                ("Runbook".to_owned(), consultation.plan_document(text, citation(url)).await?)
            }
        };
        let sources = self.masker.mask(&list(SOURCES_HEADING, &sources));
        let markdown = runbook.to_markdown(&self.masker.mask(&title));
        let (Goal::Task(text) | Goal::File { text, .. } | Goal::Url { text, .. }) = goal;
        self.warn_of_masks(text, &markdown);
        Ok(Plan { markdown: markdown + &sources, cache_key: None, knowledge })
    }

    /// Steps as Markdown without a title, to insert into `document` below a heading of `level` (0 for none).
    pub async fn plan_steps(&self, task: &str, document: &str, level: u8) -> Result<String> {
        let Researched { runbook, sources, .. } =
            self.plan_task(&self.consult().await?, task, document).await?;
        Ok(runbook.steps_below(level) + &list("Sources:", &sources))
    }

    async fn plan_task(
        &self,
        consultation: &Consultation<'_>,
        task: &str,
        document: &str,
    ) -> Result<Researched> {
        let task = task.trim();
        if task.is_empty() {
            return Err(Error::bad_input("The task is empty. Say what the runbook should do."));
        }
        super::masks::learn_text(&self.masker, document);
        let system = consultation.instructions("planner.md", &[("task", task)]);
        let room = consultation.room_beside(&[&system, task])?;
        let lookup = self.references(consultation, task, room / 3).await;
        let (mut context, knowledge) =
            lookup.map(|found| (found.reference, Some(found.note))).unwrap_or_default();
        if !document.trim().is_empty() {
            let part = around(task, &self.masker.mask(document), MAX_SURROUNDINGS_BYTES.min(room / 3));
            context +=
                &format!("The steps will be added to this document:\n{}", consultation.quote(&part, room));
        }
        let findings = consultation.search(task, 0, room.saturating_sub(context.len())).await;
        let user = format!("{}{context}Task: {task}", findings.text);
        Ok(Researched {
            runbook: consultation.draft(system, user).await?,
            sources: findings.sources,
            knowledge,
        })
    }
}

impl Consultation<'_> {
    async fn plan_document(&self, text: &str, source: Option<String>) -> Result<Researched> {
        if text.trim().is_empty() {
            return Err(Error::bad_input("The document is empty, so there is nothing to plan."));
        }
        if self.settings.knowledge != Mode::Off {
            self.front.info("A file or page is its plan's only source, so the local knowledge is not used.");
        }
        super::masks::learn_text(self.masker, text);
        let system = self.instructions("planner.md", &[("task", FOLLOW_THE_DOCUMENT)]);
        let room = self.room_beside(&[&system, FOLLOW_THE_DOCUMENT])?;
        if text.len() > room {
            self.front.warn(&format!(
                "Only the first {room} of the document's {} bytes fit in the request, so the plan may be \
                 incomplete. Split the document{}.",
                text.len(),
                self.way_to_more_room()
            ));
        }
        let user = format!("{}Task: {FOLLOW_THE_DOCUMENT}", self.quote(text, room));
        let runbook = self.draft(system, user).await?;
        Ok(Researched { runbook, sources: Vec::from_iter(source), knowledge: None })
    }

    async fn draft(&self, system: String, user: String) -> Result<Runbook> {
        let (prompt, check) = (Prompt { system, user, temperature: None }, ScriptCheck::default());
        let runbook = self.answer("Planning", prompt, |runbook: &Runbook| runbook.validate(&check)).await?;
        unless_refused(&runbook.refusal).map(|()| runbook)
    }
}

/// About `bytes` of the document, mostly from before the task, since earlier steps set the scene.
fn around(task: &str, document: &str, bytes: usize) -> String {
    let at = task.lines().next().and_then(|line| document.find(line)).unwrap_or(0);
    let start = at.saturating_sub(bytes * 3 / 4).min(document.len().saturating_sub(bytes));
    let start = document.floor_char_boundary(start);
    document[start..document.floor_char_boundary(start + bytes)].to_owned()
}

fn citation(url: &str) -> Option<String> {
    let mut url = Url::parse(url).ok()?;
    url.set_password(None).and(url.set_username("")).ok()?;
    Some(prose::link("", &url))
}

fn list(heading: &str, sources: &[String]) -> String {
    let items: String = sources.iter().flat_map(|source| ["- ", source, "\n"]).collect();
    if items.is_empty() { items } else { format!("\n{heading}\n\n{items}") }
}
