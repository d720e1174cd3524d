//! The terminal and the language server leave the same record of the same guide.

use serde_json::Value;

use crate::support::lsp::{Editor, standard};
use crate::support::{Workspace, guide};

/// The last run's log, without what differs from one run to the next.
fn record(workspace: &Workspace) -> Value {
    let mut log = workspace.mdstep(&["logs", "show", "--format", "json"]).exits(0).json();
    let kept =
        ["name", "script", "origin", "risk", "approvedBy", "target", "outcome", "status", "output", "notes"];
    let steps =
        log["steps"].as_array().unwrap().iter().map(|step| kept.map(|field| step[field].clone()).to_vec());
    serde_json::json!([steps.collect::<Vec<_>>(), log["document"].take(), log["exitCode"].take()])
}

#[test]
fn both_fronts_leave_the_same_record() {
    let guides = [
        guide(&["mkdir sub; cd sub; A=1", "echo \"$A ${PWD##*/}\""]),
        guide(&["echo one", "(exit 7)", "echo unreached"]),
        guide(&["touch marker", "mkfs.ext4 /dev/sdzz9"]),
        guide(&["export API_TOKEN=hunter2hunter2", "echo \"$API_TOKEN\"", "exit 0", "echo unreached"]),
        "```sh {name=b needs=a}\necho b\n```\n\n```sh {name=a allowFailure=true retry=1}\nfalse\n```\n".to_owned(),
        "```sh\necho wrong\n```\n\n```text {expect=true}\nright\n```\n\n```sh {always=true}\necho tidy\n```\n".to_owned(),
    ];
    for markdown in guides {
        let workspace = Workspace::with_guide(&markdown).env("AUTO_APPROVE", "1");
        workspace.mdstep(&["run", "setup.md"]);
        let mut editor =
            Editor::open_in(Workspace::default().env("AUTO_APPROVE", "1"), standard(), &markdown);
        editor.click("Run all", 1);
        editor.settle();
        assert_eq!(record(&editor.workspace), record(&workspace), "{markdown}");
    }
}
