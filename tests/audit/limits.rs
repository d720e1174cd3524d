//! Text built to exhaust the stack, memory or time. Test threads have the small stacks that the server's do.

use std::process::Command;

use mdstep::audit::Risk;

use crate::support::{Output, Workspace, guide};
use crate::{audit, reports};

fn nest(open: &str, close: &str, depth: usize) -> String {
    format!("{}ls{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn deep_nesting_is_high() {
    for (open, close) in [
        ("echo $(", ")"),
        ("( ", " )"),
        ("{ ", "; }"),
        ("if ls; then ", "; fi"),
        ("echo \"${a:-", "}\""),
        ("cat <(", ")"),
        ("env ", ""),
        ("eval ", ""),
        ("f() { ", "; }"),
        ("ls || ls && ", ""),
        ("echo $((1+", "))"),
        ("time ", ""),
        ("ti\\\nme \\\n", ""),
        ("coproc ", ""),
        ("coproc a ", ""),
        ("echo \"$(echo ')' ", ")\""),
    ] {
        for depth in [100, 5000] {
            assert_eq!(audit(&nest(open, close, depth)).risk, Risk::High, "{depth} of {open}");
        }
    }
}

#[test]
fn growth_is_too_complex() {
    let calls: String = (0..40).map(|n| format!("f{}() {{ f{n}; f{n}; }}\n", n + 1)).collect();
    for script in [
        format!("echo {}", "{a,b}".repeat(40)),
        format!("echo {}\n", "{a,b}".repeat(13)).repeat(5000),
        format!("A=xx\n{}", "A=$A$A\n".repeat(60)),
        format!("f0() {{ ls; }}\n{calls}f40"),
        nest("for i in 1 2 3 4 5 6 7 8; do ", "; done", 9),
        "A='eval \"$A\"; eval \"$A\"'; eval \"$A\"".to_owned(),
        "echo 'sh a; sh a' > a; sh a".to_owned(),
        format!("echo x > a\n{}", "cat a a >> a\n".repeat(60)),
        format!("echo {}", "{a,".repeat(50_000)),
        format!("echo {}", "{\"}\"".repeat(50_000)),
        "cat <<E\n E\n".repeat(2000),
        "# padding\n".repeat(900_000),
        format!("a[{}1]=1", "1 + ".repeat(100_000)),
        format!("a[{}1]+=1", "b[1]+".repeat(100_000)),
    ] {
        let found = audit(&script);
        assert!(reports(&found, "too-complex") && found.refusal.is_some(), "{}", &script[..30]);
    }
}

#[test]
fn ordinary_size_and_recursion_are_within_the_limits() {
    for script in [
        "mkdir -p a && echo \"$PWD\" > a/b\n".repeat(3000),
        ["ls"; 500].join(" && "),
        format!("cat > data <<'END'\n{}END\n", "line of data\n".repeat(20_000)),
        nest("echo $(", ")", 8),
        "a() { b; }; b() { a; }; a".to_owned(),
    ] {
        assert!(audit(&script).risk < Risk::High, "{}", &script[..20]);
    }
}

#[test]
fn a_flood_of_findings_hides_no_graver_one() {
    let found = audit(&format!("{}rm -rf /\n", "rm a\n".repeat(1500)));
    assert!(found.risk == Risk::Blocked && found.findings.len() < 1100);
}

#[test]
fn what_is_too_complex_hides_no_blocked_line() {
    for noise in [
        format!("# {}", "{".repeat(300)),
        format!("#{}", " time".repeat(100)),
        nest("echo $(", ")", 40),
        nest("echo $(", ")", 250),
        format!("# {}\n{}", "{".repeat(300), "ls\n".repeat(300)),
        format!("A=xx\n{}", "A=$A$A\n".repeat(60)),
        "A='eval \"$A\"; eval \"$A\"'; eval \"$A\"".to_owned(),
    ] {
        for script in [format!("mkfs.ext4 /dev/sdzz9\n{noise}"), format!("{noise}\nmkfs.ext4 /dev/sdzz9")] {
            let found = audit(&script);
            assert!(found.risk == Risk::Blocked && reports(&found, "too-complex"), "{}", &noise[..20]);
        }
    }
}

#[test]
fn past_the_limit_a_wrapped_command_is_still_blocked_and_data_is_not() {
    let after_growth = |rest: &str| audit(&format!("A=xx\n{}{rest}", "A=$A$A\n".repeat(60))).risk;
    for command in ["ls && X=1 sudo 'mkfs.ext4' /dev/sdzz9", "echo $(sh -c 'mkfs.ext4 /dev/sdzz9')"] {
        assert_eq!(after_growth(command), Risk::Blocked, "{command}");
    }
    for data in ["echo mkfs.ext4 /dev/sdzz9", "cat <<'E'\nmkfs.ext4 /dev/sdzz9\nE", "# mkfs.ext4 /dev/sdzz9"]
    {
        assert_eq!(after_growth(data), Risk::High, "{data}");
    }
}

#[test]
fn a_finding_that_is_dropped_for_lack_of_room_leaves_a_sign() {
    assert!(reports(&audit(&"rm a\n".repeat(1001)), "too-complex"));
    assert!(!reports(&audit(&"rm a\n".repeat(1000)), "too-complex"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_verdict_holds_when_no_further_thread_can_start() {
    let bracketed = format!("{}mkfs.ext4 /dev/sdzz9", "echo \"${HOME}\"\n".repeat(30));
    let workspace = Workspace::with_guide(&guide(&[vec!["ls"; 600], vec![&bracketed]].concat()));
    // Too little memory for the parser's large stack, or for this many threads.
    let limited = r#"ulimit -v 250000; RAYON_NUM_THREADS=5000 exec "$0" audit setup.md --fail-on blocked"#;
    let mut command = Command::new("bash");
    command.args(["-c", limited, env!("CARGO_BIN_EXE_mdstep")]).current_dir(&workspace.folder);
    let output = Output::of(command.envs(workspace.env.iter().cloned()), "").exits(3);
    assert!(output.stdout.contains("format-disk") && output.stdout.contains("too-complex"), "{output:?}");
}

#[test]
fn a_blocked_command_is_found_in_a_step_of_any_size_or_the_step_does_not_run() {
    let data = format!("cat > /dev/null <<'END'\n{}END\n", "a line of data\n".repeat(80_000));
    let growth = format!("A=xx\n{}", "A=$A$A\n".repeat(60));
    assert_eq!(audit(&format!("{data}D=/dev/sdzz9; cat a > $D")).risk, Risk::Blocked);
    assert_eq!(audit(&data).risk, Risk::Low);
    // Past the limit, variables are no longer followed.
    let workspace =
        Workspace::with_guide(&guide(&[&format!("touch marker; exit\n{growth}D=/dev/sdzz9; mkfs.ext4 $D")]));
    workspace.mdstep(&["run", "setup.md", "--yes", "--max-risk", "high"]).exits(3).says("Split the step");
    assert!(!workspace.folder.join("marker").exists());
}
