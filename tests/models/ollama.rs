//! Every flow against a real Ollama. The model is too small to be right, so nothing that it writes is run.

use std::sync::Arc;
use std::time::Duration;

use mdstep::config::Settings;
use mdstep::document::Document;
use mdstep::front::{Answer, Approval, Chosen, Event, Front, Question};
use mdstep::plan::{Assistant, Failure};

use crate::support::{Output, Workspace, guide};

/// Stops a runaway reply at 525 tokens.
const CONTEXT_TOKENS: usize = 1400;
const TEMPERATURES: [f64; 4] = [0.0, 0.2, 0.4, 0.6];
/// What a model this small may do with any request. Every other error is ours.
const MODEL_FAULTS: [&str; 3] = ["was truncated", "invalid reply twice", "The model refused"];

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("set {name}, or run .ci/suites/models"))
}

/// Even at temperature 0 a reply depends on the processor, so a model that loses its way is asked again.
async fn first_usable<T>(attempt: impl AsyncFn(f64) -> Result<T, String>) -> T {
    let mut faults = Vec::new();
    for temperature in TEMPERATURES {
        match attempt(temperature).await {
            Ok(value) => return value,
            Err(error) if MODEL_FAULTS.iter().any(|fault| error.contains(fault)) => faults.push(error),
            Err(error) => panic!("{error}"),
        }
    }
    panic!("no reply was usable: {faults:#?}")
}

fn workspace() -> Workspace {
    Workspace::default()
        .env("OLLAMA_BASE_URL", variable("OLLAMA_BASE_URL"))
        .env("OLLAMA_MODEL", variable("OLLAMA_MODEL"))
        .env("OLLAMA_CONTEXT_LENGTH", CONTEXT_TOKENS.to_string())
        .env("PLAN_TIMEOUT", "600")
}

async fn answer(workspace: &Workspace, arguments: &[&str]) -> Output {
    first_usable(async |temperature| {
        let output =
            Output::of(workspace.command(arguments).env("LLM_TEMPERATURE", temperature.to_string()), "");
        if output.code == 0 { Ok(output) } else { Err(output.stderr) }
    })
    .await
}

struct Nobody;

#[async_trait::async_trait]
impl Front for Nobody {
    fn attended(&self) -> bool {
        false
    }
    async fn approve(&self, _: &Approval) -> Option<Chosen> {
        None
    }
    async fn ask(&self, _: &Question) -> Option<Answer> {
        None
    }
    fn report(&self, _: &Event) {}
}

/// For the flows whose commands would run the result, or that only an editor offers.
async fn consult<T>(question: impl AsyncFn(Assistant) -> mdstep::error::Result<T>) -> T {
    first_usable(async |temperature| {
        let settings = Settings {
            ollama_base_url: Some(variable("OLLAMA_BASE_URL")),
            ollama_model: Some(variable("OLLAMA_MODEL")),
            ollama_context_length: Some(CONTEXT_TOKENS),
            llm_temperature: Some(temperature),
            plan_timeout: Duration::from_secs(600),
            ..Settings::default()
        };
        let assistant = Assistant {
            settings: Arc::new(settings),
            target: Default::default(),
            masker: Default::default(),
            knowledge_files: Default::default(),
            front: Arc::new(Nobody),
        };
        question(assistant).await.map_err(|error| error.to_string())
    })
    .await
}

#[tokio::test]
async fn a_plan_has_a_title_and_steps() {
    let document =
        Document::parse(answer(&workspace(), &["plan", "Save the text of a.md in b.md"]).await.stdout);
    assert!(document.title.is_some() && !document.steps.is_empty(), "{}", document.text);
}

#[tokio::test]
async fn steps_are_planned_below_a_heading() {
    let task = "Save the text of a.md in b.md";
    let steps = consult(async |assistant| assistant.plan_steps(task, "", 2).await).await;
    assert!(steps.starts_with("### ") && !Document::parse(&steps).steps.is_empty(), "{steps}");
}

#[tokio::test]
async fn ask_gives_one_line() {
    let output =
        answer(&workspace(), &["ask", "show the size of this folder", "--dry-run", "--verbose"]).await;
    assert_eq!(output.says("Provider: ollama").stdout.lines().count(), 1);
}

#[tokio::test]
async fn a_run_is_refined() {
    let workspace = workspace();
    workspace.write("setup.md", guide(&["mkdir run"]));
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0);
    assert_eq!(Document::parse(answer(&workspace, &["refine", "--dry-run"]).await.stdout).steps.len(), 1);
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
    let repair = consult(async |assistant| assistant.repair(&failure, &Nobody).await).await;
    assert!(repair.script.ends_with('\n') && !repair.script.trim().is_empty(), "{repair:?}");
}

#[tokio::test]
async fn a_step_is_explained() {
    assert!(!consult(async |assistant| assistant.explain("ls -l\n").await).await.trim().is_empty());
}

#[test]
fn a_missing_model_says_how_to_get_it() {
    workspace()
        .mdstep(&["ask", "say hello", "--dry-run", "--model", "absent"])
        .exits(2)
        .says("ollama pull absent");
}
