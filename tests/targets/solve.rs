//! `mdstep solve` in real sandboxes, the starter idioms, and real man pages.

use mdstep::knowledge::{Dataset, Record};
use serde_json::json;

use crate::ENGINES;
use crate::support::lsp::{self, Editor};
use crate::support::provider::Provider;
use crate::support::{Output, Workspace};

const SUM: &str = "awk -F, '{s+=$3} END{print s}'";

fn replay(workspace: &Workspace, candidates: &[&str], flags: &[&str]) -> Output {
    workspace.write("replay", json!(candidates).to_string());
    workspace.mdstep(&[&["solve", "a problem", "--engine", "mock", "--mock-file", "replay"], flags].concat())
}

#[test]
fn the_loop_needs_no_approval_in_any_sandbox() {
    for engine in ENGINES {
        let workspace = crate::workspace();
        workspace.write("in.csv", "a,b,40\nc,d,2\n");
        workspace.write("want", "42\n");
        let flags = ["--runner", engine, "--input", "in.csv", "--expect", "want", "--parallelism", "2"];
        let output = replay(&workspace, &["wc -l", "mkfs.ext4 /dev/sdzz9", SUM], &flags).exits(0);
        output.prints(&format!("{SUM}\n")).says(engine).says("1 passed, 1 failed, 1 refused");
    }
}

#[test]
fn each_candidate_starts_fresh_with_no_network_and_a_read_only_folder() {
    for engine in ENGINES {
        let workspace = crate::workspace().env("MDSTEP_SANDBOX_NETWORK", "1").env("HOST_ONLY", "leaked");
        workspace.write("data/note", "visible\n");
        workspace.write("want", "visible\nread-only\nfresh\nunset\n0\n");
        let look = r#"cat note; touch mark || echo read-only; [ -e /tmp/left ] || echo fresh
echo "${HOST_ONLY-unset}"; tail -n +2 /proc/net/route | wc -l"#;
        let flags = ["--runner", engine, "--workdir", "data", "--expect", "want", "--parallelism", "1"];
        replay(&workspace, &["touch /tmp/left", look], &flags).exits(0).says("1 passed, 1 failed");
        assert!(!workspace.has("data/mark"), "{engine}");

        replay(&workspace, &["touch mark && echo done"], &["--runner", engine, "--writable-workdir"])
            .exits(0);
        assert!(workspace.has("mark"), "{engine}");
    }
}

#[test]
fn docker_is_the_default_and_another_sandbox_stands_in() {
    let workspace = crate::workspace();
    replay(&workspace, &["echo 1"], &[]).exits(0).says("docker");
    let workspace = workspace.env("DOCKER_HOST", "unix:///nonexistent/docker.sock");
    replay(&workspace, &["echo 1"], &[]).exits(0).says("podman");
    replay(&workspace, &["echo 1"], &["--runner", "docker"]).exits(4);
}

#[test]
fn endless_output_is_a_miss() {
    replay(&Workspace::default(), &["yes"], &["--runner", "bwrap"]).exits(1);
}

#[test]
fn the_editors_action_inserts_a_step_that_meets_its_expectation() {
    let answer = json!({ "command": SUM, "refusal": null });
    let provider = Provider::replying([json!({ "approaches": [] }), answer.clone(), answer.clone(), answer]);
    let guide = "# Totals\n\nSum the third column\n\n```csv\nINPUT,$(x),40\nc,d,2\n```\n\n```\n42\n```\n";
    let mut editor =
        Editor::open_in(provider.workspace().env("SANDBOX_TYPE", "bwrap"), lsp::standard(), guide);
    let action = editor.action(editor.range("Sum the third column"), "Solve");
    editor.execute(&action["command"]);
    editor.accept_edit();
    let solved = editor.text().to_owned();
    assert!(solved.starts_with(guide) && solved.contains(SUM), "{solved}");
    let run = |markdown: &str| Workspace::with_guide(markdown).mdstep(&["run", "setup.md", "--yes"]);
    run(&solved).exits(0).prints("42\n");
    run(&solved.replace("s+=$3", "s+=1")).exits(1);
}

#[test]
fn every_starter_idiom_prints_its_example_output() {
    let records = Dataset::starter().unwrap().records;
    assert!(records.len() >= 140);
    let workspace = Workspace::default();
    let is_wrong = |record: &Record| {
        let example = record.example.as_ref().unwrap();
        workspace.write("in", &example.input);
        workspace.write("want", &example.output);
        let output = replay(
            &workspace,
            &[&example.script],
            &["--runner", "bwrap", "--input", "in", "--expect", "want"],
        );
        (output.code != 0).then(|| format!("{}: {}", record.id, output.stderr))
    };
    let wrong: String = records.iter().filter_map(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong}");
}

fn man(workspace: &Workspace, flags: &[&str]) -> Vec<Record> {
    workspace.mdstep(&[&["knowledge", "man", "--dataset", "out/man.jsonl"], flags].concat()).exits(0);
    Dataset::read(&workspace.path("out/man.jsonl")).unwrap().records
}

fn summary(records: &[Record], id: &str) -> String {
    records
        .iter()
        .find(|record| record.id == id)
        .unwrap_or_else(|| panic!("no {id} in {records:#?}"))
        .summary()
}

#[test]
fn real_man_pages_give_one_record_for_each_option() {
    let records = man(&Workspace::default(), &["--commands", "sort,grep,jq,find"]);
    assert!(summary(&records, "man:sort:1:-n").starts_with("sort -n, --numeric-sort: compare according to"));
    for (id, spelling) in [
        ("man:sort:1:-h", "--human-numeric-sort"),
        ("man:sort:1:-V", "--version-sort"),
        ("man:sort:1:-C", "--check=quiet"),
        ("man:grep:1:-v", "--invert-match"),
        ("man:jq:1:--slurp", "-s"),
        ("man:find:1:-name", "pattern"),
    ] {
        assert!(summary(&records, id).contains(spelling), "{id}");
    }
    let is_noise = |word: &str| ["--help", "-help", "--version", "--debug"].contains(&word);
    assert!(!records.iter().flat_map(|record| &record.option).any(|tag| tag.split([' ', ',']).any(is_noise)));
    assert!(
        !records.iter().any(|record| record.text.contains("Written by") || record.text.contains("Copyright"))
    );
}

#[test]
fn profiles_sections_and_limits_choose_the_pages() {
    let workspace = Workspace::default();
    let full = man(&workspace, &["--profile", "all", "--commands", "sort"]);
    assert!(summary(&full, "man:sort:1:author").contains("Written by"));
    assert!(summary(&full, "man:sort:1:--help").contains("help"));
    let pages = |flags: &[&str]| -> Vec<String> {
        let summaries = man(&workspace, flags).into_iter().filter(|record| record.id.ends_with(":summary"));
        summaries.filter_map(|record| record.source).collect()
    };
    assert_eq!(pages(&["--limit", "3"]).len(), 3);
    // OpenSSL adds a page in section 1ssl, which is part of section 1.
    let passwd = pages(&["--commands", "passwd"]);
    assert!(passwd[0] == "man 1 passwd" && passwd.iter().all(|page| page.starts_with("man 1")), "{passwd:?}");
    assert_eq!(pages(&["--commands", "passwd", "--sections", "5"]), ["man 5 passwd"]);
    workspace.mdstep(&["knowledge", "man", "--commands", "cut,no-such-tool"]).exits(0).says("no-such-tool");
    workspace.mdstep(&["knowledge", "man", "--commands", "no-such-tool"]).exits(2);
}

#[test]
fn japanese_pages_are_read_with_a_fallback_and_join_the_search() {
    let workspace = Workspace::default().env("LANG", "ja_JP.UTF-8").env("DISABLE_EMBEDDINGS", "1");
    let records = man(&workspace, &["--commands", "cut,jq"]);
    assert!(summary(&records, "man:cut:1:-d").contains("区切り文字"));
    assert!(summary(&records, "man:jq:1:summary").contains("JSON processor"));
    assert!(!records.iter().any(|record| record.id.ends_with("--help")));
    assert!(summary(&man(&workspace, &["--commands", "cut", "--locale", "en"]), "man:cut:1:-d").is_ascii());

    workspace.mdstep(&["knowledge", "man", "--commands", "cut"]).exits(0);
    let found = workspace.mdstep(&["knowledge", "search", "フィールドの区切り文字"]).exits(0).stdout;
    assert!(found.contains("man:cut:1:-d") && found.contains("idiom:"), "{found}");
}

#[test]
fn a_candidate_that_ignores_the_input_is_a_last_resort() {
    let workspace = Workspace::default();
    workspace.write("in.csv", "a,b,40\nc,d,2\n");
    workspace.write("want", "42\n");
    let flags = ["--runner", "bwrap", "--input", "in.csv", "--expect", "want"];
    for blind in ["awk 'BEGIN{print 42}'", "echo 42;", "cat w*"] {
        replay(&workspace, &[blind, SUM], &flags).prints(&format!("{SUM}\n"));
        replay(&workspace, &[blind], &flags).exits(0).says("the same with no input");
    }
}

#[test]
fn an_inserted_step_passes_although_a_step_has_a_terminal_and_stops_at_a_failure() {
    for (command, input, output) in [
        (r#"x=$(cat); grep -c err <<<"$x"; grep -c warn <<<"$x""#, "warn", "0\n1"),
        (r#"grep -c "it's"; echo done"#, "a", "0\ndone"),
        ("xargs ls -d", "/usr /tmp", "/tmp\n/usr"),
        ("read -r word && [ ! -t 1 ] && echo \"$word\"", "piped", "piped"),
        ("tee /dev/stderr | wc -l", "a", "1"),
    ] {
        let provider = Provider::replying([json!({ "approaches": [] })]);
        provider.answer_with(move |_| json!({ "command": command, "refusal": null }).into());
        let guide = format!("# Sums\n\nWork it out\n\n```text\n{input}\n```\n\n```text\n{output}\n```\n");
        let mut editor =
            Editor::open_in(provider.workspace().env("SANDBOX_TYPE", "bwrap"), lsp::standard(), &guide);
        let action = editor.action(editor.range("Work it out"), "Solve");
        editor.execute(&action["command"]);
        editor.accept_edit();
        let flags = ["run", "setup.md", "--yes", "--sandbox", "bwrap"];
        Workspace::with_guide(editor.text()).mdstep(&flags).exits(0).prints(&format!("{output}\n"));
    }
}

#[test]
fn a_translation_with_no_options_gets_those_of_the_original() {
    let workspace = Workspace::default();
    let options = ".SH OPTIONS\n.TP\n.B \\-s\nsets the shell\n";
    workspace.write("man/ja/man1/tool.1", ".TH TOOL 1\n.SH 名前\ntool \\- シェルを変える\n");
    workspace.write("man/man1/tool.1", format!(".TH TOOL 1\n.SH NAME\ntool \\- changes shells\n{options}"));
    workspace.write("man/man1/tool.1ssl", ".TH TOOL 1ssl\n.SH NAME\ntool \\- stamps times\n");
    let pages = workspace.path("man").display().to_string();
    let workspace = workspace.env("MANPATH", pages);
    workspace
        .mdstep(&["knowledge", "man", "--commands", "tool", "--locale", "ja", "--dataset", "out"])
        .exits(0);
    let texts: Vec<String> = Dataset::read(&workspace.path("out"))
        .unwrap()
        .records
        .into_iter()
        .map(|record| record.text)
        .collect();
    assert_eq!(texts, ["tool - シェルを変える", "sets the shell"]);
}

#[test]
fn an_image_that_bwrap_cannot_use_is_pointed_out() {
    let workspace = Workspace::with_guide(&crate::support::guide(&["true"]));
    replay(&workspace, &["echo 1"], &["--runner", "bwrap", "--image", "debian"])
        .exits(0)
        .says("--image is not used");
    let flags = ["run", "setup.md", "--yes", "--sandbox", "bwrap", "--image", "debian"];
    workspace.mdstep(&flags).exits(0).says("--image is not used");
}

#[test]
fn output_that_is_not_text_is_not_written_into_the_guide() {
    for command in [r"tr '\n' '\0'", r"tr '\n' '\r'", r"tr a '\377'"] {
        let provider = Provider::replying([json!({ "approaches": [] })]);
        provider.answer_with(move |_| json!({ "command": command, "refusal": null }).into());
        let workspace = provider.workspace().env("SANDBOX_TYPE", "bwrap");
        let mut editor = Editor::open_in(workspace, lsp::standard(), "Work it out\n\n```text\na\nb\n```\n");
        let action = editor.action(editor.range("Work it out"), "Solve");
        editor.execute(&action["command"]);
        editor.accept_edit();
        assert!(editor.text().contains(command) && !editor.text().contains("expect"), "{}", editor.text());
        Workspace::with_guide(editor.text())
            .mdstep(&["run", "setup.md", "--yes", "--sandbox", "bwrap"])
            .exits(0);
    }
}
