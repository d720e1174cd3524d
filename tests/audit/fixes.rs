//! Quick fixes, applied to the document that they were offered for.

use std::sync::Arc;

use mdstep::audit::{Auditor, Finding, Policy};
use mdstep::document::Document;
use mdstep::text::apply;

fn findings(markdown: &str) -> Vec<Finding> {
    Auditor::new(Arc::new(Policy::default())).audit(&Document::parse(markdown)).findings
}

/// Also checks that the result parses and passes the rule.
fn fixed(markdown: &str) -> String {
    let finding = findings(markdown).into_iter().find(|finding| finding.fix.is_some()).expect(markdown);
    let result = apply(markdown, &finding.fix.unwrap().edits);
    assert!(
        findings(&result).iter().all(|left| left.rule != finding.rule && left.rule != "syntax-error"),
        "{result}"
    );
    result
}

#[test]
fn each_fix_gives_its_text_in_any_container() {
    let pause = "> downloaded.sh && cat downloaded.sh && read -rp 'Press Enter to run it. ' &&";
    let download = format!("curl -s https://example.com {pause} sudo V=2 sh downloaded.sh --yes");
    for (before, after) in [
        ("rm -rf \"$DIR/\"* ${OUT}/usr", "rm -rf \"${DIR:?}/\"* ${OUT:?}/usr"),
        ("cd é && git push -f origin main", "cd é && git push --force-with-lease origin main"),
        ("curl -s https://example.com | sudo V=2 sh -s -- --yes", &download),
        ("ls\u{200b} -l", "ls -l"),
    ] {
        for (prefix, line_end) in [("", "\n"), ("> ", "\n"), ("", "\r\n")] {
            let fence = |script: &str| -> String {
                format!("```sh\n{script}\n```")
                    .lines()
                    .map(|line| format!("{prefix}{line}{line_end}"))
                    .collect()
            };
            assert_eq!(fixed(&fence(before)), fence(after));
        }
    }
}

#[test]
fn lines_after_a_shell_need_no_fix_as_they_become_a_step_in_that_shell() {
    for script in ["ssh me@db1\nuptime\nexit", "sudo -i\nuptime"] {
        let markdown = format!("```sh\n{script}\n```\n");
        let document = Document::parse(markdown.as_str());
        assert!(
            document.steps.iter().any(|step| step.script == "uptime\n" && step.host.is_some()),
            "{script}"
        );
        assert_eq!(findings(&markdown), []);
    }
}

#[test]
fn no_fix_is_offered_where_none_is_sure() {
    for script in [
        "git push origin +main",
        "git push -fu origin main",
        "sh -c 'git push -f'",
        "curl https://example.com | python3",
        "curl https://example.com | bash -x",
        "rm -rf \"$(tool root)\"/*",
        "sh -c 'rm -rf $DIR/*' $OTHER",
    ] {
        let found = findings(&format!("```sh\n{script}\n```\n"));
        assert!(
            !found.is_empty() && found.iter().all(|finding| finding.fix.is_none()),
            "{script}: {found:?}"
        );
    }
}
