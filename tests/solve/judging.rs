//! What passes, which answer is chosen, and what is said about it.

use crate::support::{is_alive, wait_until};
use crate::{CHECKED, SUM, log, replay, solve, workspace};

#[test]
fn the_answer_goes_to_standard_output_and_every_attempt_to_the_log() {
    let workspace = workspace();
    let flags = [&CHECKED[..], &["--parallelism", "1"]].concat();
    let output = replay(&workspace, &["wc -l", SUM, "touch after"], &flags).exits(0);
    output.prints(&format!("{SUM}\n")).says("Checked against the expected output").says("1 passed, 1 failed");
    let log = log(&workspace);
    assert!(log.contains("wc -l") && log.contains(SUM) && log.contains("other than the expected"), "{log}");
    assert!(!workspace.has("after"));
}

#[test]
fn agreement_beats_simplicity_and_simplicity_decides_the_rest() {
    let candidates = ["echo 7", "seq 6 | tail -n 1", "expr 2 + 4"];
    let output = replay(&workspace(), &candidates, &[]).exits(0).prints("expr 2 + 4\n");
    output.says("Not checked: it only ran").says("2 of 3 passing candidates agree");
}

#[test]
fn disagreement_and_a_lone_pass_are_admitted() {
    replay(&workspace(), &["echo 10", "echo 7"], &[]).exits(0).prints("echo 7\n").says("all disagree");
    replay(&workspace(), &["true", "echo 1; false", "echo 22"], &[])
        .prints("echo 22\n")
        .says("nothing confirms");
}

#[test]
fn with_no_pass_the_nearest_miss_is_shown() {
    let output = replay(&workspace(), &["false", "cut -d, -f1", "awk 'END{print 420}'"], &CHECKED);
    output.exits(1).prints("").says("Nearest miss:\n  awk 'END{print 420}'").says("Expected:\n  42");
}

#[test]
fn the_right_output_with_a_failing_status_is_a_miss() {
    replay(&workspace(), &[&format!("{SUM}; exit 3")], &CHECKED).exits(1).says("exited with status 3");
}

#[test]
fn a_miss_in_spacing_or_order_is_named() {
    let workspace = workspace();
    workspace.write("want.txt", "a\nc\n");
    replay(&workspace, &["cut -c1 | sort -r"], &CHECKED).exits(1).says("another order");
    replay(&workspace, &["cut -c1 | sed 's/$/ /'"], &CHECKED).exits(1).says("other spaces");
}

#[test]
fn expected_output_may_be_saved_in_any_usual_way() {
    let utf16: Vec<u8> = "\u{feff}42\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [&b"42"[..], b"42\r\n", b"\xef\xbb\xbf42\n\n", &utf16] {
        let workspace = workspace();
        workspace.write("want.txt", saved);
        replay(&workspace, &[SUM], &CHECKED).exits(0);
    }
}

#[test]
fn input_reaches_a_candidate_byte_for_byte() {
    let workspace = workspace();
    workspace.write("in.csv", b"\xff\0x\r\n");
    workspace.write("want.txt", "5\n");
    replay(&workspace, &["wc -c | tr -d ' '"], &CHECKED).exits(0);
    workspace.write("in.csv", "x\r\n");
    workspace.write("want.txt", "x\n");
    replay(&workspace, &["cat", r"tr -d '\r'"], &CHECKED).prints("tr -d '\\r'\n");
}

#[test]
fn reciting_the_expected_output_is_a_last_resort() {
    replay(&workspace(), &["echo 42", SUM], &CHECKED).prints(&format!("{SUM}\n"));
    replay(&workspace(), &["echo 42"], &CHECKED).exits(0).says("does not read the input");
}

#[test]
fn an_unchecked_candidate_that_complains_gives_way() {
    replay(&workspace(), &["nosuch | wc -l", "seq 100 | tail -n 1"], &[]).prints("seq 100 | tail -n 1\n");
}

#[test]
fn a_slow_candidate_is_stopped() {
    replay(&workspace(), &["sleep 600"], &["--timeout", "1"]).exits(1).says("ran out of time");
}

#[test]
fn the_time_budget_returns_the_best_so_far_and_leaves_nothing_running() {
    let workspace = workspace();
    let flags = ["--time-budget", "4000", "--timeout", "600"];
    let output = replay(&workspace, &["echo $$ > pid; sleep 600", "echo quick"], &flags).exits(0);
    output.prints("echo quick\n").says("time budget ran out").says("1 unfinished");
    assert!(log(&workspace).contains("sleep 600"));
    wait_until("the candidate to end", || !is_alive(&workspace.read("pid")));
    replay(&workspace, &["sleep 600"], &["--time-budget", "300ms"]).exits(1).says("time budget ran out");
}

#[test]
fn workers_run_at_the_same_time() {
    let meet = |mine: &str, other: &str| {
        format!("touch {mine}; until [ -e {other} ]; do sleep 0.05; done; echo met")
    };
    replay(&workspace(), &[&meet("a", "b"), &meet("b", "a")], &[]).exits(0).says("2 of 2");
}

#[test]
fn each_candidate_gets_a_new_shell() {
    let candidates = ["export LEFT=1; cd /; false", r#"echo "${LEFT-fresh}"; ls in.csv"#];
    replay(&workspace(), &candidates, &["--parallelism", "1"]).exits(0).says("fresh\n  in.csv");
}

#[test]
fn bad_arguments_name_the_remedy() {
    let workspace = workspace();
    solve(&workspace, &["--engine", "mock"]).exits(2).says("--mock-file");
    solve(&workspace, &[]).exits(2).says("OPENAI_API_KEY");
    replay(&workspace, &[SUM], &["--input", "gone.csv"]).exits(2).says("gone.csv");
    replay(&workspace, &[SUM], &["--workdir", "gone"]).exits(2).says("gone");
    replay(&workspace, &[SUM], &["--parallelism", "0"]).exits(2).says("--parallelism");
    replay(&workspace, &[SUM], &["--time-budget", "soon"]).exits(2).says("milliseconds");
    workspace.mdstep(&["solve", " "]).exits(2).says("empty");
}

#[test]
fn copying_the_expected_file_is_a_last_resort() {
    for copy in ["cat want.txt", "head <./want.txt"] {
        replay(&workspace(), &[copy, SUM], &CHECKED).prints(&format!("{SUM}\n")).says("1 passed, 1 doubted");
        replay(&workspace(), &[copy], &CHECKED[2..]).exits(0).says("reads the file that holds the expected");
    }
}

#[test]
fn one_command_does_not_confirm_itself() {
    replay(&workspace(), &["echo 1", "echo 1"], &[]).says("same command, so nothing else confirms");
}

#[test]
fn a_flood_of_output_is_named_and_not_miscounted() {
    replay(&workspace(), &["seq 3000000"], &[]).exits(1).says("limit of 10 MiB").says("(at least ");
}

#[test]
fn flags_that_could_not_take_effect_are_not_passed_over() {
    let workspace = workspace();
    replay(&workspace, &[SUM], &["--input", "-", "--expect", "-"]).exits(2).says("only once");
    workspace.write("policy.json", "{}");
    replay(&workspace, &["touch made"], &["--sandbox-policy", "policy.json"])
        .exits(2)
        .says("is for a sandbox");
    assert!(!workspace.has("made"));
    replay(&workspace, &["echo 1"], &["--knowledge-dataset", "mine.jsonl"]).exits(0).says("Add --knowledge");
    replay(&workspace, &["false", "false", "false", "echo 4"], &["--parallelism", "1"])
        .exits(1)
        .says("1 candidate of the replay untried");
}
