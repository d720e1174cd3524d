//! The rule data, its examples and its reference page.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use mdstep::audit::{Policy, Profile, families};

use crate::support::Workspace;
use crate::{audit, reports};

/// These need a policy, a document or a key, so other tests cover them.
const WITHOUT_EXAMPLES: [&str; 6] = [
    "secret-in-document",
    "hidden-step",
    "custom-pattern",
    "blocked-command",
    "blocked-redirection",
    "bad-ignore-comment",
];

#[test]
fn every_rule_catches_and_ignores_its_examples() {
    let mut names = BTreeSet::new();
    for rule in families().flat_map(|(_, rules)| rules) {
        let name = rule.name.as_str();
        assert!(names.insert(name.to_owned()), "{name} is defined twice");
        assert!(
            WITHOUT_EXAMPLES.contains(&name) || !(rule.catches.is_empty() || rule.ignores.is_empty()),
            "{name} needs examples"
        );
        for script in &rule.catches {
            assert!(reports(&audit(script), name), "{name} misses {script}");
        }
        for script in &rule.ignores {
            assert!(!reports(&audit(script), name), "{name} reports {script}");
        }
    }
}

#[test]
fn the_reference_is_current() {
    let mut page = String::from(
        "# Audit rules\n\nGenerated from `config/audit/rules` by `UPDATE_GENERATED=1 cargo test --test audit`. \
         `mdstep explain RULE` prints one entry; [the audit's page](audit.md) says how to change a level or add a rule.\n",
    );
    for (title, rules) in families() {
        write!(page, "\n## {title}\n").unwrap();
        for rule in rules {
            write!(page, "\n### {}\n\n`{}`. {}", rule.name, rule.risk, rule.explanation()).unwrap();
        }
    }
    assert!(mdstep::document::Document::parse(page.as_str()).steps.is_empty(), "an example could be run");
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/rules.md");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "docs/rules.md is stale: set UPDATE_GENERATED=1");
}

#[test]
fn explain_prints_a_rule_with_its_advice() {
    let workspace = Workspace::default();
    let entry = Policy::builtin(Profile::Runbook).explain("git-force-push").unwrap();
    assert!(entry.contains("(high)") && entry.contains("--force-with-lease"));
    workspace.mdstep(&["explain", "git-force-push"]).exits(0).prints(&entry);
    assert!(workspace.mdstep(&["explain"]).exits(0).stdout.contains("fork-bomb"));
    assert!(
        workspace.mdstep(&["explain", "runs-as-root", "--profile", "strict"]).stdout.contains("(blocked)")
    );
    workspace.mdstep(&["explain", "git-forcepush"]).exits(2).says("did you mean git-force-push?");
}

#[test]
fn a_message_names_what_is_lost_and_never_a_gap() {
    for rule in families().flat_map(|(_, rules)| rules) {
        assert!(
            !rule.summary().contains('…') && !rule.summary().contains("the command"),
            "{}",
            rule.summary()
        );
    }
    for (script, message) in [
        ("rsync -a --delete src/ backup/", "Deletes extra files in backup/ for good."),
        ("atrm 2", "atrm removes a job that is waiting to run."),
        ("tar -cf a.tar --remove-files src", "Deletes files for good."),
        ("diskutil eraseDisk APFS New disk9", "Formats or wipes a disk; everything on it is lost."),
    ] {
        assert_eq!(audit(script).findings[0].message, message);
    }
}
