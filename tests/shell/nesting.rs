//! Shells that a step opens. The `shells` suite has those that need other users and programs.

use std::sync::Arc;
use std::time::Duration;

use mdstep::shell::{Controls, Ending, Shell, ShellEvent};

use crate::live::{PATIENCE, approved, approved_as, pass, recording, start, unobserved};
use crate::support::Workspace;

const INNER: &str = "inner";

async fn started(workspace: &Workspace, controls: &Controls) -> Shell {
    let mut shell = start(workspace, controls).await;
    pass(&mut shell, "export HOME=$PWD SHELL=$BASH; outer=1").await;
    shell
}

async fn enter(shell: &mut Shell, opener: &str) -> String {
    let (observer, output) = recording();
    let end = shell.enter(&approved(opener), Some(INNER.to_owned()), Some(PATIENCE), observer).await.unwrap();
    assert_eq!(end.ending, Ending::Status(0), "{opener}");
    output.lock().clone()
}

async fn inside(shell: &mut Shell, script: &str) -> Ending {
    shell.run(&approved_as(INNER, script), Some(PATIENCE), unobserved()).await.unwrap().ending
}

#[tokio::test]
async fn steps_run_inside_with_exact_statuses_until_exit() {
    for opener in [
        "mark=1 \"$BASH\"",
        "mark=1 sh",
        "mark=1 \"$BASH\" --posix",
        "mark=1 PS1= \"$BASH\" --norc --noediting",
    ] {
        let workspace = Workspace::default();
        let mut shell = started(&workspace, &Controls::default()).await;
        assert_eq!(enter(&mut shell, opener).await, "", "{opener}");
        assert_eq!(inside(&mut shell, "[ \"$mark ${outer-}\" = '1 ' ]; cd /").await, Ending::Status(0));
        assert_eq!((shell.user(), shell.state().cwd.as_str()), (Some(INNER), "/"));
        assert_eq!(inside(&mut shell, "(exit 7) | cat\ntrue").await, Ending::Status(7));
        assert!(shell.run(&approved("touch ~/outside"), None, unobserved()).await.is_err());

        let end = shell.leave(&approved_as(INNER, "exit"), Some(PATIENCE), unobserved()).await.unwrap();
        assert_eq!((end.ending, end.shell_lost, shell.user()), (Ending::Status(0), false, None));
        pass(&mut shell, "[ \"${mark-} $outer\" = ' 1' ]").await;
        assert!(shell.run(&approved_as(INNER, "touch outside"), None, unobserved()).await.is_err());
        assert!(!workspace.has("outside") && !workspace.has(".bash_history"));
    }
}

#[tokio::test]
async fn a_restart_reads_the_start_up_files_and_stays_in_its_folder() {
    let workspace = Workspace::default();
    workspace.write(".bashrc", "tool() { false; echo ready; }\nalias rm='rm -i'\ncd /\n");
    let mut shell = started(&workspace, &Controls::default()).await;
    shell.enter(&approved("exec \"$SHELL\""), None, Some(PATIENCE), unobserved()).await.unwrap();
    pass(&mut shell, "tool >said").await;
    assert_eq!(workspace.read("said"), "ready\n");
}

#[tokio::test]
async fn a_question_before_the_shell_is_left_to_the_user() {
    let (workspace, controls) = (Workspace::default(), Controls::default());
    let mut shell = started(&workspace, &controls).await;
    let keys = controls.clone();
    let answer = Arc::new(move |event: ShellEvent<'_>| {
        if let ShellEvent::WaitingForInput { hidden: true } = event {
            keys.type_keys(b"sesame\r");
        }
    });
    let opener = approved("\"$BASH\" -c 'read -rsp \"Password: \" word; word=$word exec \"$BASH\"'");
    shell.enter(&opener, Some(INNER.to_owned()), Some(PATIENCE), answer).await.unwrap();
    assert_eq!(inside(&mut shell, "[ $word = sesame ]").await, Ending::Status(0));
}

#[tokio::test]
async fn an_opener_that_gives_no_bash_never_passes() {
    let workspace = Workspace::default();
    let mut shell = started(&workspace, &Controls::default()).await;
    let mut open = async |opener: &str| {
        shell.enter(&approved(opener), Some(INNER.to_owned()), Some(PATIENCE), unobserved()).await
    };
    assert_eq!(open("sh -c 'exit 5'").await.unwrap().ending, Ending::Status(5));
    assert!(open("sh -c true").await.unwrap_err().message.contains("opened no shell"));
    assert_eq!(shell.user(), None);
}

#[tokio::test]
async fn nothing_runs_outside_a_shell_that_has_ended() {
    for ending in ["true && exit 0", "(sleep 0.1; kill -KILL $$) &"] {
        let workspace = Workspace::default();
        let mut shell = started(&workspace, &Controls::default()).await;
        enter(&mut shell, "\"$BASH\"").await;
        let pid = workspace.path("pid");
        inside(&mut shell, &format!("echo $$ >pid\n{ending}")).await;
        crate::support::wait_until("the shell to end", || {
            !crate::support::is_alive(&std::fs::read_to_string(&pid).unwrap())
        });
        let end = shell.run(&approved_as(INNER, "touch outside"), Some(PATIENCE), unobserved()).await;
        assert!(end.is_err() && !shell.is_alive() && !workspace.has("outside"), "{ending}");
    }
}

#[tokio::test]
async fn a_time_limit_and_a_sibling_work_inside() {
    let workspace = Workspace::default();
    let mut shell = started(&workspace, &Controls::default()).await;
    enter(&mut shell, "mark=1 \"$BASH\"").await;
    let slow = approved_as(INNER, "kept=2; f() { false | true; }; sleep 60");
    let end = shell.run(&slow, Some(Duration::from_millis(300)), unobserved()).await.unwrap();
    assert_eq!((end.ending, end.shell_lost), (Ending::TimedOut, false));
    let mut sibling = shell.sibling(Controls::default(), unobserved()).await.unwrap();
    assert_eq!(inside(&mut sibling, "[ \"$mark $kept\" = '1 2' ]").await, Ending::Status(0));
    assert_eq!(inside(&mut sibling, "f").await, Ending::Status(1));
}
