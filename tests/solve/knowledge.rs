//! Data sets and the text search, with no embedding model.

use mdstep::rank::{cosine, fuse, terms};

use crate::support::Workspace;
use crate::workspace;

const RECORDS: &str = r#"{"id":"a","command":"sort","option":"-n","text":"compare numerically"}
{"id":"b","command":"sort","option":"-N","text":"重複を取り除く"}
"#;

fn ids(workspace: &Workspace, arguments: &[&str]) -> Vec<String> {
    let found =
        workspace.mdstep(&[&["knowledge", "search", "--format", "json"], arguments].concat()).exits(0).json();
    assert_eq!(found["mode"], "text");
    found["results"].as_array().unwrap().iter().map(|hit| hit["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_starter_idioms_answer_in_english_and_japanese() {
    let workspace = workspace();
    for (query, id) in [
        ("removing duplicates but keep order", "idiom:unique-in-order"),
        ("sum the third column", "idiom:sum-column"),
        ("how do I transpose it?", "idiom:transpose"),
        ("素数を出したい", "idiom:primes"),
        ("ＪＳＯＮをＣＳＶに", "idiom:json-to-csv"),
    ] {
        assert_eq!(ids(&workspace, &[query, "--top-k", "1"]), [id], "{query}");
    }
    assert_eq!(ids(&workspace, &["lines", "--top-k", "7"]).len(), 7);
    workspace.mdstep(&["knowledge", "search", "zzzz \"(*"]).exits(0).prints("").says("No record matches");
    assert!(!workspace.home.join(".local/share/mdstep/models").exists());
}

#[test]
fn a_data_set_may_be_saved_in_any_usual_way() {
    let windows = format!("\u{feff}{}\r\n", RECORDS.replace('\n', " \r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [RECORDS.as_bytes(), windows.as_bytes(), &utf16] {
        let workspace = workspace();
        workspace.write("mine.jsonl", saved);
        assert_eq!(ids(&workspace, &["重複", "--dataset", "mine.jsonl"]), ["b"]);
        assert_eq!(ids(&workspace, &["sort -N", "--dataset", "mine.jsonl"]), ["b", "a"]);
    }
}

#[test]
fn a_bad_record_is_named_by_its_line() {
    for (line, problem) in [
        ("not json", "not a record"),
        (r#"{"id":"c"}"#, "text"),
        (r#"{"id":"a","text":"again"}"#, "repeats"),
        (r#"{"version":2,"id":"c","text":"x"}"#, "newer"),
    ] {
        let workspace = workspace();
        workspace.write("mine.jsonl", format!("{RECORDS}{line}"));
        let output = workspace.mdstep(&["knowledge", "search", "x", "--dataset", "mine.jsonl"]);
        output.exits(2).says("Line 3 of mine.jsonl").says(problem);
    }
}

#[test]
fn a_build_never_overwrites_its_data_or_a_newer_file() {
    let workspace = workspace();
    workspace.write("mine.jsonl", RECORDS);
    workspace.write("newer", "{\"version\":2}\n");
    let build =
        |vectors| workspace.mdstep(&["knowledge", "build", "--dataset", "mine.jsonl", "--vectors", vectors]);
    build("./mine.jsonl").exits(2).says("would be lost");
    workspace.write("other.jsonl", RECORDS);
    build("other.jsonl").exits(2).says("would be lost");
    build("newer").exits(2).says("newer mdstep");
    assert_eq!(
        (workspace.read("mine.jsonl"), workspace.read("newer")),
        (RECORDS.into(), "{\"version\":2}\n".into())
    );
}

#[cfg(feature = "embeddings")]
#[test]
fn a_failed_download_leaves_no_model_and_names_the_ways_out() {
    use crate::support::provider::{Api, Provider, Reply};

    let hub = Provider::start(Api::Ollama);
    let url = hub.route("/own/flag/resolve/main/config.json", Reply::page("application/json", "{}"));
    let endpoint = url.split("/own/").next().unwrap();
    let workspace =
        Workspace::default().env("HF_ENDPOINT", endpoint).env("MDSTEP_KNOWLEDGE_MODEL", "own/variable");
    let prepare = |flags: &[&str]| workspace.mdstep(&[&["knowledge", "prepare"], flags].concat());
    prepare(&[]).exits(4).says("own/variable").says("DISABLE_EMBEDDINGS");
    prepare(&["--model", "own/flag"]).exits(4).says("own/flag");
    assert_eq!(hub.requests("/own/flag/resolve/main/config.json").len(), 1);
    assert_eq!(std::fs::read_dir(workspace.home.join(".local/share/mdstep/models/own")).unwrap().count(), 0);
    prepare(&["--knowledge-model", "../gone"]).exits(2).says("neither a folder");
    prepare(&["--knowledge-model", "."]).exits(2).says("config.json");
}

#[test]
fn terms_and_rankings_work_in_any_script() {
    assert_eq!(terms("Nginxを設定, node.js 図"), ["nginx", "を設", "設定", "node", "js", "図"]);
    assert_eq!(
        [cosine(&[3.0, 0.0], &[2.0, 0.0]), cosine(&[0.0], &[1.0]), cosine(&[1.0], &[1.0, 1.0])],
        [1.0, 0.0, 0.0]
    );
    let fused = fuse(&[vec!['a', 'b'], vec!['c', 'b']]);
    assert_eq!(String::from_iter(fused.iter().map(|(item, _)| item)), "bac");
}

#[test]
fn man_pages_never_replace_what_the_user_wrote() {
    for contents in [RECORDS, "notes\n"] {
        let workspace = workspace();
        workspace.write("mine", contents);
        workspace.mdstep(&["knowledge", "man", "--dataset", "mine"]).exits(2).says("would be lost");
        assert_eq!(workspace.read("mine"), contents);
    }
}

#[test]
fn one_japanese_character_is_a_query() {
    let workspace = workspace();
    workspace.write("mine.jsonl", RECORDS);
    assert_eq!(ids(&workspace, &["除", "--dataset", "mine.jsonl"]), ["b"]);
}
