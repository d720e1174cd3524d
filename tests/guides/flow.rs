//! Variables and step names across steps.

use mdstep::document::{Document, SymbolKind};
use mdstep::text::apply;

use crate::fence;

#[test]
fn a_free_variable_knows_which_step_sets_it() {
    let second = "echo $A $OUT $HOME $__ ${B:-x} '$C' \\$D\nE=$E\nread -p F G\nfor H in 1; do echo $G$H; done\n[ -z \"$I\" ] || echo $I\ncat <<X\n$J \\$K\nX";
    let document = Document::parse(fence("sh {name=OUT}", "A=1; J=2 env") + &fence("sh", second));
    let free = document.free_variables();
    let found: Vec<_> = free[1].iter().map(|free| (free.name.as_str(), free.set_by)).collect();
    assert_eq!(found, [("A", Some(0)), ("OUT", Some(0)), ("E", None), ("J", None)]);
}

#[test]
fn symbols_have_exact_spans_through_prompts_and_containers() {
    let document = Document::parse(
        "---\r\ninputs:\r\n  DIR: /srv\r\n---\r\n> ```sh {name=a}\r\n> $ export DIR=日本 # $DIR\r\n> $DIR\r\n> ```\r\n\r\n- ```sh {\"needs\":\"a\"}\r\n  ls ${DIR}\r\n  ```\r\n",
    );
    let symbols = document.symbols();
    let counts: Vec<_> = symbols
        .iter()
        .map(|symbol| (symbol.name.as_str(), symbol.kind, symbol.definitions.len(), symbol.references.len()))
        .collect();
    assert_eq!(counts, [("DIR", SymbolKind::Variable, 2, 1), ("a", SymbolKind::Step, 1, 1)]);
    for symbol in symbols {
        assert!(
            symbol
                .definitions
                .iter()
                .chain(&symbol.references)
                .all(|span| document.text[span.clone()] == symbol.name)
        );
    }
}

#[test]
fn completions_fit_what_is_typed() {
    let check = |info: &str, body: &str, label: &str, expected: &str| {
        let text = fence("sh {name=first}", "DIR=1") + &fence(info, body);
        let document = Document::parse(text.replace('|', ""));
        let completions = document.completions(text.find('|').unwrap());
        let chosen = completions.into_iter().find(|completion| completion.label == label).unwrap();
        assert!(apply(&document.text, &[chosen.edit]).contains(expected), "{info} {body}");
    };
    check("sh", "ls ${D|}", "DIR", "ls ${DIR}");
    check("sh {|}", "a", "retry", r#"{"retry":}"#);
    check(r#"sh {"name":"b","ti|"}"#, "a", "timeout", r#","timeout"}"#);
    check("sh { name=b al| }", "a", "always", " always= }");
    check(r#"sh {"needs":"f|"}"#, "a", "first", r#"{"needs":"first"}"#);
    check("sh { manual=| }", "a", "true", "manual=true");
    assert!(Document::parse("Prose $").completions(7).is_empty());
}
