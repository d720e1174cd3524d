//! What must hold for any text.

use std::collections::BTreeMap;

use mdstep::document::{Document, InputValue};
use mdstep::text::apply;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::inputs::{PLACES, assert_stays_text};

const PIECES: [&str; 80] = [
    "\n",
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    " ",
    "    ",
    "\t",
    "> ",
    "- ",
    "1. ",
    "```",
    "\n```\n",
    "\n```sh\n",
    "\n```sh\n",
    "\n~~~bash ",
    "\n```python\n",
    "# ",
    "$ ",
    "db1 $ ",
    "me@web:~$ ",
    "➜ ",
    "echo ",
    "ssh ",
    "sh -c ",
    "export ",
    "A=",
    "$A",
    "${A:-",
    "$(",
    "$((",
    "(",
    ")",
    "{",
    "}",
    "'",
    "\"",
    "`",
    "\\",
    "|",
    "<<E",
    "<<'E'",
    "\nE\n",
    "<it>",
    "<",
    ">",
    "CHANGEME",
    "X.Y.Z",
    "...",
    "日本",
    "—",
    "“",
    "\u{a0}",
    "\u{feff}",
    "😀",
    "=== \"A\"",
    "=== \"é\"",
    "!!! é",
    "<Tab title=\"A\">",
    "</Tab>",
    "{{< code sh >}}",
    "{{< /code >}}",
    "<!--",
    "-->",
    "---\n",
    "{name=a needs=a}",
    "{\"expect\":true}",
    "[//]: # (host:a)",
    "[//]: # (command:a)",
    "Add to .zshrc:",
    "if ",
    "case ",
    "a b",
    "sed s/",
    "[a]: b",
    "<pre>",
    "$ls",
    "me@box:~",
    "sudo -u ",
];

/// `PROPTEST_CASES` asks for a longer search.
fn seeded(cases: u32) -> Config {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { cases };
    Config { cases, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}

fn guides() -> impl Strategy<Value = String> {
    let pieces =
        || prop::collection::vec(prop::sample::select(&PIECES[..]), 0..16).prop_map(|pieces| pieces.concat());
    (pieces(), pieces(), pieces())
        .prop_map(|(before, body, after)| format!("{before}\n```sh\n{body}\n```\n{after}"))
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn every_span_is_exact_and_nothing_panics(text in guides()) {
        let document = Document::parse(&*text);
        let spans = document.problems.iter().map(|problem| &problem.span).chain(document.blocks.iter().map(|block| &block.span));
        for span in spans.chain(&document.inline_code) {
            prop_assert!(text.get(span.clone()).is_some());
        }
        for symbol in document.symbols() {
            prop_assert!(symbol.definitions.iter().chain(&symbol.references).all(|span| text.get(span.clone()).is_some()));
        }
        document.free_variables();
        (0..=text.len()).step_by(3).for_each(|offset| drop(document.completions(offset)));
        for step in &document.steps {
            prop_assert!(step.script.ends_with('\n') && text.get(step.prose.clone()).is_some());
            prop_assert_eq!(step.parseable_script().len(), step.script.len());
            for (at, c) in step.script.char_indices().filter(|(_, c)| !c.is_ascii_whitespace()) {
                prop_assert_eq!(&text[step.locate(at..at + c.len_utf8())], c.to_string());
            }
            for secret in [false, true] {
                let value = InputValue { text: "x'\nE".to_owned(), secret };
                let names = step.inputs.iter().cloned().chain(["A".to_owned()]);
                let _ = document.fill(step, &names.map(|name| (name, value.clone())).collect::<BTreeMap<_, _>>());
            }
            for edit in [document.replace_script(step, "a\n```\n"), document.record_expectation(step, "a"), document.set_attribute(step, "name", "a b")] {
                apply(&text, &[edit]);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_value_stays_text(place in prop::sample::select(&PLACES[..]), value in r#"[x\\'"`$(){}\[\]#!*?;&|~, \n\t=é-]{0,10}"#, secret: bool) {
        assert_stays_text(place, &value, secret);
    }
}

#[test]
fn deep_and_long_text_is_read_to_the_end() {
    for piece in PIECES {
        let run = piece.repeat(3000);
        let document = Document::parse(format!("```sh\nfirst\n```\n\n`````sh\necho {run}\n`````\n\n{run}"));
        assert_eq!(document.steps[0].script, "first\n");
        assert_eq!(document.free_variables().len(), document.steps.len());
    }
}
