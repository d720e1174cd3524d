//! Guides that others wrote, from the folder that `MDSTEP_GUIDES` names. They are read, never run.

use std::path::PathBuf;

use mdstep::document::Document;

use crate::support::Workspace;

fn folder() -> Option<PathBuf> {
    std::env::var_os("MDSTEP_GUIDES").map(PathBuf::from)
}

#[test]
fn the_commonmark_examples_give_their_code_blocks() {
    let Some(folder) = folder() else { return };
    for line in std::fs::read_to_string(folder.join("commonmark-fences.jsonl")).unwrap().lines() {
        let example: serde_json::Value = serde_json::from_str(line).unwrap();
        let document = Document::parse(example["markdown"].as_str().unwrap());
        let found: Vec<&str> = document.blocks.iter().map(|block| block.text.as_str()).collect();
        let expected: Vec<&str> = example["blocks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|block| block["text"].as_str().unwrap())
            .collect();
        assert_eq!(found, expected, "{line}");
    }
}

#[test]
fn every_guide_lists_with_no_prompt_in_a_script() {
    let Some(folder) = folder() else { return };
    let workspace = Workspace::default();
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut steps = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let listed = workspace.mdstep(&["list", path.to_str().unwrap(), "--format", "json"]).exits(0).json();
        for step in listed["steps"].as_array().unwrap() {
            let prompted = |line: &str| line.trim_start().starts_with("$ ") || line.starts_with("$> ");
            assert!(!step["script"].as_str().unwrap().lines().any(prompted), "{}: {step}", path.display());
            steps += 1;
        }
    }
    assert!(steps > 0);
}
