//! The real embedding models, downloaded as a user's would be.

use std::path::PathBuf;
use std::sync::OnceLock;

use mdstep::config::Settings;
use mdstep::knowledge::{DEFAULT_MODEL, Embedder};

use crate::support::provider::{Api, Provider, plan};
use crate::support::{Output, Workspace};

const SMALL_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const RECORDS: &str = r#"{"id":"sum","text":"Add up a column of numbers"}
{"id":"duplicates","text":"Remove duplicate lines"}
{"id":"weekday","text":"Day of the week of a date"}
"#;

#[derive(serde::Deserialize)]
struct Reference {
    rows: Vec<Row>,
}

#[derive(serde::Deserialize)]
struct Row {
    model: String,
    text: String,
    vector: Vec<f32>,
}

/// A data home that holds both models, and is kept between runs.
fn data_home() -> &'static PathBuf {
    static HOME: OnceLock<PathBuf> = OnceLock::new();
    HOME.get_or_init(|| {
        let tools = std::env::var_os("MDSTEP_CI_TOOLS").unwrap_or(env!("CARGO_TARGET_TMPDIR").into());
        let home = PathBuf::from(tools).join("embeddings");
        for model in [SMALL_MODEL, DEFAULT_MODEL] {
            let workspace = Workspace::default();
            let mut command = workspace.command(&["knowledge", "prepare", "--model", model]);
            let reaches_the_hub =
                |name: &str| name.starts_with("HF_") || name.starts_with("SSL_") || name.ends_with("_PROXY");
            command.envs(std::env::vars().filter(|(name, _)| reaches_the_hub(&name.to_uppercase())));
            let output = Output::of(command.env("XDG_DATA_HOME", &home), "").exits(0);
            output.prints(&format!("{model} is ready (384 dimensions).\n"));
        }
        home
    })
}

/// With no way to download, which shows that a prepared model needs none.
fn offline() -> Workspace {
    let workspace =
        Workspace::default().env("XDG_DATA_HOME", data_home().to_str().unwrap()).env("HF_HUB_OFFLINE", "1");
    workspace.write("mine.jsonl", RECORDS);
    workspace
}

fn knowledge(workspace: &Workspace, arguments: &[&str]) -> Output {
    workspace.mdstep(&[&["knowledge"], arguments, &["--dataset", "mine.jsonl"]].concat())
}

#[tokio::test]
async fn vectors_agree_with_sentence_transformers() {
    let reference: Reference = serde_json::from_str(include_str!("data/reference_vectors.json")).unwrap();
    assert_eq!(reference.rows.len(), 8);
    for rows in reference.rows.chunk_by(|a, b| a.model == b.model) {
        let mut settings = Settings::default();
        (settings.data_dir, settings.knowledge_model) =
            (data_home().join("mdstep"), Some(rows[0].model.clone()));
        let texts: Vec<String> = rows.iter().map(|row| row.text.clone()).collect();
        for (row, ours) in rows.iter().zip(Embedder::load(&settings).await.unwrap().embed(&texts).unwrap()) {
            let error = row.vector.iter().zip(&ours).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
            assert!(ours.len() == 384 && error < 1e-4, "{} is off by {error} for {:?}", row.model, row.text);
        }
    }
}

#[test]
fn the_default_model_finds_english_records_for_a_japanese_query() {
    let workspace = offline();
    let found =
        knowledge(&workspace, &["search", "その日が何曜日か知りたい", "--format", "json"]).exits(0).json();
    assert_eq!((&found["mode"], &found["results"][0]["id"]), (&"hybrid".into(), &"weekday".into()));
    assert!(!workspace.has("mine.vectors.jsonl"));
}

#[test]
fn built_vectors_are_used_until_the_data_or_the_model_changes() {
    let workspace = offline().env("MDSTEP_KNOWLEDGE_MODEL", SMALL_MODEL);
    let search = |flags: &[&str]| {
        knowledge(&workspace, &[&["search", "total figures", "--top-k", "1"], flags].concat())
    };
    knowledge(&workspace, &["build"]).exits(0).says("Embedding records");
    workspace.write("mine.jsonl", RECORDS.replace('\n', "\r\n"));
    let found = search(&[]).exits(0).prints("1. sum\n   Add up a column of numbers\n");
    assert!(!found.stderr.contains("Embedding records"));

    search(&["--model", DEFAULT_MODEL]).exits(2).says("were made with").says("knowledge build");
    let vectors = workspace.read("mine.vectors.jsonl");
    workspace.write("cut", &vectors[..vectors.len() - 100]);
    search(&["--vectors", "cut"]).exits(2).says("damaged").says("knowledge build");
    workspace.write("mine.jsonl", RECORDS.replace("Remove", "Keep"));
    search(&[]).exits(2).says("other records").says("knowledge build");
}

#[test]
fn a_model_can_come_from_a_folder() {
    let folder = data_home().join("mdstep/models").join(SMALL_MODEL);
    let workspace = Workspace::default().env("HF_HUB_OFFLINE", "1");
    workspace.write("mine.jsonl", RECORDS);
    let found =
        knowledge(&workspace, &["search", "deduplicate", "--model", folder.to_str().unwrap()]).exits(0);
    assert!(found.stdout.starts_with("1. duplicates\n"), "{found:#?}");
}

#[test]
fn the_plan_cache_uses_the_local_model_when_the_provider_has_none() {
    let provider = Provider::start(Api::Gemini);
    let workspace = provider.connect(offline()).env("MDSTEP_KNOWLEDGE_MODEL", SMALL_MODEL);
    let database = workspace.path("plans.db");
    let workspace = workspace.env("PLAN_CACHE_DB_PATH", database.to_str().unwrap());
    for task in ["Remove duplicate lines", "Show the weather"] {
        provider.reply(plan(&["true"]));
        workspace.mdstep(&["plan", task]).exits(0);
    }
    let found = workspace.mdstep(&["cache", "search", "deduplicate", "--format", "json"]).exits(0).json();
    assert_eq!(found["plans"][0]["task"], "Remove duplicate lines");
    assert!(provider.requests("/embeddings").is_empty());
}
