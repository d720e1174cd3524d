//! What a live shell reports between steps, and what it tells its observer.

use std::sync::Arc;
use std::time::Duration;

use mdstep::audit::{Context, Policy, Profile};
use mdstep::gate::{Approved, Consent, Placement, Proposal};
use mdstep::shell::{self, Controls, Ending, Observer, Shell, ShellEvent, ShellOptions};
use mdstep::target::Target;

use crate::support::Workspace;

const PATIENCE: Duration = Duration::from_secs(60);

fn approved_for(target: &Target, script: &str) -> Approved {
    let proposal = Proposal {
        script: format!("{script}\n"),
        placement: Placement::at(target.site()),
        ..Proposal::default()
    };
    let audited = proposal.audit(&Policy::builtin(Profile::Runbook), &mut Context::default());
    audited.approve(Consent::Person { hash: audited.hash() }).unwrap()
}

fn approved(script: &str) -> Approved {
    approved_for(&Target::Local, script)
}

fn options(workspace: &Workspace) -> ShellOptions {
    let bash = std::env::var_os("MDSTEP_BASH_PATH").map(Into::into);
    ShellOptions { folder: workspace.folder.clone(), bash, ..ShellOptions::default() }
}

fn unobserved() -> Observer {
    Arc::new(|_| {})
}

async fn start(workspace: &Workspace, controls: &Controls) -> Shell {
    Shell::start(&Target::Local, &options(workspace), controls.clone(), unobserved()).await.unwrap()
}

async fn pass(shell: &mut Shell, script: &str) {
    let end = shell.run(&approved(script), Some(PATIENCE), unobserved()).await.unwrap();
    assert_eq!(end.ending, Ending::Status(0), "{script}");
}

#[tokio::test]
async fn it_reports_its_state_and_a_sibling_starts_with_it() {
    let workspace = Workspace::default();
    let definitions = r#"mkdir sub; cd sub; odd=$'a "b"\n$c \\ \x01 語\r\n'; list=('x y' z); export out=1
greet() { echo "hi $1"; }; alias ll='ls -l '\''a b'\'"#;
    // While a job runs, the report takes another form.
    for job in ["true", "sleep 60 &"] {
        let mut shell = start(&workspace, &Controls::default()).await;
        for script in [job, &definitions.replace("mkdir", "mkdir -p"), "plain=1", "e\"\"val hidden=2"] {
            pass(&mut shell, script).await;
        }
        let mut sibling = shell.sibling(Controls::default(), unobserved()).await.unwrap();
        for state in [shell.state(), sibling.state()] {
            assert_eq!(state.cwd, workspace.path("sub").display().to_string());
            assert_eq!(state.value("odd"), Some("a \"b\"\n$c \\ \x01 語\r\n"));
            assert_eq!(
                ["list", "plain", "hidden"].map(|name| state.value(name)),
                [Some("x y"), Some("1"), Some("2")]
            );
            assert!(state.functions["greet"].contains("echo \"hi $1\""));
            assert_eq!(state.aliases["ll"], "ls -l 'a b'");
            assert!(
                !state.functions.keys().chain(state.variables.keys()).any(|name| name.contains("__mdstep"))
            );
        }
        pass(&mut sibling, "[ \"${list[1]} $(greet you) $(printenv out)\" = 'z hi you 1' ]").await;
        pass(&mut shell, "unset plain; unset -f greet").await;
        assert!(
            !shell.state().variables.contains_key("plain") && !shell.state().functions.contains_key("greet")
        );
    }
}

#[tokio::test]
async fn a_wait_for_input_is_announced_and_keys_count_only_during_a_step() {
    let (workspace, controls) = (Workspace::default(), Controls::default());
    let mut shell = start(&workspace, &controls).await;
    assert!(!controls.type_keys(b"touch leaked\r"));
    let keys = controls.clone();
    let answer: Observer = Arc::new(move |event| match event {
        ShellEvent::WaitingForInput { hidden: false } => assert!(keys.type_keys(b"sho\x1awn\r")),
        ShellEvent::WaitingForInput { hidden: true } => {
            assert!(keys.type_keys(b"hidden\rtouch leaked\rhalf a li"))
        }
        _ => {}
    });
    let script = approved("read -r -p 'Name: ' a\nread -r -s -p 'Word: ' b");
    shell.run(&script, Some(PATIENCE), answer).await.unwrap();
    pass(&mut shell, "[ \"$a $b\" = 'shown hidden' ]").await;
    assert!(!workspace.has("leaked"));
}

#[tokio::test]
async fn what_was_approved_for_another_target_is_refused() {
    let workspace = Workspace::default();
    let mut shell = start(&workspace, &Controls::default()).await;
    let script = approved_for(&Target::Ssh("elsewhere".into()), "touch ran");
    assert!(shell.run(&script, None, unobserved()).await.is_err());
    assert!(shell::run_once(&Target::Local, &options(&workspace), &script, b"", PATIENCE).await.is_err());
    assert!(!workspace.has("ran"));
}

#[tokio::test]
async fn a_single_run_has_exact_streams_and_bounds() {
    let options = options(&Workspace::default());
    let options = ShellOptions { folder: "/".into(), ..options };
    let once = async |script: &str, input: &[u8], limit| {
        shell::run_once(&Target::Local, &options, &approved(script), input, limit).await.unwrap()
    };
    let exact = once("false; cat; echo warn >&2; exit 3", b"a\0\r\n", PATIENCE).await;
    assert_eq!(
        (exact.ending, &exact.stdout[..], &exact.stderr[..]),
        (Ending::Status(3), &b"a\0\r\n"[..], &b"warn\n"[..])
    );
    assert_eq!(once("true", &vec![b'x'; 1 << 20], PATIENCE).await.ending, Ending::Status(0));
    assert_eq!(once("yes", b"", PATIENCE).await.stdout.len(), shell::MAX_CAPTURED_BYTES);
    assert_eq!(once("sleep 60", b"", Duration::from_millis(100)).await.ending, Ending::TimedOut);
}
