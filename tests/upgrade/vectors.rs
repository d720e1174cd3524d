//! Knowledge vectors, made with a model so small that the fixture holds it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::fixture::restored;
use crate::support::{Output, Workspace};

fn knowledge(workspace: &Workspace, arguments: &[&str]) -> Output {
    let files = ["--dataset", "notes.jsonl", "--model", "example/tiny"];
    workspace.mdstep(&[&["knowledge"], arguments, &files].concat())
}

fn components(workspace: &Workspace) -> Vec<f32> {
    let row =
        |line: &str| serde_json::from_str::<Value>(line).unwrap()["vector"].as_str().unwrap().to_owned();
    let file = workspace.read("notes.vectors.jsonl");
    let bytes: Vec<u8> =
        file.lines().skip(1).flat_map(|line| BASE64_STANDARD.decode(row(line)).unwrap()).collect();
    bytes.as_chunks().0.iter().map(|&chunk| f32::from_le_bytes(chunk)).collect()
}

#[test]
fn stored_vectors_are_searched_without_a_rebuild() {
    // No record has this word, so only the vectors can rank them.
    let output = knowledge(&restored(), &["search", "xyzzy", "--format", "json"]).exits(0);
    assert!(!output.stderr.contains("Embedding records"), "{output:?}");
    let found = output.json();
    assert_eq!(
        [0, 1, 2].map(|at| found["results"][at]["id"].as_str().unwrap()),
        ["weekday", "sum", "duplicates"]
    );
}

/// Otherwise a new query would be compared with old records in another space.
#[test]
fn the_same_model_still_gives_the_same_vectors() {
    let workspace = restored();
    let then = components(&workspace);
    std::fs::remove_file(workspace.path("notes.vectors.jsonl")).unwrap();
    knowledge(&workspace, &["build"]).exits(0);
    let now = components(&workspace);
    assert_eq!((then.len(), now.len()), (24, 24));
    assert!(then.iter().zip(&now).all(|(then, now)| (then - now).abs() < 1e-5), "{then:?}\n{now:?}");
}

#[test]
fn a_damaged_or_mismatched_model_is_named() {
    type Damage = fn(Vec<u8>) -> Vec<u8>;
    fn replaced(bytes: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
        String::from_utf8(bytes).unwrap().replace(old, new).into()
    }
    let cases: [(&str, Damage, &str); 6] = [
        ("model.safetensors", |bytes| bytes[..bytes.len() - 1].to_vec(), "not as long as its header says"),
        ("model.safetensors", |_| b"<html>Log in first</html>".to_vec(), "model.safetensors"),
        ("config.json", |bytes| replaced(bytes, "\"hidden_size\": 8", "\"hidden_size\": 4"), "has the shape"),
        ("config.json", |bytes| replaced(bytes, "layers\": 2", "layers\": 3"), "no encoder.layer.2"),
        ("config.json", |bytes| replaced(bytes, "heads\": 2", "heads\": 0"), "attention heads"),
        ("config.json", |bytes| replaced(bytes, "\"bert\"", "\"mpnet\""), "its type is mpnet"),
    ];
    for (file, damage, cause) in cases {
        let workspace = restored();
        let path = workspace.home.join(".local/share/mdstep/models/example/tiny").join(file);
        std::fs::write(&path, damage(std::fs::read(&path).unwrap())).unwrap();
        knowledge(&workspace, &["search", "sum"]).exits(2).says(cause).says("Delete a damaged download");
    }
}
