//! Sample output as an expectation, and `--update`.

use proptest::prelude::*;

use crate::support::Workspace;
use crate::{shows, test};

const EXPECT: &str = "{\"expect\":true}";

/// The guide after `--update`, which must then pass and need no further update.
#[track_caller]
fn updated(markdown: &str) -> String {
    let workspace = Workspace::with_guide(markdown);
    test(&workspace, &["setup.md"]).exits(1);
    shows(&test(&workspace, &["setup.md", "--update"]).exits(0), &["│ @@", "1 updated."]);
    shows(&test(&workspace, &["setup.md", "--update"]).exits(0), &["1 passed."]);
    test(&workspace, &["setup.md"]).exits(0);
    workspace.read("setup.md")
}

#[test]
fn a_session_marked_expect_checks_its_own_sample() {
    let session = |mark: &str, last: &str| {
        format!("```console {mark}\n$ echo one\none\n\n$ echo took $RANDOM ms\n{last}\n```\n")
    };
    test(&Workspace::with_guide(&session(EXPECT, "took ... ms")), &["setup.md"]).exits(0);
    let stale = Workspace::with_guide(&session(EXPECT, "took ... s"));
    shows(&test(&stale, &["setup.md"]).exits(1), &["-took ... s"]);
    stale.mdstep(&["run", "setup.md", "--yes"]).exits(1);
    shows(
        &test(&Workspace::with_guide(&session("", "took ... s")), &["setup.md"]).exits(0),
        &["note: line 1: the output differs"],
    );
    assert!(
        !test(&Workspace::with_guide(&session("", "took ... ms")), &["setup.md"]).stdout.contains("note")
    );
}

#[test]
fn update_keeps_wildcards_and_every_other_byte() {
    let guide = |expected: &str| {
        let steps = "printf '%s\\n' start $RANDOM 'took 12 ms for 4 files' 'version 2' extra";
        format!(
            "\u{feff}Text  \r\n\r\n- Item\r\n\r\n  ```sh\r\n  {steps}\r\n  ```\r\n\r\n  ~~~~text {EXPECT}\r\n{expected}  ~~~~\r\nEnd"
        )
    };
    assert_eq!(
        updated(&guide("  start  \r\n  ...\r\n  took ... ms for 3 files\r\n  version 1\r\n")),
        guide("  start  \r\n  ...\r\n  took ... ms for 4 files\r\n  version 2\r\n  extra\r\n")
    );
}

#[test]
fn update_rewrites_a_sessions_sample_in_place() {
    let session = |first: &str, second: &str| {
        format!("```console {EXPECT}\n$ echo one 1\n{first}\n$ echo two 2\n{second}```\n")
    };
    assert_eq!(updated(&session("one 0\n", "two 0\ngone\n")), session("one 1\n", "two 2\n"));
    assert_eq!(
        updated(&format!("```console {EXPECT}\n$ echo new\n```\n")),
        format!("```console {EXPECT}\n$ echo new\nnew\n```\n")
    );
}

#[test]
fn update_masks_secrets_and_the_copys_path() {
    let guide = |expected: &str| {
        format!(
            "```sh\nAPI_TOKEN=$(echo very-private | tr a-z b-za)\necho $API_TOKEN; pwd\n```\n```text {EXPECT}\n{expected}```\n"
        )
    };
    assert_eq!(updated(&guide("")), guide("***\n.../work/project\n"));
}

#[test]
fn update_leaves_a_guide_alone_if_it_failed_or_would_gain_a_command() {
    for markdown in [
        format!("```sh\necho new\n```\n```text {EXPECT}\nold\n```\n```sh\nfalse\n```\n"),
        format!("```console {EXPECT}\n$ echo '$ touch marker'\nold\n```\n"),
    ] {
        let workspace = Workspace::with_guide(&markdown);
        test(&workspace, &["setup.md", "--update"]).exits(1);
        assert_eq!(workspace.read("setup.md"), markdown);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_output_can_be_recorded_over_any_expectation(
        old in prop::collection::vec(prop::sample::select(&["a", "b c", "...", "b ...", "", "x...y"][..]), 0..6),
        new in prop::collection::vec(prop::sample::select(&["a", "b c", "b d e", "", "x1y", "```"][..]), 0..6),
    ) {
        let lines = |lines: &[&str]| lines.iter().map(|line| format!("{line}\n")).collect::<String>();
        let document = mdstep::document::Document::parse(format!("```sh\ntrue\n```\n```text {EXPECT}\n{}```\nEnd\n", lines(&old)));
        let step = &document.steps[0];
        if step.expectation.as_ref().unwrap().check(&lines(&new)).is_err() {
            let edit = document.update_expectation(step, &lines(&new)).unwrap();
            let edited = mdstep::document::Document::parse(mdstep::text::apply(&document.text, &[edit]));
            prop_assert!(edited.steps[0].expectation.as_ref().unwrap().check(&lines(&new)).is_ok());
            prop_assert!(edited.text.ends_with("```\nEnd\n"));
        }
    }
}
