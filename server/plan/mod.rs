//! Plans, answers, repairs and refinements from a language model.

mod ask;
mod draft;
mod masks;
pub mod memory;
mod planner;
mod prose;
mod refine;
mod repair;
mod research;

use std::sync::Arc;

pub use ask::Suggestion;
pub use masks::{loses_a_secret, restore_secrets};
pub use repair::{Failure, Repair};

use crate::config::Settings;
use crate::error::{Error, Result};
use crate::front::{Front, SharedFront};
use crate::knowledge;
use crate::model::{Model, Prompt, Prompts};
use crate::secrets::Masker;
use crate::target::{SystemInfo, Target};
use crate::text::clip;

const MAX_REFUSAL_BYTES: usize = 1000;
/// Kept free for the framing of a request, and for the error if it is asked again.
const SPARE_BYTES: usize = 400;

/// What every request to a model needs. Dropping a request's future cancels it.
#[derive(Clone)]
pub struct Assistant {
    pub settings: Arc<Settings>,
    pub target: Target,
    pub masker: Masker,
    pub knowledge_files: knowledge::Files,
    pub front: SharedFront,
}

#[derive(Debug, Clone)]
pub enum Goal {
    Task(String),
    /// Planned from this text alone, with no search.
    File {
        path: std::path::PathBuf,
        text: String,
    },
    Url {
        url: String,
        text: String,
    },
}

/// One question to the model, with everything that is needed to put it.
struct Consultation<'a> {
    model: Model,
    prompts: Prompts,
    system: SystemInfo,
    settings: &'a Settings,
    masker: &'a Masker,
    front: &'a dyn Front,
}

impl Assistant {
    /// `masker` learns the settings' secrets.
    pub fn new(settings: Arc<Settings>, target: Target, masker: Masker, front: SharedFront) -> Self {
        settings.add_secrets_to(&masker);
        Self { settings, target, masker, knowledge_files: knowledge::Files::default(), front }
    }

    async fn consult(&self) -> Result<Consultation<'_>> {
        Consultation::begin(&self.settings, &self.masker, &self.target, &*self.front).await
    }
}

impl<'a> Consultation<'a> {
    async fn begin(
        settings: &'a Settings,
        masker: &'a Masker,
        target: &Target,
        front: &'a dyn Front,
    ) -> Result<Self> {
        let (prompts, model) = (Prompts::load(settings)?, Model::from_settings(settings)?);

        let system = match target {
            Target::Local => target.system().await?,
            _ => front.working(&format!("Looking at {}", target.label()), target.system()).await?,
        };
        Ok(Self { model, prompts, system, settings, masker, front })
    }

    /// Any prompt may use the date and the system.
    fn instructions(&self, file: &str, values: &[(&str, &str)]) -> String {
        let date = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()).date().to_string();
        let common = [("current_date", date.as_str()), ("os_info", self.system.description.as_str())];
        self.prompts.render(file, &[values, &common].concat())
    }

    /// The bytes that are left for reference text beside the parts that must be sent whole.
    fn room_beside(&self, essential: &[&str]) -> Result<usize> {
        let needed = SPARE_BYTES + essential.iter().map(|part| part.len()).sum::<usize>();
        self.model.prompt_budget().checked_sub(needed).ok_or_else(|| {
            Error::bad_input(format!(
                "The request takes {needed} bytes, and {} has room for {}. Shorten it{}.",
                self.model.describe(),
                self.model.prompt_budget(),
                self.way_to_more_room()
            ))
        })
    }

    fn way_to_more_room(&self) -> &'static str {
        if self.model.provider() == "ollama" {
            ", or raise OLLAMA_CONTEXT_LENGTH for Ollama and mdstep"
        } else {
            ""
        }
    }

    fn with_lists_of_at_most(self, items: usize) -> Self {
        Self { model: self.model.with_lists_of_at_most(items), ..self }
    }

    /// The one way to the model, so that everything is masked and shows progress.
    async fn answer<T>(
        &self,
        activity: &str,
        prompt: Prompt,
        validate: impl Fn(&T) -> Result<(), String> + Send + Sync,
    ) -> Result<T>
    where
        T: serde::de::DeserializeOwned + schemars::JsonSchema + Send,
    {
        let (system, user) = (self.masker.mask(&prompt.system), self.masker.mask(&prompt.user));
        let prompt = Prompt { system, user, ..prompt };
        let progress = format!("{activity} with {}", self.model.describe());
        self.front.working(&progress, self.model.complete(&prompt, validate)).await
    }
}

/// The reason in a reply's `refusal`, unless it only spells out that there is none.
fn reason_in(refusal: &Option<String>) -> Option<&str> {
    let is_none =
        |reason: &str| ["", "null", "none", "no", "n/a"].iter().any(|w| reason.eq_ignore_ascii_case(w));
    refusal.as_deref().map(str::trim).filter(|reason| !is_none(reason))
}

fn unless_refused(refusal: &Option<String>) -> Result<()> {
    reason_in(refusal).map_or(Ok(()), |reason| {
        Err(Error::bad_input(format!(
            "The model refused: {}",
            clip(&prose::one_line(reason), MAX_REFUSAL_BYTES)
        )))
    })
}

/// Beside a refusal, models write null for what the schema calls a string or a list.
fn or_empty<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::Deserialize<'de> + Default,
{
    Ok(<Option<T> as serde::Deserialize>::deserialize(deserializer)?.unwrap_or_default())
}
