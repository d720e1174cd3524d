//! `mdstep cache`.

use mdstep::store::cache::import::fence_commands;

use crate::support::Workspace;
use crate::support::terminal::Terminal;
use crate::{cached, planned, planner_shell_database};

fn imported() -> Workspace {
    let workspace = Workspace::default();
    let plan = |word: &str| format!("# Title {word}\n\n## 1. Say it\necho {word}\n");
    let rows = [
        ("From a page", &*plan("page"), Some("https://example.com/guide")),
        ("Install Redis\ncluster \u{1b}[2J", &plan("cluster"), None),
        ("Install Redis", &plan("redis"), None),
        ("秘密鍵を作る", &plan("key"), None),
    ];
    planner_shell_database(&workspace, &rows);
    workspace.mdstep(&["cache", "import"]).exits(0).prints("Imported 4 plans.\n");
    workspace
}

/// With an editor that takes an argument, as `code --wait` does, and runs `script` on the file in `$2`.
fn with_editor(workspace: Workspace, script: &str) -> Workspace {
    let editor = workspace.write("my editor.sh", format!("test \"$1\" = --wait || exit 9\n{script}\n"));
    workspace.env("VISUAL", format!("bash '{}' --wait", editor.display())).env("EDITOR", "false")
}

#[test]
fn a_listing_gives_each_plan_one_line_with_its_index_and_task() {
    let listing = imported().mdstep(&["cache", "list"]).exits(0).stdout;
    let lines: Vec<&str> = listing.lines().collect();
    assert_eq!(lines.len(), 5, "{listing}");
    assert!(lines[2].starts_with("2 ") && lines[2].ends_with("Install Redis (Title redis)"), "{listing}");
    assert!(lines[3].contains("Install Redis cluster <U+001B>[2J"), "{listing}");
    Workspace::default().mdstep(&["cache", "list"]).exits(0).prints("").says("no plans");
}

#[test]
fn a_plan_is_named_by_its_index_or_part_of_its_task() {
    let workspace = imported();
    for name in ["2", "install  REDIS", "title redis"] {
        workspace
            .mdstep(&["cache", "show", name])
            .exits(0)
            .prints("# Title redis\n\n## 1. Say it\n\n```bash\necho redis\n```\n");
    }
    workspace.mdstep(&["cache", "show", "redis"]).exits(2).says("2 plans match").says("cluster");
    for name in ["0", "5", "%", "", "nginx"] {
        workspace.mdstep(&["cache", "clear", name]).exits(2).says("No cached plan matches");
    }
    assert_eq!(cached(&workspace, "index"), [1, 2, 3, 4]);
}

#[test]
fn a_search_keeps_the_indexes_of_the_list() {
    let workspace = imported();
    let indexes = |text| -> Vec<_> {
        let found = workspace.mdstep(&["cache", "search", text, "--format", "json"]).exits(0).json();
        found["plans"].as_array().unwrap().iter().map(|plan| plan["index"].clone()).collect()
    };
    assert_eq!(indexes("clusters of redis"), [3, 2]);
    assert_eq!(indexes("鍵"), [1]);
    assert!(indexes("nginx").is_empty());
}

#[test]
fn plans_go_one_by_one_all_at_once_or_by_age() {
    let workspace = imported();
    workspace.mdstep(&["cache", "clear", "cluster"]).exits(0);
    workspace.mdstep(&["cache", "cleanup"]).exits(0).prints("Removed 0 plans that had expired.\n");
    Terminal::start(&workspace, &["cache", "clear"]).expect("Remove all 3 plans").answer("n").exits(0);
    workspace.mdstep(&["cache", "clear"]).exits(0).prints("Removed 3 plans.\n");
    let hasty = imported().env("PLAN_CACHE_TTL_DAYS", "0");
    hasty.mdstep(&["cache", "cleanup"]).exits(0).prints("Removed 4 plans that had expired.\n");
}

#[test]
fn an_imported_plan_runs_and_its_database_is_untouched() {
    let workspace = imported();
    let before = std::fs::read(workspace.path(".plan_cache.db")).unwrap();
    workspace.mdstep(&["install redis", "--yes"]).exits(0).prints("redis\n");
    workspace
        .mdstep(&["cache", "import"])
        .exits(0)
        .prints("Imported 0 plans; left out 4 that the cache already has.\n");
    assert_eq!(std::fs::read(workspace.path(".plan_cache.db")).unwrap(), before);
    workspace.write("notes.txt", "not a database, and long enough to tell");
    for file in ["notes.txt", "absent.db"] {
        workspace.mdstep(&["cache", "import", file]).exits(2).says(&format!("Cannot import {file}"));
    }
    assert!(!workspace.has("absent.db"));
}

#[test]
fn bare_commands_are_fenced_whole() {
    let heredoc = "cat > README.md <<'EOF'\n\n## 1. Inside\n```\nEOF\n## a comment\necho done\n";
    let cases = [
        (
            "## 1. A\r\na\r\n\r\nb\r\n\r\n---\r\n## 2. B\r\n`c`",
            "## 1. A\n\n```bash\na\n\nb\n```\n\n## 2. B\n\n```bash\nc\n```\n".to_owned(),
        ),
        (
            "# T\nProse.\n## 1. A\n```sh\na\n```\n\n## Notes\nProse.",
            "# T\nProse.\n\n## 1. A\n\n```sh\na\n```\n\n## Notes\n\nProse.\n".to_owned(),
        ),
        (&format!("## 1. A\n{heredoc}"), format!("## 1. A\n\n````bash\n{heredoc}````\n")),
    ];
    for (plan, fenced) in cases {
        assert_eq!(fence_commands(plan), fenced);
        assert_eq!(fence_commands(&fenced), fenced);
    }
}

#[test]
fn an_edit_takes_the_new_title_and_keeps_the_source() {
    let workspace = with_editor(imported(), r#"printf '# Mine\r\n\r\n```sh\r\necho mine\r\n```\r\n' > "$2""#);
    workspace
        .mdstep(&["cache", "edit", "page"])
        .exits(0)
        .prints("# Mine\n\n```sh\necho mine\n```\n")
        .says("Saved");
    let plan = workspace.mdstep(&["cache", "show", "4", "--format", "json"]).json();
    assert_eq!(
        [&plan["title"], &plan["task"], &plan["source"]],
        ["Mine", "From a page", "https://example.com/guide"]
    );
}

#[test]
fn an_unchanged_emptied_or_abandoned_edit_saves_nothing() {
    for (script, is_error) in [("true", false), (": > \"$2\"", false), ("echo x >> \"$2\"; exit 1", true)] {
        let (_provider, workspace) = planned(&[("Say hello", "echo hello")]);
        workspace.mdstep(&["Say hello", "--yes"]).exits(0);
        let workspace = with_editor(workspace, script);
        assert_eq!(workspace.mdstep(&["cache", "edit", "1"]).code != 0, is_error);
        assert_eq!(cached(&workspace, "lastRunSucceeded"), [true], "{script}");
    }
}

#[test]
fn after_an_edit_the_plan_can_be_edited_again_and_run() {
    let workspace = with_editor(imported(), r#"printf '\n```sh\necho $((6 * 7))x\n```\n' >> "$2""#);
    let mut terminal = Terminal::start(&workspace, &["cache", "edit", "2"]);
    terminal.expect("Edit again").answer("2").expect("Edit again").answer("1");
    terminal.expect("Run it?").answer("y!").expect("42x").expect("42x").exits(0);
    assert_eq!(cached(&workspace, "lastRunSucceeded")[1], true);
}

#[test]
fn a_large_number_is_part_of_a_task() {
    let (_provider, workspace) = planned(&[("Open port 8080 for Python 3", "echo port")]);
    assert!(workspace.mdstep(&["cache", "show", "8080"]).exits(0).stdout.contains("echo port"));
    for number in ["3", "808"] {
        workspace.mdstep(&["cache", "clear", number]).exits(2).says("No cached plan matches");
    }
}

#[test]
fn a_listing_removes_what_has_expired() {
    let (_provider, mut workspace) = planned(&[("Say hello", "true")]);
    workspace = workspace.env("PLAN_CACHE_TTL_DAYS", "0");
    workspace.mdstep(&["cache", "list"]).exits(0).prints("");
    workspace.env.pop();
    assert!(cached(&workspace, "task").is_empty());
}
