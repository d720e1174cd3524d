//! Edits change only the bytes they mean to.

use mdstep::document::{Document, Step};
use mdstep::text::{Edit, apply};

use crate::{fence, scripts};

fn edited(text: &str, edit: impl Fn(&Document, &Step) -> Edit) -> String {
    let document = Document::parse(text);
    apply(text, &[edit(&document, &document.steps[0])])
}

#[test]
fn a_new_script_keeps_prefixes_prompts_and_other_output() {
    let replaced = |text, script| edited(text, |document, step| document.replace_script(step, script));
    assert_eq!(
        replaced("> 1. ```sh\r\n>    a\r\n>    ```\r\n", "b\n\nc"),
        "> 1. ```sh\r\n>    b\r\n>\r\n>    c\r\n>    ```\r\n"
    );
    assert_eq!(
        replaced("```sh\n$ a\none\n$ b\ntwo\n```\n", "a\nc \\\n d\n"),
        "```sh\n$ a\none\n$ c \\\n d\ntwo\n```\n"
    );
    assert_eq!(replaced("```sh\na\n```", "a\nb\n"), "```sh\na\nb\n```");
    assert_eq!(replaced("```sh\na\n```\n", "cat <<E\n```\nE\n"), "````sh\ncat <<E\n```\nE\n````\n");
}

#[test]
fn an_expectation_is_added_and_then_replaced() {
    let record =
        |text: &str, output| edited(text, |document, step| document.record_expectation(step, output));
    let once = record("- ```sh\n  a\n  ```\n- next\n", "```\nx\n");
    assert_eq!(once, "- ```sh\n  a\n  ```\n\n  ````text {\"expect\":true}\n  ```\n  x\n  ````\n- next\n");
    assert_eq!(scripts(&Document::parse(&*once)), ["a\n"]);
    assert_eq!(
        record(&once, "y"),
        "- ```sh\n  a\n  ```\n\n  ```text {\"expect\":true}\n  y\n  ```\n- next\n"
    );
}

#[test]
fn an_attribute_keeps_the_spelling_in_use() {
    let fences = [
        ("sh", "a", r#"sh {"name":"a"}"#),
        ("", "a", r#"sh {"name":"a"}"#),
        (r#"sh {"id":"1"}"#, "a`", r#"sh {"id":"1","name":"a\u0060"}"#),
        (r#"sh {"name": "old", "id":"1"}"#, "a", r#"sh {"name": "a", "id":"1"}"#),
        ("sh { id=1 }", "a", "sh { id=1 name=a }"),
        ("sh { name=old id=1 }", "a b", r#"sh {"id":"1","name":"a b"}"#),
    ];
    for (before, value, after) in fences {
        let text = edited(&fence(before, "ls"), |document, step| document.set_attribute(step, "name", value));
        assert_eq!(text, fence(after, "ls"));
        assert_eq!(Document::parse(text).steps[0].name, value);
    }
}

#[test]
fn a_selection_gives_only_commands() {
    let text = "Run `git pull`.\n\n> ```sh\n> $ a\n> out\n> $ b\n> ```\n";
    let document = Document::parse(text);
    let at = |part: &str| text.find(part).unwrap();
    assert_eq!(document.script_in(0..text.len()).unwrap(), "a\nb\n");
    assert_eq!(document.script_in(at("> out")..text.len()).unwrap(), "b\n");
    assert_eq!(document.script_in(at("out")..at("out") + 3), None);
    assert_eq!(document.script_in(at("pull")..at("pull")).unwrap(), "git pull\n");
}
