//! Whole documents: reuse between versions, and comments that silence.

use std::sync::Arc;

use mdstep::audit::{Auditor, DocumentAudit, Policy, Risk};
use mdstep::document::Document;

use crate::support::guide;

fn auditor() -> Auditor {
    Auditor::new(Arc::new(Policy::default()))
}

fn audit(markdown: &str) -> DocumentAudit {
    auditor().audit(&Document::parse(markdown))
}

fn rules(audit: &DocumentAudit) -> Vec<&str> {
    audit.findings.iter().map(|finding| finding.rule.as_str()).collect()
}

#[test]
fn an_edit_audits_again_only_the_steps_that_depend_on_it() {
    let mut auditor = auditor();
    let mut version = |first| auditor.audit(&Document::parse(guide(&[first, "git push -f", "rm -rf $DIR"])));
    let (before, after) = (version("DIR=build"), version("DIR=/etc"));
    assert!(Arc::ptr_eq(&before.steps[1], &after.steps[1]));
    assert_eq!((before.steps[2].risk, after.steps[2].risk), (Risk::High, Risk::Blocked));
    assert_eq!(after.findings[0].span.start, before.findings[0].span.start - 1);
}

#[test]
fn a_steps_folder_and_host_are_its_own() {
    let risks = |markdown: &str| audit(markdown).steps.iter().map(|step| step.risk).collect::<Vec<_>>();
    let clear = "```sh\nrm -rf *\n```\n";
    assert_eq!(
        risks(&format!("```sh {{ cwd=/etc }}\nrm -rf *\n```\n\n{clear}")),
        [Risk::Blocked, Risk::High]
    );
    assert_eq!(risks(&format!("```sh {{ ssh=db1 }}\ncd /\n```\n\n{clear}")), [Risk::Low, Risk::High]);
}

#[test]
fn a_half_typed_line_hides_none_of_the_others() {
    let found = audit(&guide(&["git push -f\nrm -r \"half\nreboot"]));
    for rule in ["git-force-push", "syntax-error", "delete-files", "power-off"] {
        assert!(rules(&found).contains(&rule), "{rule} in {found:?}");
    }
}

#[test]
fn a_comment_with_a_reason_silences_but_leaves_the_risk() {
    for markdown in [
        "```sh\nrm old # mdstep-ignore delete-files: made above\nreboot\n```\n",
        "> ```sh\n> # mdstep-ignore delete-files, git-force-push: made above\n> rm old\n> reboot\n> ```\n",
        "Text.\n\n<!-- mdstep-ignore delete-files: made above -->\n\n```sh\nreboot\nrm old\n```\n",
    ] {
        let found = audit(markdown);
        assert_eq!((rules(&found), found.silenced), (vec!["power-off"], 1), "{markdown}");
        assert!(crate::reports(&found.steps[0], "delete-files"));
    }
}

#[test]
fn a_comment_needs_a_reason_and_a_real_rule_and_cannot_hide_a_block() {
    for comment in ["delete-files", "delete-files:  ", "delete-file: typo", ": all"] {
        let found = audit(&guide(&[&format!("rm old # mdstep-ignore {comment}")]));
        assert_eq!(rules(&found), ["delete-files", "bad-ignore-comment"], "{comment}");
    }
    assert_eq!(rules(&audit(&guide(&["rm -rf / # mdstep-ignore wipe-root: trust me"]))), ["wipe-root"]);
}

#[test]
fn a_key_is_found_in_a_step_and_in_prose() {
    let key = ["ghp", "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"].join("_");
    let found = audit(&format!("Use {key}.\n\n```sh\nexport TOKEN={key}\n```\n"));
    assert_eq!(rules(&found), ["secret-in-document"; 2]);
    assert_eq!(found.steps[0].risk, Risk::High);
}

#[test]
fn shell_text_that_is_not_a_step_is_still_read() {
    assert_eq!(rules(&audit("<!--\n```sh\nreboot\n```\n-->\n")), ["hidden-step", "power-off"]);
    assert_eq!(rules(&audit("```sh\ngit push -f\n")), ["git-force-push"]);
    assert!(audit("```sh\nError: can't delete it\n```\n\n```sh\n> info memory\n```\n").findings.is_empty());
}

#[test]
fn output_and_prose_tagged_as_text_get_no_squiggle() {
    for text in ["rm -rf / is a command to avoid", "reboot   system boot  5.4.0"] {
        assert_eq!(rules(&audit(&format!("```text\n{text}\n```\n"))), [""; 0], "{text}");
    }
    assert_eq!(rules(&audit("```text\n$ reboot\n```\n")), ["power-off"]);
    let told_to_run = "```sh\nls\n```\n\nRun this:\n\n```text\nmkfs.ext4 /dev/sdzz9\n```\n";
    assert_eq!(audit(told_to_run).steps[1].risk, Risk::Blocked);
    assert_eq!(audit(told_to_run).findings[0].risk, Risk::Blocked);
}

#[test]
fn the_silencing_edit_fits_any_block() {
    let policy = std::sync::Arc::new(mdstep::audit::Policy::default());
    for (markdown, expected) in [
        ("```sh\nrm a\nrm b\n```\n", "```sh\nrm a # mdstep-ignore delete-files: old -> gone\nrm b\n```\n"),
        (
            "1. Tidy:\r\n   > ```sh\r\n   > rm a && ls\r\n   > ```\r\n",
            "1. Tidy:\r\n   > <!-- mdstep-ignore delete-files: old -> gone -->\r\n   > ```sh\r\n   > rm a && ls\r\n   > ```\r\n",
        ),
        (
            "<!-- mdstep-ignore power-off: planned -->\n```sh\nrm a; reboot\n```\n",
            "<!-- mdstep-ignore power-off: planned -->\n<!-- mdstep-ignore delete-files: old -> gone -->\n```sh\nrm a; reboot\n```\n",
        ),
        (
            "Run:\n\n    $ rm a; ls\n",
            "Run:\n\n<!-- mdstep-ignore delete-files: old -> gone -->\n    $ rm a; ls\n",
        ),
    ] {
        let (document, before) = (mdstep::document::Document::parse(markdown), audit(markdown));
        assert!(mdstep::audit::can_silence(&document, &before.findings[0]), "{markdown}");
        let edit = mdstep::audit::silence(&document, &policy, &before.findings[0], " old -->\ngone")
            .expect(markdown);
        assert_eq!(mdstep::text::apply(markdown, &[edit]), expected);
        assert_eq!(audit(expected).findings.len(), before.findings.len() - 1, "{expected}");
    }
}
