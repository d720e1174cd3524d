//! Steps that write files.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};
use crate::{run, stored};

fn writing(path: &str, contents: &str) -> Workspace {
    Workspace::with_guide(&format!("```text {{\"file\":\"{path}\"}}\n{contents}\n```\n"))
}

#[test]
fn only_placeholders_and_the_path_are_expanded() {
    let contents = "a = $HOME $(touch made) `touch made` \\n 'q\" !x\n\tb = <your-name>";
    let workspace = writing("~/my conf/$KIND.ini", contents).env("KIND", "app");
    run(&workspace, &["--var", "your-name=$x 'y'"]).exits(0).prints("");
    assert_eq!(workspace.read("../home/my conf/app.ini"), contents.replace("<your-name>", "$x 'y'") + "\n");
    run(&workspace, &["--var", "your-name=$x 'y'"]).exits(0).says("holds this already");
    assert!(!workspace.has("made"));
}

#[test]
fn the_transcript_names_the_file_that_a_step_wrote() {
    let workspace = writing("out/app.ini", "a = 1");
    run(&workspace, &[]).exits(0);
    let transcript = workspace.mdstep(&["logs", "show", "--format", "markdown"]).stdout;
    assert!(transcript.contains(": write out/app.ini\n"), "{transcript}");
}

#[test]
fn a_path_with_a_variable_that_is_not_set_writes_nothing() {
    let workspace = writing("out/$MISSING/app.ini", "a = 1");
    let output = run(&workspace, &[]).exits(1);
    assert!(output.stdout.contains("MISSING: it is not set, so the file has no path"), "{output:?}");
    assert!(!workspace.has("out"));
}

#[test]
fn a_different_file_is_replaced_only_by_a_person_who_saw_the_change() {
    for is_hard_linked in [false, true] {
        let workspace = writing("link.ini", "port = 1");
        let file = workspace.write("real.ini", "port = 2\n");
        std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o640)).unwrap();
        std::os::unix::fs::symlink("real.ini", workspace.path("link.ini")).unwrap();
        if is_hard_linked {
            std::fs::hard_link(&file, workspace.path("twin.ini")).unwrap();
        }
        run(&workspace, &[]).exits(3).says("link.ini exists and is different");
        assert_eq!(workspace.read("real.ini"), "port = 2\n");

        let mut terminal = Terminal::start(&workspace, &["run", "setup.md"]);
        terminal
            .past_the_route()
            .expect("-port = 2")
            .expect("+port = 1")
            .expect("Replaces link.ini")
            .expect("Run it?");
        terminal.answer("yes").expect("is kept as").exits(0);
        assert_eq!(workspace.read(if is_hard_linked { "twin.ini" } else { "real.ini" }), "port = 1\n");
        assert!(workspace.path("link.ini").is_symlink() && file.metadata().unwrap().mode() & 0o777 == 0o640);
        let log = workspace.mdstep(&["logs", "show"]).stdout;
        let kept = log.split("is kept as ").nth(1).unwrap().trim_end().trim_end_matches('.');
        assert_eq!(workspace.read(kept), "port = 2\n");
    }
}

#[test]
fn a_start_up_file_s_contents_are_audited() {
    let workspace = Workspace::with_guide(
        "```sh {\"file\":\"~/.bashrc\",\"append\":\"true\"}\nmkfs.ext4 /dev/sdzz9\n```\n",
    );
    run(&workspace, &[]).exits(3);
    assert!(!workspace.has("../home/.bashrc"));
}

#[test]
fn a_secret_reaches_the_file_and_nothing_else() {
    let workspace = writing("app.conf", "login me <your-password>");
    workspace.write("setup.md", workspace.read("setup.md") + &guide(&["false"]));
    let output = run(&workspace, &["--var", "your-password=hunter2hunter2"]).exits(1);
    assert_eq!(workspace.read("app.conf"), "login me hunter2hunter2\n");
    assert!(!stored(&workspace).contains("hunter2") && !output.stderr.contains("hunter2"));
}
