//! Every flow against a real Ollama. The model is too small to be right, so nothing that it writes is run.

use std::sync::Arc;

use mdstep::config::Settings;
use mdstep::document::Document;
use mdstep::plan::Assistant;
use mdstep::run::{Answer, Approval, Decision, Event, Failure, Front, Question};

use crate::support::{Workspace, guide};

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("set {name}, or run .ci/suites/models"))
}

fn workspace() -> Workspace {
    let workspace = Workspace::default().env("LLM_TEMPERATURE", "0").env("PLAN_TIMEOUT", "600");
    ["OLLAMA_BASE_URL", "OLLAMA_MODEL"]
        .iter()
        .fold(workspace, |workspace, name| workspace.env(name, variable(name)))
}

struct Nobody;

#[async_trait::async_trait]
impl Front for Nobody {
    fn attended(&self) -> bool {
        false
    }
    async fn approve(&self, _: &Approval) -> Decision {
        Decision::Quit
    }
    async fn ask(&self, _: &Question) -> Option<Answer> {
        None
    }
    fn report(&self, _: Event<'_>) {}
}

/// For the flows whose commands would run the result, or that only an editor offers.
fn assistant() -> Assistant {
    let settings = Settings {
        ollama_base_url: Some(variable("OLLAMA_BASE_URL")),
        ollama_model: Some(variable("OLLAMA_MODEL")),
        llm_temperature: Some(0.0),
        plan_timeout: std::time::Duration::from_secs(600),
        ..Settings::default()
    };
    Assistant {
        settings: Arc::new(settings),
        target: Default::default(),
        masker: Default::default(),
        knowledge: Default::default(),
        front: Arc::new(Nobody),
    }
}

#[test]
fn a_plan_has_a_title_and_steps() {
    let document =
        Document::parse(workspace().mdstep(&["plan", "Save the text of a.md in b.md"]).exits(0).stdout);
    assert!(document.title.is_some() && !document.steps.is_empty(), "{}", document.text);
}

#[test]
fn ask_gives_one_line() {
    let output = workspace().mdstep(&["ask", "show the size of this folder", "--dry-run", "--verbose"]);
    assert_eq!(output.exits(0).says("Provider: ollama").stdout.lines().count(), 1);
}

#[test]
fn a_run_is_refined() {
    let workspace = workspace();
    workspace.write("setup.md", guide(&["mkdir run"]));
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0);
    assert!(!Document::parse(workspace.mdstep(&["refine", "--dry-run"]).exits(0).stdout).steps.is_empty());
}

#[tokio::test]
async fn a_failure_gets_a_proposal() {
    let failure = Failure {
        name: "Mark the start".to_owned(),
        script: "touch run/a.pid\n".to_owned(),
        status: Some(1),
        output: "touch: cannot touch 'run/a.pid': No such file or directory\n".to_owned(),
        ..Failure::default()
    };
    let repair = assistant().repairer().unwrap().propose(&failure, &Nobody).await.unwrap();
    assert!(repair.script.ends_with('\n') && !repair.diagnosis.is_empty(), "{repair:?}");
}

#[tokio::test]
async fn a_step_is_explained() {
    assert!(!assistant().explain("ls -l\n").await.unwrap().trim().is_empty());
}

#[test]
fn a_missing_model_says_how_to_get_it() {
    workspace()
        .mdstep(&["ask", "say hello", "--dry-run", "--model", "absent"])
        .exits(2)
        .says("ollama pull absent");
}
