//! Every cue matches its own examples, and none of its counter-examples.

use std::collections::BTreeMap;

use mdstep::document::Cue;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(default)]
    phrases: Vec<String>,
    #[serde(default)]
    titles: Vec<String>,
    #[serde(default, rename = "unless")]
    _unless: Vec<String>,
    yes: Vec<String>,
    no: Vec<String>,
}

#[test]
fn every_cue_holds_for_its_examples() {
    let mut wrong = Vec::new();
    for language in ["en", "ja", "zh"] {
        let path = format!("{}/config/cues/{language}.toml", env!("CARGO_MANIFEST_DIR"));
        let cues: BTreeMap<Cue, Entry> = toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        for (cue, Entry { phrases, titles, yes, no, .. }) in cues {
            assert!(
                phrases.len() + titles.len() > 0 && !yes.is_empty() && !no.is_empty(),
                "{language}: {cue:?}"
            );
            wrong.extend(
                yes.iter().filter(|text| !cue.is_in(text)).map(|text| format!("{cue:?} misses {text}")),
            );
            wrong.extend(
                no.iter().filter(|text| cue.is_in(text)).map(|text| format!("{cue:?} matches {text}")),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
