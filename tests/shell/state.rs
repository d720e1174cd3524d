//! What a live shell reports between steps, and what it tells its observer.

use std::sync::Arc;
use std::time::Duration;

use mdstep::shell::{self, Controls, Ending, Observer, ShellEvent, ShellOptions, StepOptions};
use mdstep::target::Target;

use crate::live::{PATIENCE, approved, approved_at, options, pass, recording, start, unobserved};
use crate::support::Workspace;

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
    let script =
        approved_at(mdstep::gate::Placement::at(Target::Ssh("elsewhere".into()).site()), "touch ran");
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

#[tokio::test]
async fn a_report_of_what_may_have_changed_equals_a_report_of_everything() {
    let workspace = Workspace::default();
    let mut shell = start(&workspace, &Controls::default()).await;
    let scripts = [
        "a='x y' b=$(echo 1 | cat); export c=3; d+=4",
        "for e in 1; do read -r f g <<<'5 6'; done; printf -v h %s 7",
        ": $((i = 8)) \"${j:=9}\"; ((k++)) || let l=2; m[1]=x",
        "f() { n=1; g; }; g() { cd /; umask 027; unset a; }",
        "f",
        "declare -n o=p",
        "o=5",
        "exec {q}</dev/null || true",
        "unset -f f; unset g; command cd /tmp; builtin export b; getopts r: s -r 1",
        "t=u; export \"$t=1\"; v=cd; $v /",
        "w=1; false; x=2",
        "trap 'y=$((y + 1))' USR1",
        "kill -USR1 $$",
    ];
    for script in scripts {
        shell.run(&approved(script), Some(PATIENCE), unobserved()).await.unwrap();
        let reported = shell.state();
        pass(&mut shell, "eval :").await;
        assert_eq!(reported, shell.state(), "{script}");
    }
    assert_eq!(shell.state().umask.as_deref(), Some("0027"));
}

#[tokio::test]
async fn functions_are_reported_as_written_and_keep_their_rules_in_a_sibling() {
    let workspace = Workspace::default();
    workspace.write("lib.sh", "tolerant() { false | true; false; true; }\n");
    let mut shell = start(&workspace, &Controls::default()).await;
    pass(&mut shell, ". ./lib.sh\nstrict() { false | true; }").await;
    assert_eq!(shell.state().functions["strict"], "strict() { false | true; }\n");
    let mut restored = start(&workspace, &Controls::default()).await;
    pass(&mut restored, &shell.state().functions.values().cloned().collect::<String>()).await;
    for mut other in [restored, shell.sibling(Controls::default(), unobserved()).await.unwrap()] {
        pass(&mut other, "tolerant").await;
        assert_eq!(
            other.run(&approved("strict"), None, unobserved()).await.unwrap().ending,
            Ending::Status(1)
        );
    }
}

#[tokio::test]
async fn standard_output_can_be_kept_apart() {
    let workspace = Workspace::default();
    let mut shell = start(&workspace, &Controls::default()).await;
    let options = StepOptions { keeps_output: true, ..StepOptions::default() };
    let (observer, shown) = recording();
    let script = approved("echo warn >&2\nprintf '%02000d\\n語\\n' 1\ntrue & wait\nsleep 60 &\nprintf end");
    let end = shell.run_with(&script, &options, observer).await.unwrap();
    let output = format!("{:02000}\n語\nend", 1);
    assert_eq!(shown.lock().replace('\r', ""), format!("warn\n{output}"));
    assert_eq!(end.output, Some(output));
    pass(&mut shell, "[ -t 1 ]").await;
}

#[tokio::test]
async fn a_watched_value_is_told_before_it_can_be_printed() {
    let workspace = Workspace::default();
    let mut shell = start(&workspace, &Controls::default()).await;
    let options = StepOptions { watched: vec!["T".to_owned()], ..StepOptions::default() };
    let (observer, told) = recording();
    let script =
        approved("f() { local T=b; printf $T; }\nT=$(echo a); printf $T; f; (T=c; printf $T); unset T");
    shell.run_with(&script, &options, observer).await.unwrap();
    let told = told.lock();
    assert!(["<T=a>a", "<T=b>b", "<T=c>c"].iter().all(|pair| told.contains(pair)), "{told}");
}

#[tokio::test]
async fn keys_are_told_with_the_state_of_echo() {
    let (workspace, controls) = (Workspace::default(), Controls::default());
    let mut shell = start(&workspace, &controls).await;
    let (keys, typed) = (controls.clone(), Arc::new(parking_lot::Mutex::new(Vec::new())));
    let heard = Arc::clone(&typed);
    let answer: Observer = Arc::new(move |event| match event {
        ShellEvent::WaitingForInput { .. } => assert!(keys.type_keys(b"x\r")),
        ShellEvent::Typed { bytes, echo } => heard.lock().push((bytes.to_vec(), echo)),
        _ => {}
    });
    shell.run(&approved("read -r -p 'A: ' a\nread -r -s -p 'B: ' b"), Some(PATIENCE), answer).await.unwrap();
    assert_eq!(*typed.lock(), [(b"x\r".to_vec(), Some(true)), (b"x\r".to_vec(), Some(false))]);
}
