//! The route: which steps Run all takes, on which system, and why not the others.

use std::collections::BTreeSet;

use mdstep::document::{Document, OffKind, System, Verdict, Wishes};
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::support::Workspace;

/// In `outline`, a line that starts with `$ ` stands for a shell fence, in which `⏎` breaks a line.
pub fn guide(outline: &str) -> Document {
    let line = |line: &str| match line.strip_prefix("$ ") {
        Some(body) => crate::fence("sh", &body.replace('⏎', "\n")),
        None => format!("{line}\n\n"),
    };
    Document::parse(outline.lines().map(line).collect::<String>())
}

/// The last word of each step that runs, and with a `?` of each that waits for an answer.
fn taken(document: &Document, system: &str, wishes: &Wishes) -> String {
    let route = document.route(&System::new(system).with_architecture("x86_64"), wishes);
    let shown = document.steps.iter().zip(&route.verdicts).filter_map(|(step, verdict)| {
        let word = step.script.split(" #").next()?.split_whitespace().next_back()?;
        match verdict {
            Verdict::Run => Some(word.to_owned()),
            Verdict::Ask(_) => Some(format!("{word}?")),
            Verdict::Leave(_) => None,
        }
    });
    shown.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check(system: &str, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(outline, expected)| {
        let found = taken(&guide(outline), system, &Wishes::default());
        (found != *expected).then(|| format!("{outline:?}: {found:?}, not {expected:?}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_listed_cases_have_their_routes() {
    for line in include_str!("../cases/route.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let workspace = Workspace::with_guide(case["markdown"].as_str().unwrap());
        let listed =
            workspace.mdstep(&["list", "setup.md", "--format", "json", "--system", "debian"]).exits(0).json();
        let at = |line: &Value| {
            Vec::from_iter(listed["steps"].as_array().unwrap().iter().filter(|step| step["line"] == *line))
        };
        let inputs = |step: &Value| step["inputs"].as_array().unwrap().len() as u64;
        for line in case["mustRun"].as_array().unwrap() {
            let holds = |step: &&Value| {
                step["route"] == "run"
                    && inputs(step) >= case["minInputs"].as_u64().unwrap_or(0)
                    && (case["mustBeLocal"] != true || step["host"].is_null())
                    && case["mustNotContain"]
                        .as_str()
                        .is_none_or(|text| !step["script"].as_str().unwrap().contains(text))
            };
            assert!(
                !at(line).is_empty() && at(line).iter().all(holds),
                "{} at {line}: {listed:#}",
                case["name"]
            );
        }
        for line in case["mustNotRun"].as_array().unwrap() {
            let runs_here = |step: &&Value| {
                step["route"] == "run"
                    && step["role"] == "command"
                    && inputs(step) == 0
                    && step["host"].is_null()
            };
            assert!(!at(line).iter().any(runs_here), "{} at {line}: {listed:#}", case["name"]);
        }
    }
}

#[test]
fn the_system_settles_siblings_however_they_are_labelled() {
    let end = "\nOnce it is installed, check it:\n$ echo end";
    let outlines = [
        "## Fedora\n$ echo rpm\n## Debian\n$ echo deb\n## macOS\n$ echo mac\n## Check",
        "**Fedora**\n$ echo rpm\n**Debian**\n$ echo deb\n**macOS**\n$ echo mac",
        "Fedora:\n$ echo rpm\nDebian:\n$ echo deb\nmacOS:\n$ echo mac",
        "If you use Fedora, run:\n$ echo rpm\nOn Debian, run:\n$ echo deb\nmacOS users can run:\n$ echo mac",
        "<details><summary>Fedora</summary>\n$ echo rpm\n</details>\n<details>\n<summary>Debian</summary>\n$ echo deb\n</details>\n<details>\n<summary><b>macOS</b></summary>\n$ echo mac\n</details>",
        "<Tab title=\"Fedora\">\n$ echo rpm\n</Tab>\n<Tab title=\"Debian\">\n$ echo deb\n</Tab>\n<Tab title=\"macOS\">\n$ echo mac\n</Tab>",
        "$ # Fedora⏎echo rpm⏎⏎# Debian⏎echo deb⏎# macOS⏎echo mac",
        "$ echo rpm # Fedora⏎echo deb # Debian⏎echo mac # macOS",
        "$ sudo dnf install rpm\n$ sudo apt install deb\n$ brew install mac",
        "$ sudo dnf install rpm⏎sudo apt install deb⏎brew install mac",
        "Fedoraの場合\n$ echo rpm\nDebianの場合は次を実行します。\n$ echo deb\nMacの場合\n$ echo mac",
        "Fedora 用户：\n$ echo rpm\nDebian 系统请执行：\n$ echo deb\nmacOS 下：\n$ echo mac",
    ];
    let outlines = outlines.map(|outline| format!("{outline}{end}"));
    for (system, expected) in [("debian", "deb end"), ("centos", "rpm end"), ("macos", "mac end")] {
        check(system, &outlines.each_ref().map(|outline| (outline.as_str(), expected)));
    }
}

#[test]
fn the_nearest_system_wins_and_none_asks() {
    let outline =
        "## Linux\n$ echo linux\n## Debian\n$ echo debian\n## Ubuntu\n$ echo ubuntu\n## macOS\n$ echo mac";
    let expected =
        [("linuxmint", "ubuntu"), ("kali", "debian"), ("neon ubuntu debian", "ubuntu"), ("alpine", "linux")];
    for (system, expected) in expected {
        check(system, &[(outline, expected)]);
    }
    check("windows", &[(outline, "linux? debian? ubuntu? mac?")]);
    check(
        "debian",
        &[
            ("## Ubuntu\n$ echo ubuntu\n## CentOS\n$ echo centos", "ubuntu"),
            ("## Linux (arm64)\n$ echo arm\n## Linux (x86_64)\n$ echo intel", "intel"),
            ("## Zsh\n$ echo zsh\n## Bash\n$ echo bash", "bash"),
            ("$ echo a\nOn macOS, also run:\n$ echo mac\nThen go on:\n$ echo b", "a b"),
            ("$ echo a\nFor fish users:\n$ echo b\nIn PowerShell:\n$ echo c\n## More\n$ set -gx A d", "a"),
            ("# Install on macOS\n$ echo a", "a?"),
            ("$ sudo yum install a\n$ echo b", "a? b"),
            ("On Debian, add the key:\n$ echo a\nOn Debian, install it:\n$ echo b", "a b"),
        ],
    );
}

#[test]
fn methods_are_one_choice() {
    check(
        "debian",
        &[
            ("$ echo a\nOr:\n$ echo b\nCheck it:\n$ echo c", "a c"),
            ("$ echo a⏎# or⏎echo b", "a"),
            (
                "## Install\n### Using npm\n$ echo a\n### From source\n$ echo b\n## Verify\n$ echo c",
                "a? b? c",
            ),
            ("## Install\n### Docker\n$ echo a\n### Script (recommended)\n$ echo b", "b"),
            ("## Install\n$ echo a\n## Build from source\n$ echo b", "a"),
            ("## Install\n### Cargo\n$ echo a\n### Debian\n$ echo b\n### Flox\n$ echo c", "b"),
            ("## Install\n### Linux\n$ echo a\n### macOS\n$ echo b\n### Set it up\n$ echo c", "a c"),
            ("$ pip install a\n$ conda install a", "a? a?"),
            ("## 方式一：脚本\n$ echo a\n## 方式二：源码\n$ echo b", "a? b?"),
            ("## Install Docker\n$ echo a\n## Install Go\n$ echo b", "a b"),
            (
                "Install Python with apt:\n$ apt install python3\nThen install the app with pip:\n$ pip install app",
                "python3 app",
            ),
        ],
    );
}

#[test]
fn a_pick_holds_for_the_whole_guide() {
    let document = guide(
        "## Install\n### With Docker\n$ echo a\n$ echo b\n### From source\n$ echo c\n## Start\n### Using Docker\n$ echo d\n### Using Podman\n$ echo e",
    );
    let picking = |pick: &str| Wishes { picks: vec![pick.to_owned()], ..Wishes::default() };
    assert_eq!(taken(&document, "debian", &picking("With Docker")), "a b d");
    assert_eq!(taken(&document, "debian", &picking("source")), "c d? e?");
}

#[test]
fn what_lies_beside_the_procedure_is_off_the_route() {
    let headings = [
        "Uninstall",
        "Rolling back",
        "For the future: upgrading",
        "Troubleshooting",
        "If the disk is full",
        "Contributing",
        "アンインストール",
        "切り戻し",
        "卸载",
        "常见问题",
    ];
    for heading in headings {
        let outline = format!(
            "# Widget\n## Set up\n$ echo a\n## {heading}\n$ echo off\n### More\n$ echo off\n## Start\n$ echo b"
        );
        check("debian", &[(&outline, "a b")]);
    }
    check(
        "debian",
        &[
            (
                "# Upgrade the database\n## Back up\n$ echo a\n## Upgrade\n$ echo b\n## Rollback\n$ echo c",
                "a b",
            ),
            ("# Uninstall\n$ echo a", "a"),
            ("## Deploy\n$ echo a\n## Restore\nOnly if the deploy failed.\n$ echo b", "a"),
            (
                "## Enable read-only mode\n$ echo a\n## Migrate\n$ echo b\n## Disable read-only mode\n$ echo c",
                "a b c",
            ),
            ("## Install\n$ npm ci\n## Build\n$ echo b\n## License", "ci b"),
            ("# Ops\n## How to restart\n$ echo a\n## How to drain\n$ echo b", "a? b?"),
            ("## Add a node\n$ echo a\n## Remove a node\n$ echo b", "a"),
            ("$ echo a\nIf you see an error, run:\n$ echo b\nNow go on:\n$ echo c", "a c"),
            ("## Go\n$ echo a\n## TLS (optional)\n$ echo b\n## Clean up\n$ echo c", "a b c"),
            (
                "# Widget\n$ widget demo\n## Install\n$ echo a\n## Usage\n$ widget -x\n## Themes\n$ widget -t",
                "a",
            ),
            ("# Cheat sheet\n## Drain\n$ echo a\n## Resize\n$ echo b", "a? b?"),
        ],
    );
}

#[test]
fn asking_for_a_part_chooses_it() {
    let document = guide("# Deploy\n## Fedora\n$ echo a\n## Debian\n$ echo b\n## Rollback\n$ echo c");
    let within =
        |index: usize| Wishes { within: Some(document.sections[index].span.clone()), ..Wishes::default() };
    assert_eq!([0, 1, 3].map(|section| taken(&document, "debian", &within(section))), ["b", "a", "b c"]);
}

#[test]
fn an_attribute_beats_inference_and_a_correction_beats_both() {
    let document = Document::parse(
        "# Go\n\n```sh {route=leave}\necho a\n```\n\n## Uninstall\n\n```sh {route=run}\necho b\n```\n",
    );
    assert_eq!(taken(&document, "debian", &Wishes::default()), "b");
    let corrections = document.steps.iter().map(|step| (step.id.clone(), step.number == 1)).collect();
    let wishes = Wishes { corrections, ..Wishes::default() };
    assert_eq!(taken(&document, "debian", &wishes), "a");
    let route = document.route(&System::new("debian"), &wishes);
    assert_eq!(route.verdicts[1].off().unwrap().kind, OffKind::Corrected);
}

#[test]
fn another_machine_is_never_taken_for_this_one() {
    check(
        "debian",
        &[
            ("Log in to web1 and run:\n$ echo a\n$ echo b", "a b"),
            ("$ echo a\nLog in to web1 and run:\n$ echo b\nBack on your laptop:\n$ echo c", "a b? c"),
            ("$ $ echo a\n$ root@db1:~# echo b", "a b?"),
            ("On each worker node, run:\n$ echo a", "a?"),
            ("$ ssh db1⏎echo a⏎exit⏎echo b", "db1? a? exit? b"),
            ("$ ssh db1\n$ echo a\nLog out, and run:\n$ echo b", "db1? a? b"),
            (
                "$ ssh db1\n$ su - app\nAs admin again:\n$ echo a\nAs admin again:\n$ echo b",
                "db1? app? a? b?",
            ),
            ("$ echo a\nAs the `git` user, run:\n$ echo b\n$ echo c", "a b? c"),
            ("移行元サーバーで実行します。\n$ echo a\n移行先サーバーで実行します。\n$ echo b", "a? b?"),
            ("在旧服务器上执行：\n$ echo a\n在新服务器上执行：\n$ echo b", "a? b?"),
            ("$ echo a\nIf it fails, look there:\n$ ssh db1\n## Finish\n$ echo b", "a b"),
        ],
    );
}

#[test]
fn a_reason_quotes_the_guide() {
    let document = guide("# Go\n$ echo a\n## Rollback\n$ echo b");
    let route = document.route(&System::new("debian"), &Wishes::default());
    assert_eq!(document.reason(&route.verdicts[1]).unwrap(), "it rolls back (\"Rollback\", line 7)");
    assert!(document.evidence(&document.steps[0]).contains(&"it is tagged as shell".to_owned()));
}

#[test]
fn an_attribute_does_not_turn_a_file_into_commands() {
    let document = Document::parse("Add this to `~/.bashrc`:\n\n```sh {route=run}\nalias k=kubectl\n```\n");
    assert_eq!(document.steps[0].role.name(), "file");
}

#[test]
fn no_route_takes_two_alternatives_of_one_choice() {
    const LINES: [&str; 24] = [
        "# Install",
        "## Debian",
        "### macOS",
        "## From source",
        "**Fedora**",
        "Or:",
        "- With npm:",
        "If it fails, run:",
        "<details><summary>Windows</summary>",
        "</details>",
        "!!!注意",
        "=== \"Linux\"",
        "## 卸载",
        "On the old server:",
        "Add this to `a.conf`:",
        "Log out.",
        "$ echo a",
        "$ brew install a",
        "$ # Debian⏎echo b⏎# 或者⏎echo c",
        "$ sudo -i⏎ls⏎exit",
        "$ psql⏎SELECT 'é';⏎\\q",
        "$ nano <設定 file>",
        "$ npm start⏎ls",
        "$ a=1",
    ];
    let mut runner = TestRunner::deterministic();
    let outlines = proptest::collection::vec(proptest::sample::select(&LINES[..]), 1..30);
    let holds = runner.run(&outlines, |lines| {
        let document = guide(&lines.join("\n"));
        let route = document.route(&System::new("debian"), &Wishes::default());
        let running =
            document.steps.iter().zip(&route.verdicts).filter(|(_, verdict)| **verdict == Verdict::Run);
        let taken: BTreeSet<_> = running.flat_map(|(step, _)| &step.context.alternatives).collect();
        assert_eq!(taken.len(), BTreeSet::from_iter(taken.iter().map(|(choice, _)| choice)).len());
        document.prose_in(0..document.text.len(), &document.unread(&route));
        Ok(())
    });
    holds.unwrap();
}
