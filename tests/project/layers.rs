//! Imports point one way.

use std::collections::BTreeMap;
use std::path::Path;

use regex::Regex;

use crate::files;

const LAYERS: [&[&str]; 8] = [
    &["cores", "error", "files", "http", "rank", "secrets", "text"],
    &["audit", "document", "syntax"],
    &["gate"],
    &["config", "knowledge", "model", "search", "shell", "store", "target"],
    &["front"],
    &["plan", "run", "solve"],
    &["app", "session"],
    &["cli", "lsp"],
];
const LAST_PURE_LAYER: usize = 2;

fn layer_of(module: &str) -> usize {
    LAYERS
        .iter()
        .position(|layer| layer.contains(&module))
        .unwrap_or_else(|| panic!("{module} is in no layer"))
}

/// Each source file with the top-level module that it is part of.
fn sources() -> impl Iterator<Item = (String, String, String)> {
    files("server", "rs").into_iter().filter_map(|(path, text)| {
        let module = Path::new(path.iter().nth(1)?).file_stem()?.to_str()?.to_owned();
        (module != "lib" && module != "main").then(|| (module, path.display().to_string(), text))
    })
}

/// For each module, the others that it imports, each with a file that does.
fn imports() -> BTreeMap<String, BTreeMap<String, String>> {
    let import = Regex::new(r"\bcrate::(\w+|\{[^}]*\})").unwrap();
    let mut imports: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for (module, path, text) in sources() {
        let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for found in import.captures_iter(&code) {
            let used = found[1]
                .trim_matches(['{', '}'])
                .split(',')
                .map(|used| used.trim().split("::").next().unwrap());
            let others = used.filter(|used| *used != module && !used.is_empty());
            imports
                .entry(module.clone())
                .or_default()
                .extend(others.map(|used| (used.to_owned(), path.clone())));
        }
    }
    imports
}

#[test]
fn a_module_imports_only_from_its_own_layer_and_those_before() {
    for (module, imported) in imports() {
        for (used, path) in imported {
            assert!(layer_of(&used) <= layer_of(&module), "{path} imports {used}");
        }
    }
}

#[test]
fn imports_form_no_cycle() {
    let mut left = imports();
    // A module that imports none of those that are left is on no cycle.
    while let Some(leaf) = left.iter().find(|(_, used)| used.keys().all(|used| !left.contains_key(used))) {
        let leaf = leaf.0.clone();
        left.remove(&leaf);
    }
    assert!(left.is_empty(), "a cycle runs through some of {:?}", left.keys());
}

#[test]
fn analysis_and_the_gate_do_no_io() {
    let io = Regex::new(r"\b(std::(fs|net|process|env)|tokio|reqwest|rustix)\b").unwrap();
    for (_, path, text) in sources().filter(|(module, ..)| {
        !["files", "http"].contains(&module.as_str()) && layer_of(module) <= LAST_PURE_LAYER
    }) {
        assert_eq!(io.find(&text).map(|found| found.as_str()), None, "{path}");
    }
}

#[test]
fn crates_stay_behind_the_module_that_wraps_them() {
    let homes = [
        ("tower_lsp_server", "lsp"),
        ("rayon", "cores"),
        ("shuck_", "syntax"),
        ("portable_pty", "shell"),
        ("rusqlite", "store"),
        ("backon", "http"),
        ("ndarray", "knowledge"),
    ];
    for (module, path, text) in sources() {
        for (name, home) in homes {
            assert!(module == home || !text.contains(name), "{path} uses {name}");
        }
    }
}

#[test]
fn every_file_says_what_it_is_for() {
    for (_, path, text) in sources() {
        assert!(text.starts_with("//! "), "{path}");
    }
}

/// Anything else that could start a program, or type into one, would pass the gate by.
#[test]
fn only_known_doors_start_processes_or_type_keys() {
    let doors: [(&str, &[&str]); 3] = [
        ("Command::new(", &["target/", "shell/", "session/launch", "knowledge/man/", "cli/"]),
        (".launch(", &["target/", "shell/"]),
        (".type_keys(", &["shell/", "run/engine", "run/send", "session/hub", "cli/terminal/"]),
    ];
    for (_, path, text) in sources() {
        for (call, places) in doors.iter().filter(|(call, _)| text.contains(call)) {
            let is_known = places.iter().any(|place| path.contains(&format!("server/{place}")));
            assert!(is_known, "{path} calls {call}…)");
        }
    }
}
