//! The forms that a replay file may take.

use mdstep::solve::replay::Replay;

use crate::{log, replay, workspace};

fn commands(file: impl AsRef<[u8]>) -> Vec<String> {
    Replay::parse(file.as_ref()).unwrap().drafts.into_iter().map(|draft| draft.command).collect()
}

#[test]
fn every_form_gives_the_same_candidates() {
    let utf16: Vec<u8> = "\u{feff}wc -l\r\ntrue".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(commands(utf16), ["wc -l", "true"]);
    for file in [
        "\u{feff}# two tries\r\n  wc -l \r\n\r\ntrue\r\n",
        "```sh\nwc -l\ntrue\n```\n",
        "[\n \"wc -l\",\n {\"script\": \"true\"}\n]",
        "{\"command\":\"wc -l\"}\n\"true\"\n",
        r#"{"version":1,"candidates":[{"command":"wc -l","note":"x"},"true"]}"#,
    ] {
        assert_eq!(commands(file), ["wc -l", "true"], "{file}");
    }
}

#[test]
fn shell_that_looks_like_json_is_shell() {
    for line in ["[ -f x ] && echo y", "{ echo a; echo b; }", "[[ 1 ]]", "true", r#""$BASH" --version"#] {
        assert_eq!(commands(line), [line]);
    }
}

#[test]
fn a_broken_file_is_explained() {
    for (file, problem) in [
        ("# nothing", "no candidate"),
        ("[\n\"a\"\n\"b\"]", "line 3"),
        ("wc\n{\"command\": \"a\"", "line 2"),
        (r#"[{"cmd":"a"}]"#, "\"command\""),
        (r#"{"version":2,"candidates":["a"]}"#, "newer"),
    ] {
        replay(&workspace(), &[file], &[]).exits(2).says("replay").says(problem);
    }
}

#[test]
fn a_replay_can_search_the_knowledge() {
    let workspace = workspace();
    let candidate = r#"{"search_knowledge":"prime numbers","command":"echo 2"}"#;
    replay(&workspace, &[candidate], &["--knowledge", "worker"]).exits(0).prints("echo 2\n");
    assert!(log(&workspace).contains("idiom:primes"));
}

#[test]
fn a_search_belongs_to_the_candidate_after_it() {
    let (workspace, search) = (workspace(), r#"{"search_knowledge":"prime numbers"}"#);
    replay(&workspace, &[search, "echo 2"], &["--knowledge", "worker"]).exits(0).says("Attempts: 1 passed.");
    assert!(log(&workspace).contains("idiom:primes"));
    replay(&workspace, &["echo 2", search], &[]).exits(2).says("ends with a search");
}

#[test]
fn the_time_budget_covers_an_input_that_never_ends() {
    let workspace = workspace();
    workspace.write("replay", "cat");
    let flags = ["solve", "copy it", "--mock-file", "replay", "--input", "-", "--time-budget", "100"];
    let mut child = workspace.command(&flags).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(124));
}

#[test]
fn an_echo_that_ignores_the_input_is_doubted_whatever_it_prints() {
    for command in ["echo '*'", "echo wait.."] {
        replay(&workspace(), &[command], &["--input", "in.csv"]).exits(0).says("does not read the input");
    }
}
