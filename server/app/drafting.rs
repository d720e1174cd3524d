//! Gets a runbook for a task or a page: fetched, recalled or planned.

use super::{Guide, Provenance};
use crate::error::{Error, Result};
use crate::gate::Origin;
use crate::model::Model;
use crate::plan::memory::Plan;
use crate::plan::{Assistant, Goal};
use crate::search;
use crate::store::logs::Subject;

/// The page's own steps, or a plan of them if it has none.
pub async fn of_url(url: &str, assistant: &Assistant) -> Result<Guide> {
    let text = assistant.front.working(&format!("Fetching {url}"), search::fetch(url)).await?;
    let subject = Subject { url: Some(url.to_owned()), ..Subject::default() };
    let page =
        Guide::of_text(url, text.clone(), Provenance { origin: Origin::Url, subject: subject.clone() });
    if !page.document.steps.is_empty() {
        return Ok(page);
    }
    if let Err(error) = Model::from_settings(&assistant.settings) {
        return Err(Error::bad_input(format!("{url} has no steps, but a model could plan them. {error}")));
    }
    assistant.front.info("The page has no steps of its own, so they will be planned from its text.");
    Ok(planned(url, subject, assistant.recall_or_plan(&Goal::Url { url: url.to_owned(), text }).await?))
}

pub async fn of_task(task: &str, assistant: &Assistant) -> Result<Guide> {
    Ok(of_plan(task, assistant.recall_or_plan(&Goal::Task(task.to_owned())).await?))
}

pub fn of_plan(task: &str, plan: Plan) -> Guide {
    planned(task, Subject { task: Some(task.to_owned()), ..Subject::default() }, plan)
}

fn planned(name: &str, subject: Subject, plan: Plan) -> Guide {
    let subject = Subject { cache_key: plan.cache_key, knowledge: plan.knowledge, ..subject };
    Guide::of_text(name, plan.markdown, Provenance { origin: Origin::Model, subject })
}
