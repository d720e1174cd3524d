//! Drives random guides through failures, kills, edits and resumes, and compares what ran with a model of what should.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{Workspace, wait_until};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Mishap {
    Failure,
    Signal(&'static str),
}

/// A run that stops at the `at`th step that is still to do, after which the `edit`th step of the guide may be edited.
#[derive(Debug, Clone)]
struct Leg {
    mishap: Mishap,
    at: usize,
    edit: Option<usize>,
}

struct Guide {
    /// Steps with the same word are identical, and only their headings tell them apart.
    words: Vec<String>,
    is_done: Vec<bool>,
}

/// `place` are the flags of the first run alone, and `mark` what `$SSH_CONNECTION` makes a step write there.
pub fn check(cases: u32, workspace: impl Fn() -> Workspace, place: &[&str], mark: &str) {
    let mishap = prop::sample::select(vec![
        Mishap::Failure,
        Mishap::Signal("KILL"),
        Mishap::Signal("TERM"),
        Mishap::Signal("INT"),
    ]);
    let leg = (mishap, 0..4usize, prop::option::of(0..5usize)).prop_map(|(mishap, at, edit)| Leg {
        mishap,
        at,
        edit,
    });
    let history = (prop::collection::vec("[ab]", 2..6), prop::collection::vec(leg, 1..4));
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let live = |(words, legs): (Vec<String>, Vec<Leg>)| {
        live_through(&workspace(), Guide { is_done: vec![false; words.len()], words }, &legs, place, mark);
        Ok(())
    };
    TestRunner::new(config).run(&history, live).unwrap();
}

fn live_through(workspace: &Workspace, mut guide: Guide, legs: &[Leg], place: &[&str], mark: &str) {
    let mut cut_off = None;
    for (number, leg) in legs.iter().map(Some).chain([None]).enumerate() {
        let due: Vec<usize> = (0..guide.words.len()).filter(|&step| !guide.is_done[step]).collect();
        let stop = leg.map(|leg| leg.at % due.len());
        let mishap = leg.map(|leg| leg.mishap);
        workspace.write("setup.md", guide.markdown(workspace));
        workspace.write("trace", "");
        workspace.write("stop", stop.map_or(String::new(), |stop| format!("{}\n", stop + 1)));
        workspace
            .write("mishap", if mishap == Some(Mishap::Failure) { "false" } else { "touch stuck; sleep 60" });

        let flags = if number == 0 { place } else { &["--resume"] };
        let (code, said) = run(workspace, flags, mishap);
        let started = &due[..stop.map_or(due.len(), |stop| stop + 1)];
        let expected: String =
            started.iter().map(|&step| format!("{} {mark}\n", guide.words[step])).collect();
        assert_eq!(workspace.read("trace"), expected, "{said}");
        assert_eq!(code == 0, leg.is_none(), "{said}");
        if let Some(step) = cut_off.take() {
            assert!(said.contains(&format!("(Part {step}) was cut off")), "{said}");
        }

        let passed = &due[..stop.unwrap_or(due.len())];
        let report: serde_json::Value = serde_json::from_str(&workspace.read("report.json")).unwrap();
        let steps = report["steps"].as_array().unwrap().iter().filter(|step| step["outcome"] == "passed");
        let reported: Vec<usize> = steps.map(|step| step["number"].as_u64().unwrap() as usize - 1).collect();
        if mishap == Some(Mishap::Signal("KILL")) {
            assert_eq!((&report["end"], &report["exitCode"]), (&"unfinished".into(), &4.into()));
        } else {
            assert_eq!((&reported[..], &report["exitCode"]), (passed, &code.into()), "{said}");
        }

        passed.iter().for_each(|&step| guide.is_done[step] = true);
        cut_off = stop.filter(|_| mishap != Some(Mishap::Failure)).map(|stop| due[stop]);
        if let Some(step) = leg.and_then(|leg| leg.edit).map(|step| step % guide.words.len()) {
            guide.words[step].push('x');
            guide.is_done[step] = false;
        }
    }
}

fn run(workspace: &Workspace, flags: &[&str], mishap: Option<Mishap>) -> (i32, String) {
    let _ = std::fs::remove_file(workspace.path("stuck"));
    let mut command = workspace.command(&["run", "setup.md", "--yes", "--report", "report.json"]);
    let said = std::fs::File::create(workspace.path("said")).unwrap();
    let mut child =
        command.args(flags).stdin(Stdio::null()).stdout(Stdio::null()).stderr(said).spawn().unwrap();
    if let Some(Mishap::Signal(signal)) = mishap {
        wait_until("the step to be stuck", || workspace.has("stuck") || child.try_wait().unwrap().is_some());
        let kill = format!("kill -{signal} {}", child.id());
        assert!(workspace.has("stuck"), "{}", workspace.read("said"));
        assert!(std::process::Command::new("bash").args(["-c", &kill]).status().unwrap().success());
    }
    let status = child.wait().unwrap();
    (status.code().or(status.signal().map(|signal| 128 + signal)).unwrap(), workspace.read("said"))
}

impl Guide {
    fn markdown(&self, workspace: &Workspace) -> String {
        let step = |(step, word): (usize, &String)| {
            format!(
                "## Part {step}\n\n```bash\ncd '{}'\necho \"{word} ${{SSH_CONNECTION:+remote}}\" >> trace\n\
                 if [ \"$(grep -c . trace)\" = \"$(cat stop)\" ]; then bash mishap; fi\n```\n\n",
                workspace.folder.display()
            )
        };
        self.words.iter().enumerate().map(step).collect()
    }
}
