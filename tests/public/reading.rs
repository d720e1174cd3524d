//! What must hold for every guide, whatever its route.

use mdstep::document::Document;

use crate::support::Workspace;
use crate::{folder, guides, steps_of};

#[test]
fn the_commonmark_examples_give_their_code_blocks() {
    for line in std::fs::read_to_string(folder().join("commonmark-fences.jsonl")).unwrap().lines() {
        let example: serde_json::Value = serde_json::from_str(line).unwrap();
        let document = Document::parse(example["markdown"].as_str().unwrap());
        let found: Vec<&str> = document.blocks.iter().map(|block| block.text.as_str()).collect();
        let blocks = example["blocks"].as_array().unwrap();
        let expected: Vec<&str> = blocks.iter().map(|block| block["text"].as_str().unwrap()).collect();
        assert_eq!(found, expected, "{line}");
    }
}

#[test]
fn every_guide_lists_with_no_prompt_in_a_script() {
    let prompted = |line: &str| line.trim_start().starts_with("$ ") || line.starts_with("$> ");
    let mut steps = 0;
    for guide in guides() {
        for step in steps_of(&guide) {
            assert!(!step["script"].as_str().unwrap().lines().any(prompted), "{guide}: {step}");
            steps += 1;
        }
    }
    assert!(steps > 0);
}

#[test]
fn no_guide_is_blocked_or_too_complex() {
    let output =
        Workspace::default().mdstep(&["audit", folder().to_str().unwrap(), "--fail-on", "blocked"]).exits(0);
    assert!(output.stdout.contains("run-download") && !output.stdout.contains("too-complex"));
}
