//! Plans for small tasks and repairs of broken steps, each run in a sandbox and judged by a check of its outcome.

use std::collections::BTreeMap;
use std::time::Instant;

use crate::support::{Output, Workspace};

/// The developer's variables that choose and reach the model.
const PASSED_ON: [&str; 8] =
    ["OPENAI_", "OPENROUTER_", "GEMINI_", "OLLAMA_", "LLM_", "PLAN_TIMEOUT", "PROMPT_DIR", "SSL_CERT_"];

const NOT_THE_MODELS_FAULT: [&str; 5] =
    ["No model provider", "Cannot reach", "is unavailable (", "rejected the API key", "out of credit"];

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    task: String,
    /// The step to repair; without it, the task is planned.
    broken: Option<String>,
    files: BTreeMap<String, String>,
    check: String,
}

#[test]
fn plans() {
    evaluate("plans", false, |case, workspace| {
        let planned = workspace.mdstep(&["plan", &case.task, "--output", "guide.md"]);
        if planned.code != 0 {
            return planned;
        }
        let ran = run(workspace, "guide.md", &[]);
        Output { stderr: format!("{}\n{}", workspace.read("guide.md"), ran.stderr), ..ran }
    });
}

#[test]
fn repairs() {
    evaluate("repairs", true, |case, workspace| {
        let broken = case.broken.as_deref().unwrap();
        workspace.write("guide.md", format!("# {}\n\n```bash\n{broken}\n```\n", case.task));
        run(workspace, "guide.md", &["--repair"])
    });
}

/// A case succeeds when the run exits with 0 and its check then passes.
fn evaluate(kind: &str, broken: bool, attempt: impl Fn(&Case, &Workspace) -> Output) {
    let cases =
        include_str!("../cases/evaluation.jsonl").lines().map(|line| serde_json::from_str(line).unwrap());
    let only = std::env::var("EVALUATION_CASES").ok();
    let is_wanted =
        |case: &Case| only.as_ref().is_none_or(|names| names.split(',').any(|name| name == case.name));
    let cases: Vec<Case> =
        cases.filter(|case: &Case| case.broken.is_some() == broken && is_wanted(case)).collect();
    let mut successes = 0;
    for case in &cases {
        let workspace = case.workspace();
        workspace.write("ready.md", "```bash\ntrue\n```\n");
        run(&workspace, "ready.md", &[]).exits(0);
        // Where a step fails although its work is done, the run's status alone decides.
        assert!(broken || !case.holds_in(&workspace), "the check of {} passes before any work", case.name);
        let start = Instant::now();
        let output = attempt(case, &workspace);
        assert!(!NOT_THE_MODELS_FAULT.iter().any(|fault| output.stderr.contains(fault)), "{}", output.stderr);
        let holds = case.holds_in(&workspace);
        println!(
            "{kind} {}: exit {}, check {holds}, {} s",
            case.name,
            output.code,
            start.elapsed().as_secs()
        );
        if output.code == 0 && holds {
            successes += 1;
        } else {
            output.stderr.lines().filter(|line| !line.is_empty()).for_each(|line| println!("    {line}"));
        }
    }
    println!("{kind}: {successes} of {} succeeded ({}%)", cases.len(), successes * 100 / cases.len().max(1));
}

impl Case {
    fn workspace(&self) -> Workspace {
        let engine = std::env::var("SANDBOX_TYPE").unwrap_or_else(|_| "bwrap".to_owned());
        let mut workspace =
            Workspace::default().env("MDSTEP_SANDBOX_TYPE", engine).env("MAX_CONSECUTIVE_FAILURES", "2");
        workspace
            .env
            .extend(std::env::vars().filter(|(name, _)| PASSED_ON.iter().any(|p| name.starts_with(p))));
        for (name, contents) in &self.files {
            workspace.write(name, contents);
        }
        workspace
    }

    fn holds_in(&self, workspace: &Workspace) -> bool {
        workspace.write("check.md", format!("```bash\n{}\n```\n", self.check));
        run(workspace, "check.md", &[]).code == 0
    }
}

/// The sandbox is also a flag, so that no setting can turn it off.
fn run(workspace: &Workspace, file: &str, flags: &[&str]) -> Output {
    let (_, engine) = workspace.env.iter().find(|(name, _)| name == "MDSTEP_SANDBOX_TYPE").unwrap();
    let sandbox = ["--sandbox", engine, "--writable-workdir", "--timeout", "30"];
    workspace.mdstep(&[&["run", file, "--yes", "--max-risk", "high"], &sandbox[..], flags].concat())
}
