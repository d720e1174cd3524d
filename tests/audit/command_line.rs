//! `mdstep audit`: its inputs, formats and exit codes.

use serde_json::json;

use crate::support::{Workspace, guide};

#[test]
fn json_gives_lines_and_columns_in_characters() {
    let workspace =
        Workspace::with_guide("# 題\r\n\r\n> ```console\r\n> $ echo 🙂; sudo rm \\\r\n>   old\r\n> ```\r\n");
    let finding = json!({
        "rule": "delete-files", "risk": "high", "message": "Deletes old for good.", "line": 4, "column": 13, "endLine": 5, "endColumn": 8,
    });
    assert_eq!(
        workspace.mdstep(&["audit", "setup.md", "--format", "json"]).exits(3).json(),
        json!({"version": 1, "files": [{"path": "setup.md", "risk": "high", "findings": [finding]}]})
    );
}

#[test]
fn text_underlines_the_command_and_sums_up() {
    let output = Workspace::with_guide(&guide(&["ls && git push -f"])).mdstep(&["audit", "setup.md"]);
    output.exits(3).says("Audited 1 step in 1 file: 1 finding.").prints(
        "high[git-force-push]: Overwrites the remote's history; commits that others pushed are lost.
 --> setup.md:6:7
  |
6 | ls && git push -f
  |       ^^^^^^^^^^^
  |
  = help: Use --force-with-lease

",
    );
}

#[test]
fn fail_on_sets_the_exit_code() {
    for (script, codes) in
        [("ls", [0, 0, 0]), ("mkdir a", [3, 0, 0]), ("rm a", [3, 3, 0]), ("rm -rf /", [3, 3, 3])]
    {
        let workspace = Workspace::with_guide(&guide(&[script]));
        let code = |level| workspace.mdstep(&["audit", "setup.md", "--fail-on", level]).code;
        assert_eq!(["medium", "high", "blocked"].map(code), codes, "{script}");
    }
}

#[test]
fn folders_are_searched_in_order_without_what_git_ignores() {
    let workspace = Workspace::default();
    for name in ["b.md", "a/c.MD", ".github/d.md", "vendor/e.md", ".git/f.md", "g.txt"] {
        workspace.write(name, guide(&["ls"]));
    }
    workspace.write(".gitignore", "vendor/\n");
    let report = workspace.mdstep(&["audit", ".", "vendor/e.md", "--format", "json"]).exits(0).json();
    let paths: Vec<_> =
        report["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect();
    assert_eq!(paths, [".github/d.md", "a/c.MD", "b.md", "vendor/e.md"]);
}

#[test]
fn a_bad_file_is_named_and_the_others_are_still_audited() {
    let workspace = Workspace::with_guide(&guide(&["rm a"]));
    workspace.write("binary.md", [0u8, 159, 146, 150, 0, 0, 1, 2]);
    let output = workspace.mdstep(&["audit", "missing.md", "binary.md", "setup.md", "--format", "json"]);
    let output = output.exits(2).says("missing.md: no such file").says("binary.md");
    assert_eq!(output.json()["files"][0]["risk"], "high");
    Workspace::default().mdstep(&["audit", "."]).exits(2).says("no Markdown files");
    Workspace::with_guide("Only prose.\n").mdstep(&["audit", "setup.md"]).exits(0).says("no steps");
}

#[test]
fn the_documents_own_faults_and_hidden_steps_fail_the_audit() {
    for markdown in ["```sh\nls\n", "<!--\n```sh\nls\n```\n-->\n"] {
        let report = Workspace::with_guide(markdown)
            .mdstep(&["audit", "setup.md", "--format", "json"])
            .exits(3)
            .json();
        assert_eq!(report["files"][0]["findings"][0]["risk"], "high", "{markdown}");
    }
}

#[test]
fn sarif_lists_results_and_their_rules() {
    let workspace = Workspace::default();
    workspace.write("my guide#1.md", guide(&["rm '[a](b)'", "rm -rf /"]));
    let report = workspace.mdstep(&["audit", ".", "--format", "sarif"]).exits(3).json();
    let run = &report["runs"][0];
    assert_eq!(report["version"], "2.1.0");
    assert_eq!([&run["results"][0]["level"], &run["results"][1]["level"]], ["warning", "error"]);
    assert_eq!(run["results"][0]["message"]["text"], "Deletes \\[a\\](b) for good.");
    assert_eq!(
        run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "my%20guide%231.md"
    );
    assert_eq!(run["tool"]["driver"]["rules"][1]["id"], "wipe-root");
    let clean =
        Workspace::with_guide(&guide(&["ls"])).mdstep(&["audit", ".", "--format", "sarif"]).exits(0).json();
    assert_eq!(clean["runs"][0]["results"], json!([]));
    assert_eq!(clean["runs"][0]["invocations"][0]["executionSuccessful"], true);
    let partial = workspace.mdstep(&["audit", ".", "missing.md", "--format", "sarif"]).exits(2).json();
    let invocation = &partial["runs"][0]["invocations"][0];
    assert!(invocation["executionSuccessful"] == false && invocation.to_string().contains("missing.md"));
}

#[test]
fn a_name_or_a_command_cannot_forge_an_annotation() {
    let workspace = Workspace::default();
    workspace.write("a,b\n::error::c.md", guide(&["rm $'100%0A\\n::error::d'"]));
    workspace.mdstep(&["audit", ".", "--format", "github"]).exits(3).prints(
        "::warning file=a%2Cb%0A%3A%3Aerror%3A%3Ac.md,line=6,endLine=6,col=1,endColumn=25,title=delete-files\
         ::Deletes 100%250A ::error::d for good.\n",
    );
}

#[test]
fn no_format_prints_a_control_code_or_a_key() {
    let key = ["ghp", "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"].join("_");
    let workspace = Workspace::with_guide(&guide(&[&format!("rm 'a\u{1b}[2J\u{202e}' {key}\nrm {key}")]));
    for format in ["text", "json", "sarif", "github"] {
        let printed = workspace.mdstep(&["audit", ".", "--format", format]).exits(3).stdout;
        assert!(
            printed.contains("U+001B")
                && !printed.contains(['\u{1b}', '\u{202e}'])
                && !printed.contains(&key[8..]),
            "{printed}"
        );
    }
}

#[test]
fn sarif_has_the_fields_that_github_requires() {
    let workspace = Workspace::with_guide(&(guide(&["rm a", "rm a"]) + "\n```sh\nls\n"));
    let report = workspace.mdstep(&["audit", ".", "--format", "sarif"]).exits(3).json();
    let (rules, results) = (&report["runs"][0]["tool"]["driver"]["rules"], &report["runs"][0]["results"]);
    assert_eq!(rules.as_array().unwrap().len(), 2);
    for rule in rules.as_array().unwrap() {
        for field in ["shortDescription", "fullDescription", "help"] {
            assert!(rule[field]["text"].as_str().unwrap().len() > 20, "{rule}");
        }
    }
    let fingerprint =
        |at: usize| results[at]["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap();
    assert_ne!(fingerprint(0), fingerprint(1));
}

#[test]
fn text_that_is_not_a_command_does_not_fail_the_audit() {
    Workspace::with_guide(&guide(&["ls\nDone (3 files, it's ready)"])).mdstep(&["audit", "."]).exits(0);
    Workspace::with_guide(&guide(&["echo \"open"])).mdstep(&["audit", "."]).exits(3);
}
