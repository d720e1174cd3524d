//! The solve rate of one guess, of the loop, and of the loop with knowledge. See docs/solve.md.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::support::{Output, Workspace};

const MODES: [(&str, &str); 3] = [
    ("one guess", "--parallelism 1 --max-attempts 1"),
    ("loop", "--parallelism 2 --max-attempts 2"),
    ("loop with knowledge", "--parallelism 2 --max-attempts 2 --knowledge all"),
];

/// These count against the model.
const BAD_REPLIES: [&str; 4] = ["model declined", "no command", "was truncated", "invalid"];
/// These are no measure of it, even where the loop went on.
const OUTAGES: [&str; 4] = ["Cannot reach", "is unavailable", "timed out after", "rate limit"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    problem: String,
    reference: String,
    shown: Sample,
    held_out: Sample,
}

#[derive(Deserialize)]
struct Sample {
    input: String,
    output: String,
}

#[derive(Serialize, Deserialize)]
struct Trial {
    problem: String,
    mode: String,
    /// Empty if no candidate passed the shown sample.
    answer: String,
    /// The answer also passed the sample that the model never saw.
    solved: bool,
    seconds: u64,
    evidence: String,
}

#[test]
fn every_problem_has_a_solution() {
    let cases = cases();
    assert_eq!((cases.len(), cases.iter().filter(|case| !case.problem.is_ascii()).count()), (30, 10));
    for case in cases {
        assert!(case.shown.is_met_by(&case.reference), "{}", case.problem);
        assert!(case.held_out.is_met_by(&case.reference), "{}", case.problem);
    }
}

/// Each trial is appended to the file that `MDSTEP_SOLVE_RESULTS` names, and a later run goes on from there.
#[test]
fn rates() {
    let scratch = tempfile::tempdir().unwrap();
    let path = std::env::var_os("MDSTEP_SOLVE_RESULTS").map_or(scratch.path().join("trials"), PathBuf::from);
    let mut file = std::fs::OpenOptions::new().create(true).append(true).open(&path).unwrap();
    let earlier = std::fs::read_to_string(&path).unwrap();
    let mut trials: Vec<Trial> = earlier.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for case in cases() {
        for (mode, flags) in MODES {
            if !trials.iter().any(|trial| trial.problem == case.problem && trial.mode == mode) {
                let trial = case.attempt(mode, flags);
                writeln!(file, "{}", serde_json::to_string(&trial).unwrap()).unwrap();
                println!("{mode}: {} in {} s: {}", trial.solved, trial.seconds, case.problem);
                trials.push(trial);
            }
        }
    }
    println!(
        "| Mode | Solved | English | Japanese | Offered, but failed the unseen sample |\n|---|---|---|---|---|"
    );
    for (mode, _) in MODES {
        let count = |holds: fn(&Trial) -> bool| trials.iter().filter(|t| t.mode == mode && holds(t)).count();
        let english = count(|trial| trial.solved && trial.problem.is_ascii());
        let japanese = count(|trial| trial.solved && !trial.problem.is_ascii());
        let wrong = count(|trial| !trial.solved && !trial.answer.is_empty());
        println!("| {mode} | {} of 30 | {english} of 20 | {japanese} of 10 | {wrong} |", english + japanese);
    }
}

fn cases() -> Vec<Case> {
    include_str!("../cases/solve.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Case {
    fn attempt(&self, mode: &str, flags: &str) -> Trial {
        let start = Instant::now();
        let output = self.shown.solve(&self.problem, flags, "");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| output.stderr.contains(phrase));
        assert!((output.code <= 1 || says(&BAD_REPLIES)) && !says(&OUTAGES), "{output:#?}");
        let seconds = start.elapsed().as_secs();
        let answer = output.stdout.trim().to_owned();
        let solved = output.code == 0 && self.held_out.is_met_by(&answer);
        Trial {
            problem: self.problem.clone(),
            mode: mode.to_owned(),
            answer,
            solved,
            seconds,
            evidence: output.stderr,
        }
    }
}

impl Sample {
    fn is_met_by(&self, command: &str) -> bool {
        let replay = serde_json::json!([command]).to_string();
        self.solve("check", "--engine mock --mock-file ../replay", &replay).code == 0
    }

    /// With the developer's own settings. The samples lie outside the folder that candidates can read.
    fn solve(&self, problem: &str, flags: &str, replay: &str) -> Output {
        let workspace = Workspace::default();
        for (name, text) in [("../input", &*self.input), ("../expected", &self.output), ("../replay", replay)]
        {
            workspace.write(name, text);
        }
        let binary = std::env::var_os("MDSTEP_BIN").unwrap_or(env!("CARGO_BIN_EXE_mdstep").into());
        let mut command = Command::new(binary);
        command.args([
            "solve",
            problem,
            "--runner",
            "bwrap",
            "--input",
            "../input",
            "--expect",
            "../expected",
        ]);
        Output::of(command.args(flags.split(' ')).current_dir(&workspace.folder), "")
    }
}
