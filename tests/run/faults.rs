//! The machine lets mdstep down, and nothing is lost or reported as success.

use std::io::Read;
use std::process::Stdio;

use crate::run;
use crate::support::{Output, Workspace, guide};

#[test]
fn a_home_that_is_missing_or_cannot_be_written_costs_a_warning() {
    let workspace = Workspace::with_guide(&guide(&["echo ok"]));
    // Not even root can make a folder inside a file.
    let unusable = workspace.write("file", "").join("home");
    Output::of(workspace.command(&["run", "setup.md", "--yes"]).env("HOME", unusable), "")
        .exits(0)
        .prints("ok\n")
        .says("warning");
    Output::of(
        workspace
            .command(&["run", "setup.md", "--yes"])
            .env_remove("HOME")
            .env("XDG_DATA_HOME", &workspace.home),
        "",
    )
    .exits(0)
    .prints("ok\n");
}

#[test]
fn a_closed_pipe_stops_the_run() {
    let workspace = Workspace::with_guide(&guide(&["yes", "touch later"]));
    let mut command = workspace.command(&["run", "setup.md", "--yes"]);
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 16]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(4));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("Cannot write to standard output")
            && !workspace.has("later")
    );
    assert!(!String::from_utf8_lossy(&output.stderr).contains("your request"));
    assert!(workspace.mdstep(&["logs", "show"]).stdout.contains("exit 4"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_no_success() {
    let workspace = Workspace::with_guide(&guide(&["echo lost"]));
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let status = workspace
        .command(&["run", "setup.md", "--yes"])
        .stdin(Stdio::null())
        .stdout(full)
        .stderr(Stdio::null())
        .status();
    assert_eq!(status.unwrap().code(), Some(4));

    std::os::unix::fs::symlink("/dev/full", workspace.path("r.json")).unwrap();
    run(&workspace, &["--report", "r.json"]).exits(4).says("No space left");
}

#[test]
fn a_killed_shell_is_no_success() {
    let workspace = Workspace::with_guide(&guide(&["kill -9 $$", "touch later"]));
    let output = run(&workspace, &[]).says("lost");
    assert!(output.code != 0 && !workspace.has("later"), "{output:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn ten_thousand_steps_leak_no_memory_descriptors_or_processes() {
    let count = "echo count $(ls /proc/$PPID/fd | wc -l) $(grep -ls \"^PPid:.$PPID$\" /proc/[0-9]*/status | wc -l) \
                 $(grep -h RssAnon /proc/$PPID/status /proc/$$/status | tr -dc '0-9\\n')";
    let mut scripts = vec!["printf '%01000d\\n' 0"; 10_000];
    (scripts[1_000], scripts[9_999]) = (count, count);
    let output = run(&Workspace::with_guide(&guide(&scripts)), &[]);
    assert_eq!(output.code, 0);
    let lines = output.stdout.lines().filter_map(|line| line.strip_prefix("count "));
    let counts: Vec<Vec<u64>> =
        lines.map(|line| line.split(' ').map(|n| n.parse().unwrap()).collect()).collect();
    let [early, late] = &counts[..] else { panic!("{counts:?}") };
    assert_eq!(early[..2], late[..2]);
    // In kilobytes, of mdstep and of bash. The steps in between print 9,000.
    assert!(late[2] < early[2] + 4_500 && late[3] < early[3] + 500, "{counts:?}");
}
