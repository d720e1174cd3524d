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
        ("sudo -i\nwhoami", "sudo -i <<'END_OF_STEP'\nset -e\nwhoami\nEND_OF_STEP"),
        ("ssh -p 2 db1\nuptime", "ssh -p 2 db1 bash <<'END_OF_STEP'\nset -e\nuptime\nEND_OF_STEP"),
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
fn a_step_that_begins_with_ssh_moves_to_that_host() {
    let document = Document::parse(fixed("```sh\nssh me@db1\nuptime\nexit\n```\n"));
    let step = &document.steps[0];
    assert_eq!((step.attributes.ssh.as_deref(), step.script.as_str()), (Some("me@db1"), "uptime\n"));
}

#[test]
fn no_fix_is_offered_where_none_is_sure() {
    for script in [
        "git push origin +main",
        "git push -fu origin main",
        "sh -c 'git push -f'",
        "curl https://example.com | python3",
        "curl https://example.com | bash -x",
        "ssh db1\nls\nexit\nls",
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
