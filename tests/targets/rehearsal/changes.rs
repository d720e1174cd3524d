//! The list of changes is that of a real run, and says which step made each.

use std::path::Path;

use serde_json::json;

use super::{
    BUSY_GUIDE, EVERYONE, NOBODY, ROOT, assert_complete, change, changes, outputs, snapshot, with_files,
};
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};

#[test]
fn its_changes_are_those_of_a_real_run() {
    for user in EVERYONE {
        let workspace = with_files(&BUSY_GUIDE);
        let before = snapshot(&workspace.folder);
        let report = user.rehearse(&workspace, &[]);
        assert_eq!(snapshot(&workspace.folder), before);
        assert_complete(&report);

        user.mdstep(&workspace, &["run", "setup.md", "--yes"]).exits(0);
        let after = snapshot(&workspace.folder);
        let kind = |path: &String| match (before.get(path), after.get(path)) {
            (None, _) => Some((path.clone(), "created".to_owned())),
            (_, None) => Some((path.clone(), "deleted".to_owned())),
            (old, new) => (old != new).then(|| (path.clone(), "modified".to_owned())),
        };
        assert_eq!(changes(&report), before.keys().chain(after.keys()).filter_map(kind).collect());
    }
}

#[test]
fn each_change_names_its_steps() {
    for user in [ROOT, NOBODY] {
        let scripts = [
            "echo 2 > edited; rm deleted; touch tree/new",
            "rm -r moved; mkdir -m 0 shut",
            "echo 3 > edited; rm -r tree",
        ];
        let report = user.rehearse(&with_files(&scripts), &[]);
        let steps = ["edited", "deleted", "moved/c", "shut", "tree/sub/b"]
            .map(|path| &change(&report, path)["steps"]);
        assert_eq!(json!(steps), json!([[1, 3], [1], [2], [2], [3]]));
    }
}

#[test]
fn changes_outside_the_folder_are_found_and_kept_from_the_host() {
    let name = format!("mdstep-rehearsal-test-{}", std::process::id());
    let paths = ["/", "/etc/", "/var/tmp/", "/usr/share/doc/bash/"].map(|folder| format!("{folder}{name}"));
    for user in EVERYONE {
        let report =
            user.rehearse(&Workspace::with_guide(&guide(&[&format!("sudo touch {}", paths.join(" "))])), &[]);
        assert!(!paths.iter().any(|path| Path::new(path).exists()));
        assert_eq!(
            changes(&report),
            paths.clone().map(|path| (path, "created".to_owned())).into(),
            "{report:#}"
        );
    }
}

#[test]
fn a_background_step_shares_the_files_and_the_network_and_the_terminal_has_a_name() {
    let server = "perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 1, LocalAddr => q(127.0.0.1:47813)); \
                  open F, q(>), q(up); print {$s->accept} qq(hello\\n); sleep 60'";
    let client = guide(&[
        "until [ -e up ]; do sleep 0.05; done; head -1 </dev/tcp/127.0.0.1/47813; tty -s && test -c \"$(tty)\"",
    ]);
    for user in [ROOT, NOBODY] {
        let report = user.rehearse(
            &Workspace::with_guide(&format!("```sh {{\"background\":true}}\n{server}\n```\n\n{client}")),
            &[],
        );
        assert_complete(&report);
        assert_eq!(outputs(&report)[1], "hello");
    }
}

#[test]
fn at_an_approval_it_starts_from_the_live_shell() {
    let workspace = with_files(&["cd tree; WHICH=$(echo sub)", "rm -r \"$WHICH\""]);
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
    terminal
        .expect("Run it?")
        .answer("y")
        .expect("Type y")
        .answer("r")
        .expect("tree/sub")
        .expect("deleted  b")
        .expect("Type y");
    assert!(workspace.has("tree/sub/b"));
    terminal.answer("yes").exits(0);
    assert!(!workspace.has("tree/sub"));
}
